#include <farmhash.h>

#include "core/base/limits.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

/// As in LiteRT, a space that opens the sentence joins the first word, which is dropped unless it is the only one.
std::vector<std::string_view> sentenceWords(std::string_view sentence) {
  constexpr std::string_view spaces = " \t\n\v\f\r";
  std::vector<std::string_view> words;
  for (size_t begin = 0; begin < sentence.size();) {
    const size_t end = std::min(sentence.find_first_of(spaces, std::max<size_t>(begin, 1)), sentence.size());
    if (end == sentence.size() || spaces.find(sentence[begin]) == std::string_view::npos)
      words.push_back(sentence.substr(begin, end - begin));
    begin = end + 1;
  }
  return words;
}

std::vector<std::string> skipGrams(const OpContext& c) {
  const int64_t length = c.options().integer("ngram_size");
  const int64_t skip = c.options().integer("max_skip_size");
  const bool includesShorter = c.options().flag("include_all_ngrams");
  const std::vector<std::string_view> words = sentenceWords(c.value(0).string(0));
  std::vector<std::string> grams;
  if (std::ssize(words) < length) return grams;

  // A depth-first walk, in which a gram follows all those that extend it.
  std::vector<int64_t> chosen;
  size_t bytes = 0;
  for (int64_t next = 0, tried = 0;; ++next) {
    const int64_t size = std::ssize(chosen);
    if (size < length && next < std::ssize(words) && (size == 0 || next - chosen.back() - 1 <= skip)) {
      require(++tried <= limits::skipGramsTried, "it has more than the limit of {} grams to try",
              limits::skipGramsTried);
      chosen.push_back(next);
      continue;
    }
    if (size == 0) return grams;
    if (size == length || includesShorter) {
      std::string& gram = grams.emplace_back();
      for (const int64_t word : chosen) gram.append(gram.empty() ? "" : " ").append(words[word]);
      bytes += gram.size();
      require(bytes <= limits::skipGramBytes, "its grams are past the limit of {} bytes", limits::skipGramBytes);
    }
    next = chosen.back();
    chosen.pop_back();
  }
}

OutputTypes hashProjectionRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32});
  const Shape& seeds = c.shapeOfRank(0, 2);
  require(seeds[1] <= 32, "a hash has at most 32 bits, not {}", seeds[1]);
  const int32_t items = expectRankFrom(c, 1, 1)[0];
  require(elementCount(c.shape(1)) > 0, "its input is empty");
  if (c.hasInput(2)) {
    expectType(c, 2, {ElementType::Float32});
    expectShape(c, 2, {items});
  }
  const std::string kind = c.options().enumName("type");
  require(kind == "SPARSE" || kind == "DENSE", "its type must be SPARSE or DENSE");
  return {{ElementType::Int32, {kind == "SPARSE" ? seeds[0] : toDimension(elementCount(seeds))}}};
}

OutputTypes skipGramRule(const OpContext& c) {
  expectType(c, 0, {ElementType::String});
  require(elementCount(c.shape(0)) > 0, "its sentence is missing from an empty tensor");
  require(c.options().integer("ngram_size") > 0, "its ngram_size must be positive");
  return {{ElementType::String, {toDimension(std::ssize(skipGrams(c)))}}};
}

/// The sign of the weighted sum of the fingerprints of the input's rows, each with the seed before it.
int32_t projectedBit(const KernelCall& call, float seed) {
  const std::string_view bytes = call.value(1).bytes().text();
  const std::span<const float> weights = call.optionalInput<float>(2);
  const size_t rows = call.shape(1)[0];
  const size_t rowBytes = bytes.size() / rows;
  std::string key(reinterpret_cast<const char*>(&seed), sizeof(seed));
  double sum = 0;
  for (size_t row = 0; row < rows; ++row) {
    key.replace(sizeof(seed), rowBytes, bytes.substr(row * rowBytes, rowBytes));
    const auto fingerprint = static_cast<int64_t>(util::Fingerprint64(key.data(), key.size()));
    sum += static_cast<double>(fingerprint) * (weights.empty() ? 1 : weights[row]);
  }
  return sum > 0 ? 1 : 0;
}

void projectHashes(KernelCall& call) {
  const std::span<const float> seeds = call.input<float>(0);
  const std::span<int32_t> output = call.output<int32_t>();
  const bool sparse = call.options().enumName("type") == "SPARSE";
  const int32_t bits = sparse ? call.shape(0)[1] : 1;
  for (size_t i = 0; i < output.size(); ++i) {
    // A sparse hash has its number above its bits.
    uint32_t hash = sparse ? i : 0;
    for (const float seed : seeds.subspan(i * bits, bits)) hash = hash << 1 | projectedBit(call, seed);
    // LiteRT adds the number times 1 << 32, which x86 and Arm compute as 1.
    output[i] = static_cast<int32_t>(bits == 32 ? hash + i : hash);
  }
}

void listSkipGrams(KernelCall& call) { call.setOutput(0, Array::ofStrings(call.outputShape(), skipGrams(call))); }

const Family textFeatures([](Catalog& ops) {
  using enum ElementType;
  ops.add("LSH_PROJECTION", Category::Lookup, {"seeds", "input", maybe("weights")}, "LSHProjectionOptions",
          "Gives locality-sensitive hashes of the input, one bit for each seed.")
      .computes(hashProjectionRule, {anyType, unprepared<projectHashes>})
      .versions({"1.5"});
  ops.add("SKIP_GRAM", Category::Lookup, {"sentence"}, "SkipGramOptions",
          "Lists a sentence's word sequences of a given length, which may skip words.")
      .outputs({"grams"})
      .computes(skipGramRule, {String, unprepared<listSkipGrams>})
      .versions({"1.5"});
  ops.add("CONCAT_EMBEDDINGS", Category::Lookup, {many("input")}, "ConcatEmbeddingsOptions",
          "Joins the embeddings of several channels of features.");
});

}  // namespace

}  // namespace flatlens
