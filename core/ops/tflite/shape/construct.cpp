// Operators that make a tensor from a shape or a few numbers.

#include <utility>

#include "core/kernels/moving.h"
#include "core/kernels/shape_math.h"
#include "core/kernels/strided_view.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

OutputTypes shapeOfRule(const OpContext& c) { return {{indexTypeOption(c, "out_type"), {c.rank(0)}}}; }

OutputTypes rankOfRule(const OpContext& /*c*/) { return {{ElementType::Int32, {}}}; }

OutputTypes broadcastArgsRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Int32, ElementType::Int64});
  expectTypeOf(c, 1, 0);
  return {{c.type(0), {std::max(c.shapeOfRank(0, 1)[0], c.shapeOfRank(1, 1)[0])}}};
}

OutputTypes fillRule(const OpContext& c) {
  expectOneElement(c, 1);
  return {{c.type(1), listedShape(c, 0)}};
}

template <typename T>
int32_t rangeLength(T start, T limit, T delta) {
  require((delta > 0 && start <= limit) || (delta < 0 && start >= limit), "steps of {} do not lead from {} to {}",
          delta, start, limit);
  double length = 0;
  if constexpr (std::is_integral_v<T>) {
    const uint64_t distance = static_cast<uint64_t>(std::max(start, limit)) - std::min(start, limit);
    const uint64_t step = delta > 0 ? delta : -static_cast<uint64_t>(delta);
    const uint64_t steps = distance / step + (distance % step != 0);
    length = static_cast<double>(steps);
  } else {
    length = std::ceil(std::abs((limit - start) / delta));
  }
  require(length <= INT32_MAX, "there are too many steps of {} from {} to {}", delta, start, limit);
  return static_cast<int32_t>(length);
}

OutputTypes rangeRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32, ElementType::Int32, ElementType::Int64});
  for (const int input : {0, 1, 2}) {
    expectTypeOf(c, input, 0);
    expectOneElement(c, input);
  }
  if (isInteger(c.type(0))) return {{c.type(0), {rangeLength(c.integer(0), c.integer(1), c.integer(2))}}};
  const auto real = [&](int input) { return c.value(input).values<float>()[0]; };
  return {{c.type(0), {rangeLength(real(0), real(1), real(2))}}};
}

OutputTypes oneHotRule(const OpContext& c) {
  expectIntegers(c, 0);
  expectOneElement(c, 2);
  expectOneElement(c, 3);
  expectTypeOf(c, 3, 2);
  Shape shape = c.shape(0);
  const int axis = resolveAxis(c.options().integer("axis"), c.rank(0) + 1);
  shape.insert(shape.begin() + axis, toDimension(c.integer(1)));
  return {{c.type(2), shape}};
}

OutputTypes matrixDiagRule(const OpContext& c) {
  Shape shape = expectRankFrom(c, 0, 1);
  shape.push_back(c.shape(0).back());
  return {{c.type(0), shape}};
}

OutputTypes matrixSetDiagRule(const OpContext& c) {
  Shape diagonal = expectRankFrom(c, 0, 2);
  diagonal.pop_back();
  diagonal.back() = std::min(diagonal.back(), c.shape(0).back());
  expectTypeOf(c, 1, 0);
  expectShape(c, 1, diagonal);
  return {c.arrayType(0)};
}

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

const Family constructions([](Catalog& ops) {
  using enum ElementType;
  ops.add("SHAPE", Category::Shape, {"input"}, "ShapeOptions", "Lists the sizes of the input's axes.")
      .outputs({"shape"})
      .computes(shapeOfRule, {anyType, unprepared<shapeOfInput>})
      .has(Trait::ReadsOnlyShape)
      .versions({"1.10"});
  ops.add("RANK", Category::Shape, {"input"}, "RankOptions", "Gives the number of the input's axes.")
      .outputs({"rank"})
      .computes(rankOfRule, {anyType, unprepared<rankOfInput>})
      .has(Trait::ReadsOnlyShape)
      .versions({"1.14"});
  ops.add("BROADCAST_ARGS", Category::Shape, {"shape_a", "shape_b"}, "",
          "Gives the shape that two shapes broadcast to.")
      .outputs({"shape"})
      .computes(broadcastArgsRule, {indexTypes, unprepared<broadcastArgs>})
      .versions({"2.6"});
  ops.add("FILL", Category::Shape, {"shape", "value"}, "FillOptions", "Makes a tensor that repeats one value.")
      .computes(fillRule, {anyType, unprepared<fillWithValue>})
      .dataInput(1)
      .has(Trait::KeepsScale)
      .versions({"1.13", since("2.3", takes<Bool | String, 1>), since("2.5", takes<Int8 | Int16, 1>),
                 since("2.12", takes<Float16, 1>), "2.23"});
  ops.add("ZEROS_LIKE", Category::Shape, {"input"}, "ZerosLikeOptions", "Makes zeros of the input's type and shape.")
      .computes(likeInput, {anyType, unprepared<zerosLike>})
      .versions({"1.12"});
  ops.add("RANGE", Category::Shape, {"start", "limit", "delta"}, "RangeOptions",
          "Counts from start in steps of delta, stopping before limit.")
      .computes(rangeRule, {Float32 | indexTypes, unprepared<countRange>})
      .versions({"1.13", since("2.14", takes<Int64>)});
  ops.add("ONE_HOT", Category::Shape, {"indices", "depth", "on_value", "off_value"}, "OneHotOptions",
          "Adds an axis along which only the position that each index names is on.")
      .computes(oneHotRule, {anyType, unprepared<oneHot>})
      .dataInput(2)
      .versions({"1.11"});
  ops.add("MATRIX_DIAG", Category::Shape, {"diagonal"}, "MatrixDiagOptions",
          "Makes square matrices that are zero outside the given diagonals.")
      .computes(matrixDiagRule, {anyType, unprepared<matrixDiag>})
      .has(Trait::KeepsScale)
      .versions({"1.14"});
  ops.add("MATRIX_SET_DIAG", Category::Shape, {"input", "diagonal"}, "MatrixSetDiagOptions",
          "Replaces the main diagonal of each matrix.")
      .computes(matrixSetDiagRule, {anyType, unprepared<matrixSetDiag>})
      .has(Trait::KeepsScale)
      .versions({"1.14"});
});

}  // namespace

}  // namespace flatlens
