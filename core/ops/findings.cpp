#include "core/ops/findings.h"

#include <bit>
#include <unordered_map>

#include "core/base/limits.h"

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

}  // namespace

std::vector<int64_t> nonZeroPositions(const Array& array) {
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < array.size(); ++i)
    if (array.number(i) != 0) positions.push_back(i);
  return positions;
}

DistinctValues distinctValues(const Array& array) {
  std::vector<int64_t> keys = isInteger(array.type()) ? array.integers() : std::vector<int64_t>();
  // Adding zero gives both zeros the same bits.
  while (std::ssize(keys) < array.size()) keys.push_back(std::bit_cast<int64_t>(array.number(std::ssize(keys)) + 0.0));
  DistinctValues distinct;
  std::unordered_map<int64_t, int64_t> ordinalOfKey;
  for (int64_t i = 0; i < array.size(); ++i) {
    const auto [entry, isNew] = ordinalOfKey.try_emplace(keys[i], std::ssize(distinct.firstPositions));
    if (isNew) distinct.firstPositions.push_back(i);
    distinct.ordinals.push_back(entry->second);
  }
  return distinct;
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

}  // namespace flatlens
