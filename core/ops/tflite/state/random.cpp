// Counter-based generators, after Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011).

#include <bit>
#include <numbers>
#include <utility>

#include "core/kernels/moving.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

OutputTypes randomFloatsRule(const OpContext& c) { return {{ElementType::Float32, listedShape(c, 0)}}; }

OutputTypes multinomialRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32});
  const Shape& logits = c.shapeOfRank(0, 2);
  require(logits[1] > 0, "its logits have no classes");
  const ElementType type = c.declaredOutput(0).type == ElementType::Int32 ? ElementType::Int32 : ElementType::Int64;
  return {{type, {logits[0], toDimension(c.integer(1))}}};
}

/// Only the output's declaration says how many bits are wanted.
OutputTypes randomBitsRule(const OpContext& c) {
  expectType(c, 0, {ElementType::UInt64});
  const std::string algorithm = c.options() ? c.options().enumName("algorithm") : "DEFAULT";
  const bool philox = algorithm == "DEFAULT" || algorithm == "PHILOX";
  require(philox || algorithm == "THREEFRY", "its algorithm {} is not known", algorithm);
  if (!philox || c.shape(0) != Shape{3}) expectShape(c, 0, {2});
  const ArrayType bits = c.declaredOutput(1).arrayType();
  require(isInteger(bits.element) && elementSize(bits.element) >= 4, "its bits must be 32- or 64-bit integers, not {}",
          bits.element);
  return {c.arrayType(0), bits};
}

uint32_t lowWord(uint64_t bits) { return static_cast<uint32_t>(bits); }
uint32_t highWord(uint64_t bits) { return static_cast<uint32_t>(bits >> 32); }

/// Philox 4x32 with ten rounds. `stream` is the upper half of the counter.
std::array<uint32_t, 4> philox(uint64_t key, uint64_t counter, uint64_t stream) {
  std::array words{lowWord(counter), highWord(counter), lowWord(stream), highWord(stream)};
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * words[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * words[2];
    words = {highWord(second) ^ words[1] ^ (lowWord(key) + round * 0x9E3779B9), lowWord(second),
             highWord(first) ^ words[3] ^ (highWord(key) + round * 0xBB67AE85), lowWord(first)};
  }
  return words;
}

/// Threefry 2x32 with twenty rounds.
std::array<uint32_t, 2> threefry(uint64_t key, uint64_t counter) {
  constexpr std::array rotations{13, 15, 26, 6, 17, 29, 16, 24};
  const std::array<uint32_t, 3> keys{lowWord(key), highWord(key), lowWord(key) ^ highWord(key) ^ 0x1BD11BDA};
  uint32_t a = lowWord(counter) + keys[0];
  uint32_t b = highWord(counter) + keys[1];
  for (uint32_t round = 0; round < 20; ++round) {
    a += b;
    b = std::rotl(b, rotations[round % 8]) ^ a;
    if (round % 4 != 3) continue;
    const uint32_t injection = round / 4 + 1;
    a += keys[injection % 3];
    b += keys[(injection + 1) % 3] + injection;
  }
  return {a, b};
}

/// The words of one evaluation, from where its operator is in its stream.
class RandomWords {
 public:
  /// Moves the operator on by `blocks` of four words.
  RandomWords(KernelCall& call, uint64_t blocks) : key_(seed(call, "seed")), stream_(seed(call, "seed2")) {
    // Without seeds LiteRT differs on every load. Here runs repeat, and each operator has a stream of its own.
    if (key_ == 0 && stream_ == 0) {
      key_ = ~uint64_t{0} - call.ref().subgraph.value;
      stream_ = call.ref().id.value;
    }
    uint64_t& position = call.resources().randomPositions[call.ref()];
    counter_ = std::exchange(position, position + blocks);
  }

  uint32_t next() {
    if (taken_ % 4 == 0) block_ = philox(key_, counter_++, stream_);
    return block_[taken_++ % 4];
  }

  /// In [0, 1), from the low 23 bits of a word.
  float nextFloat() { return static_cast<float>(next() & 0x7fffff) * 0x1p-23F; }
  /// In [0, 1), from the low 52 bits of two words.
  double nextDouble() {
    const uint64_t high = next() & 0xfffff;
    return static_cast<double>(high << 32 | next()) * 0x1p-52;
  }

 private:
  /// The schema has 64 bits for a seed, but LiteRT keeps 32.
  static int64_t seed(const KernelCall& call, std::string_view option) {
    return static_cast<int32_t>(call.options().integer(option));
  }

  uint64_t key_;
  uint64_t stream_;
  uint64_t counter_;
  uint64_t taken_ = 0;
  std::array<uint32_t, 4> block_{};
};

