// Operators that read or write elements by position.

#include "core/kernels/combiner.h"
#include "core/kernels/moving.h"
#include "core/kernels/shape_math.h"
#include "core/kernels/strided_view.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/resizing.h"

namespace flatlens {
namespace {

OutputTypes gatherRule(const OpContext& c) {
  expectIntegers(c, 1);
  const Shape& indices = c.shape(1);
  Shape shape = c.shape(0);
  const int axis = resolveAxis(c.options().integer("axis"), c.rank(0));
  const int64_t named = c.options().integer("batch_dims");
  const int64_t batchAxes = named < 0 ? named + c.rank(1) : named;
  if (batchAxes < 0 || batchAxes > std::min(axis, c.rank(1)) ||
      !std::equal(shape.begin(), shape.begin() + batchAxes, indices.begin()))
    fail("batch_dims {} does not fit the input {}, the indices {} and axis {}", named, shapeText(shape),
         shapeText(indices), axis);
  shape.insert(shape.erase(shape.begin() + axis), indices.begin() + batchAxes, indices.end());
  return {{c.type(0), shape}};
}

/// The shape of the slices of `whole` that an input of coordinates names.
Shape slicesShape(const OpContext& c, int indices, const Shape& whole) {
  expectIntegers(c, indices);
  Shape shape = expectRankFrom(c, indices, 1);
  const int32_t depth = shape.back();
  require(depth >= 0 && depth <= std::ssize(whole), "indices of {} coordinates do not fit rank {}", depth,
          whole.size());
  shape.pop_back();
  shape.insert(shape.end(), whole.begin() + depth, whole.end());
  return shape;
}

OutputTypes gatherNdRule(const OpContext& c) { return {{c.type(0), slicesShape(c, 1, c.shape(0))}}; }

/// Constant coordinates name the only item of a batch of 1, so each new item gets a copy that names it.
void gatherFromEachItem(Resizing& r) {
  if (!r.batch || r.batch->from != 1 || !r.isResized(0) || !r.integers(1)) return;
  const Shape former = r.shape(1);
  if (r.formerShape(0)[0] != 1 || r.shape(0)[0] == 1 || former.size() < 2 || former[0] != 1) return;
  Array indices = repeatAlong(*r.constant(1), 0, r.batch->to);
  dispatch<int16_t, int32_t, int64_t>(indices.type(), [&]<typename T>() {
    for (int64_t i = 0; i < indices.size(); i += former.back())
      indices.writable<T>()[i] = static_cast<T>(i / elementCount(former));
  });
  r.note("its indices are repeated for each item");
  r.setConstant(1, indices);
}

OutputTypes scatterNdRule(const OpContext& c) {
  const Shape shape = listedShape(c, 2);
  expectShape(c, 1, slicesShape(c, 0, shape));
  return {{c.type(1), shape}};
}

OutputTypes sparseToDenseRule(const OpContext& c) {
  expectIntegers(c, 0);
  require(c.rank(0) <= 2, "its indices must have rank 2 or less but have rank {}", c.rank(0));
  expectShape(c, 1, {c.rank(0) == 2 ? c.shape(0)[1] : 1});
  if (c.rank(2) > 0) expectShape(c, 2, {c.rank(0) > 0 ? c.shape(0)[0] : 1});
  expectTypeOf(c, 3, 2);
  expectOneElement(c, 3);
  const Shape shape = listedShape(c, 1);
  require(!shape.empty(), "its output cannot be a scalar");
  return {{c.type(2), shape}};
}

void requireOnAxis(int64_t index, const Shape& shape, int axis) {
  require(index >= 0 && index < shape[axis], "the index {} is outside axis {} of size {}", index, axis, shape[axis]);
}

void gatherAlongAxis(KernelCall& call) {
  const Shape& shape = call.shape(0);
  const int axis = resolveAxis(call.options().integer("axis"), call.rank(0));
  const std::vector<int64_t> indices = call.integers(1);
  for (const int64_t index : indices) requireOnAxis(index, shape, axis);
  Assembly output(call.outputArrayType());
  if (output.empty()) return call.setOutput(0, output.finish());

  const int64_t named = call.options().integer("batch_dims");
  const int64_t batchAxes = named < 0 ? named + call.rank(1) : named;
  const int64_t rows = axesCount(shape, 0, axis);
  const int64_t rowsPerBatch = axesCount(shape, batchAxes, axis);
  const int64_t picks = axesCount(call.shape(1), batchAxes);
  const int64_t run = axesCount(shape, axis + 1);
  const Elements input(call.value(0));
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t* picked = indices.data() + row / rowsPerBatch * picks;
    for (int64_t i = 0; i < picks; ++i)
      output.copyRun((row * picks + i) * run, input, (row * shape[axis] + picked[i]) * run, run);
  }
  call.setOutput(0, output.finish());
}

Evaluate prepareGather(const KernelSetup& setup) {
  const int axis = resolveAxis(setup.options().integer("axis"), setup.rank(0));
  if (setup.isConstant(1))
    for (const int64_t index : setup.integers(1)) requireOnAxis(index, setup.shape(0), axis);
  return gatherAlongAxis;
}

/// Where the slices begin that lists of `depth` coordinates name. With no coordinates there is nothing to list.
std::vector<int64_t> sliceStarts(const std::vector<int64_t>& coordinates, int depth, const Shape& shape) {
  const StridedView whole(shape);
  std::vector<int64_t> starts(coordinates.size() / std::max(depth, 1));
  for (size_t i = 0; i < coordinates.size(); ++i) {
    const int axis = static_cast<int>(i % depth);
    requireOnAxis(coordinates[i], shape, axis);
    starts[i / depth] += coordinates[i] * whole.strides[axis];
  }
  return starts;
}

void gatherSlices(KernelCall& call) {
  const Array& input = call.value(0);
  const int depth = call.shape(1).back();
  if (depth > 0)
    return call.setOutput(0, takeRuns(input, sliceStarts(call.integers(1), depth, input.shape()), call.outputShape()));
  StridedView repeated(call.outputShape());
  std::fill_n(repeated.strides.begin(), call.rank(1) - 1, 0);
  call.setOutput(0, takeView(input, repeated, call.outputShape()));
}

void scatterSlices(KernelCall& call) {
  const Array& updates = call.value(1);
  const int depth = call.shape(0).back();
  const std::vector<int64_t> starts = sliceStarts(call.integers(0), depth, call.outputShape());
  const Combiner add = combinerFor(updates.type(), Combination::Add);
  const int64_t run = axesCount(call.outputShape(), depth);
  const size_t size = elementSize(updates.type());
  Array output = Array::zeros(call.outputArrayType());
  for (int64_t i = 0; i * run < updates.size(); ++i)
    add(output.writableBytes() + (depth > 0 ? starts[i] : 0) * size, updates.bytes().data() + i * run * size, run);
  call.setOutput(0, output);
}

void sparseToDense(KernelCall& call) {
  const Shape& shape = call.outputShape();
  const std::vector<int64_t> positions = sliceStarts(call.integers(0), static_cast<int>(shape.size()), shape);
  const Elements values(call.value(2));
  Assembly output(call.outputArrayType());
  output.fill(call.value(3));
  for (int64_t i = 0; i < std::ssize(positions); ++i) output.copyRun(positions[i], values, call.rank(2) > 0 ? i : 0, 1);
  call.setOutput(0, output.finish());
}

const Family gathersAndScatters([](Catalog& ops) {
  using enum ElementType;
  ops.add("GATHER", Category::Lookup, {"input", "indices"}, "GatherOptions",
          "Picks the slices that the indices name along one axis.")
      .computes(gatherRule, {anyType, prepareGather})
      .has(Trait::KeepsScale)
      .versions({"1.6", since("1.14", takes<Int8>), since("1.15", takes<Bool>), since("2.4", takes<Int16>),
                 since("2.5", isSet<"batch_dims">), since("2.13", takes<Int16, 1>), since("2.15", takes<Int4>),
                 "2.23"});
  ops.add("GATHER_ND", Category::Lookup, {"input", "indices"}, "GatherNdOptions",
          "Picks the slices that lists of coordinates name.")
      .computes(gatherNdRule, {anyType, unprepared<gatherSlices>})
      .resizes(gatherFromEachItem)
      .has(Trait::KeepsScale)
      .versions({"1.14", since("2.3", takes<String>), since("2.5", takes<Int16>), since("2.13", takes<Int16, 1>),
                 since("2.16", takes<Bool>), "2.23"});
  ops.add("SCATTER_ND", Category::Lookup, {"indices", "updates", "shape"}, "ScatterNdOptions",
          "Adds slices into a tensor of zeros, at lists of coordinates.")
      .computes(scatterNdRule, {realTypes, unprepared<scatterSlices>})
      .dataInput(1)
      .versions({"2.1"});
  ops.add("SPARSE_TO_DENSE", Category::Lookup, {"indices", "shape", "values", "default"}, "SparseToDenseOptions",
          "Puts values at their coordinates and a default everywhere else.")
      .computes(sparseToDenseRule, {anyType, unprepared<sparseToDense>})
      .dataInput(2)
      .versions({"1.9", since("1.14", takes<Int64, 2>), since("1.15", takes<Int8 | UInt8, 2>)});
});

}  // namespace

}  // namespace flatlens
