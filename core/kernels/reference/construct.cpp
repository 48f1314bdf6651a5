// Kernels that make a tensor from a shape or a few numbers.

#include "core/kernels/math/moving.h"
#include "core/kernels/reference/families.h"
#include "core/ops/expectations.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

void outputSizes(KernelCall& call, const Shape& shape) {
  call.setOutput(0, indexArray(call.outputArrayType(), std::vector<int64_t>(shape.begin(), shape.end())));
}

void shapeOfInput(KernelCall& call) { outputSizes(call, call.shape(0)); }

void rankOfInput(KernelCall& call) { call.output<int32_t>()[0] = call.rank(0); }

void broadcastArgs(KernelCall& call) { outputSizes(call, broadcastShapes(listedShape(call, 0), listedShape(call, 1))); }

void fillWithValue(KernelCall& call) {
  Assembly output(call.outputArrayType());
  output.fill(call.value(1));
  call.setOutput(0, output.finish());
}

void zerosLike(KernelCall& call) { call.setOutput(0, Array::zeros(call.outputArrayType())); }

/// Floats are added up step by step, as in LiteRT, rounding errors and all.
void countRange(KernelCall& call) {
  dispatch<float, int32_t, int64_t>(call.outputType(), [&]<typename T>() {
    const T delta = call.input<T>(2)[0];
    T next = call.input<T>(0)[0];
    for (T& element : call.output<T>()) element = std::exchange(next, next + delta);
  });
}

void oneHot(KernelCall& call) {
  const int axis = resolveAxis(call.options().integer("axis"), call.rank(0) + 1);
  const int64_t depth = call.outputShape()[axis];
  const int64_t inner = axesCount(call.shape(0), axis);
  const std::vector<int64_t> indices = call.integers(0);
  const Elements on(call.value(2));
  Assembly output(call.outputArrayType());
  output.fill(call.value(3));
  for (int64_t i = 0; i < std::ssize(indices); ++i)
    if (indices[i] >= 0 && indices[i] < depth)
      output.copyRun((i / inner * depth + indices[i]) * inner + i % inner, on, 0, 1);
  call.setOutput(0, output.finish());
}

Array withDiagonal(const Array& matrices, const Array& diagonal) {
  Assembly result(matrices.arrayType());
  result.copyRun(0, matrices, 0, matrices.size());
  StridedView to(matrices.shape());
  to.shape = diagonal.shape();
  to.strides.pop_back();
  ++to.strides.back();
  result.copy(to, diagonal, StridedView(diagonal.shape()));
  return result.finish();
}

void matrixDiag(KernelCall& call) {
  call.setOutput(0, withDiagonal(Array::zeros(call.outputArrayType()), call.value(0)));
}

void matrixSetDiag(KernelCall& call) { call.setOutput(0, withDiagonal(call.value(0), call.value(1))); }

}  // namespace

std::vector<Kernel> constructKernels() {
  return {
      {"SHAPE", "any", unprepared<shapeOfInput>},
      {"RANK", "any", unprepared<rankOfInput>},
      {"BROADCAST_ARGS", "int32, int64", unprepared<broadcastArgs>},
      {"FILL", "any", unprepared<fillWithValue>},
      {"ZEROS_LIKE", "any", unprepared<zerosLike>},
      {"RANGE", "float32, int32, int64", unprepared<countRange>},
      {"ONE_HOT", "any", unprepared<oneHot>},
      {"MATRIX_DIAG", "any", unprepared<matrixDiag>},
      {"MATRIX_SET_DIAG", "any", unprepared<matrixSetDiag>},
  };
}

}  // namespace flatlens