uint64_t blocksFor(uint64_t words) { return (words + 3) / 4; }

void drawUniform(KernelCall& call) {
  const std::span<float> output = call.output<float>();
  RandomWords words(call, blocksFor(output.size()));
  for (float& value : output) value = words.nextFloat();
}

/// The Box-Muller transform gives two numbers at a time.
void drawNormal(KernelCall& call) {
  const std::span<float> output = call.output<float>();
  RandomWords words(call, blocksFor(output.size()));
  for (size_t i = 0; i < output.size(); i += 2) {
    const float radius = std::sqrt(-2 * std::log(std::max(words.nextFloat(), 1e-7F)));
    const auto angle = static_cast<float>(2 * std::numbers::pi * words.nextFloat());
    output[i] = std::sin(angle) * radius;
    if (i + 1 < output.size()) output[i + 1] = std::cos(angle) * radius;
  }
}

/// A class whose logit is not finite has no weight.
std::vector<double> cumulativeWeights(std::span<const float> logits) {
  double largest = std::numeric_limits<float>::lowest();
  for (const float logit : logits)
    if (std::isfinite(logit)) largest = std::max<double>(largest, logit);
  std::vector<double> sums;
  double sum = 0;
  for (const float logit : logits) sums.push_back(sum += std::isfinite(logit) ? std::exp(logit - largest) : 0);
  return sums;
}

void drawClasses(KernelCall& call) {
  const int64_t rows = call.shape(0)[0];
  const int64_t classes = call.shape(0)[1];
  const int64_t samples = call.outputShape()[1];
  Array drawn = Array::uninitialized({ElementType::Int64, call.outputShape()});
  auto out = drawn.writable<int64_t>().begin();
  // TensorFlow reserves far more of the stream than it uses.
  constexpr uint64_t blocksPerSample = 512;
  RandomWords words(call, rows * 4 * blocksFor(samples) * blocksPerSample);
  for (int64_t row = 0; row < rows; ++row) {
    const std::vector<double> sums = cumulativeWeights(call.input<float>(0).subspan(row * classes, classes));
    for (int64_t i = 0; i < samples; ++i)
      *out++ = std::ranges::upper_bound(sums, words.nextDouble() * sums.back()) - sums.begin();
  }
  call.setOutput(0, indexArray(call.outputArrayType(), drawn.values<int64_t>()));
}

/// The state is a key, a counter and, for Philox, a stream, for which the key stands in when there is none.
void generateBits(KernelCall& call) {
  const std::span<uint64_t> state = call.output<uint64_t>(0);
  std::ranges::copy(call.input<uint64_t>(0), state.begin());
  Array& bits = call.outputArray(1);
  const auto fillWith = [&](auto generate) {
    constexpr size_t blockBytes = sizeof(generate());
    for (size_t done = 0, total = bits.bytes().size(); done < total; done += blockBytes, ++state[1])
      std::memcpy(bits.writableBytes() + done, generate().data(), std::min(blockBytes, total - done));
  };
  if (call.options().enumName("algorithm") == "THREEFRY")
    fillWith([&] { return threefry(state[0], state[1]); });
  else
    fillWith([&] { return philox(state[0], state[1], state[state.size() == 3 ? 2 : 0]); });
}

const Family randomDraws([](Catalog& ops) {
  using enum ElementType;
  ops.add("RANDOM_UNIFORM", Category::Math, {"shape"}, "RandomOptions", "Draws numbers evenly from 0 up to 1.")
      .computes(randomFloatsRule, {integerTypes, unprepared<drawUniform>})
      .hasEffects()
      .versions({"2.8"});
  ops.add("RANDOM_STANDARD_NORMAL", Category::Math, {"shape"}, "RandomOptions",
          "Draws normally distributed numbers with mean 0 and variance 1.")
      .computes(randomFloatsRule, {integerTypes, unprepared<drawNormal>})
      .hasEffects()
      .versions({"2.8"});
  ops.add("MULTINOMIAL", Category::Math, {"logits", "num_samples"}, "RandomOptions",
          "Draws classes for each row, with the probabilities that its logits give.")
      .outputs({"classes"})
      .computes(multinomialRule, {Float32, unprepared<drawClasses>})
      .hasEffects()
      .versions({"2.8"});
  ops.add("STABLEHLO_RNG_BIT_GENERATOR", Category::Math, {"state"}, "StablehloRngBitGeneratorOptions",
          "Gives pseudo-random bits from a key and a counter, by Philox or Threefry.")
      .outputs({"next_state", "bits"})
      .computes(randomBitsRule, {UInt64, unprepared<generateBits>})
      .versions({"2.15"});
});

}  // namespace

}  // namespace flatlens
