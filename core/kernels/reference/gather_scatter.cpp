// Kernels that read or write elements by position, or that find positions.

#include "core/kernels/math/combiner.h"
#include "core/kernels/math/moving.h"
#include "core/kernels/reference/families.h"
#include "core/ops/findings.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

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

void updateSlice(KernelCall& call) {
  const Shape& update = call.shape(1);
  const std::vector<int64_t> start = call.integers(2);
  StridedView to(call.shape(0));
  for (int axis = 0; axis < call.rank(0); ++axis)
    to.narrow(axis, std::clamp<int64_t>(start[axis], 0, to.shape[axis] - update[axis]), update[axis]);
  Assembly output(call.outputArrayType());
  output.copyRun(0, call.value(0), 0, call.value(0).size());
  output.copy(to, call.value(1), StridedView(update));
  call.setOutput(0, output.finish());
}

void whereTrue(KernelCall& call) {
  const StridedView whole(call.shape(0));
  auto out = call.output<int64_t>().begin();
  for (const int64_t position : nonZeroPositions(call.value(0)))
    for (int axis = 0; axis < call.rank(0); ++axis) *out++ = position / whole.strides[axis] % whole.shape[axis];
}

void uniqueValues(KernelCall& call) {
  const DistinctValues distinct = distinctValues(call.value(0));
  call.setOutput(0, takeRuns(call.value(0), distinct.firstPositions, call.outputShape(0)));
  call.setOutput(1, indexArray(call.outputArrayType(1), distinct.ordinals));
}

/// Integers are compared as float32, as in LiteRT.
void bucketize(KernelCall& call) {
  const std::vector<float> boundaries = call.options().reals("boundaries");
  dispatch<float, double, int32_t, int64_t>(call.type(0), [&]<typename T>() {
    std::ranges::transform(call.input<T>(0), call.output<int32_t>().begin(), [&](T value) {
      return std::upper_bound(boundaries.begin(), boundaries.end(), value) - boundaries.begin();
    });
  });
}

}  // namespace

std::vector<Kernel> gatherScatterKernels() {
  return {
      {"GATHER", "any", unprepared<gatherAlongAxis>},
      {"GATHER_ND", "any", unprepared<gatherSlices>},
      {"SCATTER_ND", "floats, integers, bool", unprepared<scatterSlices>},
      {"SPARSE_TO_DENSE", "any", unprepared<sparseToDense>},
      {"DYNAMIC_UPDATE_SLICE", "any", unprepared<updateSlice>},
      {"WHERE", "floats, integers, bool", unprepared<whereTrue>},
      {"UNIQUE", "floats, integers, bool", unprepared<uniqueValues>},
      {"BUCKETIZE", "float32, float64, int32, int64", unprepared<bucketize>},
  };
}

}  // namespace flatlens
