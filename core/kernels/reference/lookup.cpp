#include <cmath>

#include <farmhash.h>

#include "core/kernels/math/moving.h"
#include "core/kernels/reference/families.h"
#include "core/model/real_values.h"
#include "core/ops/findings.h"

namespace flatlens {
namespace {

/// Where the rows of the input `table` begin that the ids of input 0 name.
std::vector<int64_t> tableRowStarts(const KernelCall& call, int table) {
  const Shape& shape = call.shape(table);
  const int64_t width = axesCount(shape, 1);
  std::vector<int64_t> starts = call.integers(0);
  for (int64_t& id : starts) {
    require(id >= 0 && id < shape[0], "the id {} is outside a table of {} rows", id, shape[0]);
    id *= width;
  }
  return starts;
}

void copyEmbeddings(KernelCall& call) {
  call.setOutput(0, takeRuns(call.value(1), tableRowStarts(call, 1), call.outputShape()));
}

Evaluate prepareEmbeddingLookup(const KernelSetup& setup) {
  if (setup.outputType() == setup.type(1)) return copyEmbeddings;
  require(setup.quantization(1).zeroPoint() == 0, "a table that is dequantized must have the zero point 0");
  // Old converters marked signed weights as UINT8.
  const Array stored = setup.type(1) == ElementType::UInt8
                           ? Array({ElementType::Int8, setup.shape(1)}, setup.value(1).bytes())
                           : setup.value(1);
  RealValues table(setup.model(), {setup.ref().subgraph, setup.op().inputs[1]}, stored);
  require(table.isQuantized() || stored.size() == 0, "its table has no scale to dequantize it with");
  return [table = std::move(table)](KernelCall& call) {
    const std::vector<int64_t> starts = tableRowStarts(call, 1);
    std::vector<double> row(starts.empty() ? 0 : axesCount(call.shape(1), 1));
    dispatch<float, Half>(call.outputType(), [&]<typename T>() {
      auto out = call.output<T>().begin();
      for (const int64_t start : starts) {
        table.read(start, row);
        out = std::ranges::transform(row, out, fromDouble<T>).out;
      }
    });
  };
}

/// Which row of the output each id adds to: its coordinates without the last, flattened.
std::vector<int64_t> embeddingGroups(const KernelCall& call) {
  const std::span<const int32_t> coordinates = call.input<int32_t>(1);
  const std::span<const int32_t> sizes = call.input<int32_t>(2);
  std::vector<int64_t> groups(call.shape(0)[0]);
  for (size_t i = 0; i < groups.size(); ++i) {
    for (size_t axis = 0; axis + 1 < sizes.size(); ++axis) {
      const int32_t index = coordinates[i * sizes.size() + axis];
      require(index >= 0 && index < sizes[axis], "the index {} is outside axis {} of size {}", index, axis,
              sizes[axis]);
      groups[i] = groups[i] * sizes[axis] + index;
    }
  }
  return groups;
}

void combineEmbeddings(KernelCall& call) {
  const std::vector<int64_t> starts = tableRowStarts(call, 4);
  const std::vector<int64_t> groups = embeddingGroups(call);
  const std::span<const float> weights = call.input<float>(3);
  const std::span<const float> table = call.input<float>(4);
  const std::string combiner = call.options().enumName("combiner");
  const int64_t width = axesCount(call.shape(4), 1);
  const std::span<float> output = call.output<float>();
  std::ranges::fill(output, 0.F);
  for (size_t i = 0; i < groups.size();) {
    const std::span<float> row = output.subspan(groups[i] * width, width);
    float total = 0;
    float squares = 0;
    for (const int64_t group = groups[i]; i < groups.size() && groups[i] == group; ++i) {
      total += weights[i];
      squares += weights[i] * weights[i];
      for (int64_t k = 0; k < width; ++k) row[k] += table[starts[i] + k] * weights[i];
    }
    const float divisor = combiner == "MEAN" ? total : combiner == "SQRTN" ? std::sqrt(squares) : 1;
    for (float& value : row) value /= divisor;
  }
}

void lookUpKeys(KernelCall& call) {
  const std::span<const int32_t> queries = call.input<int32_t>(0);
  const std::span<const int32_t> keys = call.input<int32_t>(1);
  require(std::ranges::is_sorted(keys), "its keys are not sorted");
  const int64_t width = axesCount(call.shape(2), 1);
  const Elements values(call.value(2));
  const Array zero = Array::zeros({call.type(2), {}});
  const std::span<uint8_t> hits = call.output<uint8_t>(1);
  Assembly output(call.outputArrayType());
  output.fill(zero);
  for (int64_t i = 0; i < std::ssize(queries); ++i) {
    const auto found = std::ranges::lower_bound(keys, queries[i]);
    hits[i] = found != keys.end() && *found == queries[i];
    if (hits[i]) output.copyRun(i * width, values, (found - keys.begin()) * width, width);
  }
  call.setOutput(0, output.finish());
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

}  // namespace

std::vector<Kernel> lookupKernels() {
  return {
      {"EMBEDDING_LOOKUP", "any; hybrid with int8, int4 or int2 per tensor, per row or blockwise",
       prepareEmbeddingLookup},
      {"EMBEDDING_LOOKUP_SPARSE", "float32", unprepared<combineEmbeddings>},
      {"HASHTABLE_LOOKUP", "any", unprepared<lookUpKeys>},
      {"LSH_PROJECTION", "any", unprepared<projectHashes>},
      {"SKIP_GRAM", "string", unprepared<listSkipGrams>},
  };
}

}  // namespace flatlens
