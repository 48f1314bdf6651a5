// Operators that pick a table's rows.

#include "core/kernels/moving.h"
#include "core/kernels/strided_view.h"
#include "core/model/real_values.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

/// One row of the input `table` for each id of input 0.
Shape lookedUpRows(const OpContext& c, int table, int leastRank) {
  expectType(c, 0, {ElementType::Int32});
  Shape shape = expectRankFrom(c, table, leastRank);
  shape[0] = c.shapeOfRank(0, 1)[0];
  return shape;
}

OutputTypes embeddingRule(const OpContext& c) {
  const ElementType declared = c.declaredOutput(0).type;
  const bool dequantizes = isInteger(c.type(1)) && elementSize(c.type(1)) == 1 &&
                           (declared == ElementType::Float32 || declared == ElementType::Float16);
  return {{dequantizes ? declared : c.type(1), lookedUpRows(c, 1, 2)}};
}

OutputTypes sparseEmbeddingRule(const OpContext& c) {
  for (int input = 0; input < 5; ++input) expectType(c, input, {input < 3 ? ElementType::Int32 : ElementType::Float32});
  const int32_t count = c.shapeOfRank(0, 1)[0];
  expectShape(c, 1, {count, c.shapeOfRank(2, 1)[0]});
  expectShape(c, 3, {count});
  const Shape& table = expectRankFrom(c, 4, 2);
  Shape shape = listedShape(c, 2);
  require(!shape.empty(), "its dense_shape is empty");
  shape.pop_back();
  shape.insert(shape.end(), table.begin() + 1, table.end());
  return {{ElementType::Float32, shape}};
}

OutputTypes keyLookupRule(const OpContext& c) {
  const Shape rows = lookedUpRows(c, 2, 1);
  expectType(c, 1, {ElementType::Int32});
  expectShape(c, 1, {c.shape(2)[0]});
  return {{c.type(2), rows}, {ElementType::UInt8, {rows[0]}}};
}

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

void requireSortedKeys(const KernelSetup& setup) {
  require(std::ranges::is_sorted(setup.input<int32_t>(1)), "its keys are not sorted");
}

void lookUpKeys(KernelCall& call) {
  const std::span<const int32_t> queries = call.input<int32_t>(0);
  const std::span<const int32_t> keys = call.input<int32_t>(1);
  requireSortedKeys(call);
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

Evaluate prepareKeyLookup(const KernelSetup& setup) {
  if (setup.isConstant(1)) requireSortedKeys(setup);
  return lookUpKeys;
}

const Family embeddings([](Catalog& ops) {
  using enum ElementType;
  ops.add("EMBEDDING_LOOKUP", Category::Lookup, {"ids", "table"}, "",
          "Picks a table's rows, and dequantizes them when the output is float.")
      .computes(embeddingRule, {anyType, prepareEmbeddingLookup})
      .alsoIn("hybrid with int8, int4 or int2 per tensor, per row or blockwise")
      .dataInput(1)
      .versions({"1.13", "1.14", "1.14", since("2.18", anyOf<takes<Int4, 1>, isPerChannel<1>>), "2.21"});
  ops.add("EMBEDDING_LOOKUP_SPARSE", Category::Lookup, {"ids", "indices", "dense_shape", "weights", "table"},
          "EmbeddingLookupSparseOptions",
          "Combines the weighted rows of a table that each group of a sparse tensor's ids names.")
      .computes(sparseEmbeddingRule, {Float32, unprepared<combineEmbeddings>})
      .dataInput(4)
      .versions({"1.5"});
  ops.add("HASHTABLE_LOOKUP", Category::Lookup, {"queries", "keys", "values"}, "",
          "Picks the row of each query that is among the sorted keys, and zeros for the others.")
      .outputs({"output", "hits"})
      .computes(keyLookupRule, {anyType, prepareKeyLookup})
      .dataInput(2)
      .versions({"1.5"});
});

}  // namespace

}  // namespace flatlens
