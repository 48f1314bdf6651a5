// Operators that make a tensor from a shape or a few numbers.

#include <cmath>

#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/shape_math.h"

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

OutputTypes zerosLikeRule(const OpContext& c) { return {c.arrayType(0)}; }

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

}  // namespace

std::vector<OpSpec> constructOps() {
  constexpr Category shape = Category::Shape;
  return {
      {"SHAPE", shape, "input", "shape", "ShapeOptions", shapeOfRule, "Lists the sizes of the input's axes."},
      {"RANK", shape, "input", "rank", "RankOptions", rankOfRule, "Gives the number of the input's axes."},
      {"BROADCAST_ARGS", shape, "shape_a shape_b", "shape", "", broadcastArgsRule,
       "Gives the shape that two shapes broadcast to."},
      {"FILL", shape, "shape value", "output", "FillOptions", fillRule, "Makes a tensor that repeats one value."},
      {"ZEROS_LIKE", shape, "input", "output", "ZerosLikeOptions", zerosLikeRule,
       "Makes zeros of the input's type and shape."},
      {"RANGE", shape, "start limit delta", "output", "RangeOptions", rangeRule,
       "Counts from start in steps of delta, stopping before limit."},
      {"ONE_HOT", shape, "indices depth on_value off_value", "output", "OneHotOptions", oneHotRule,
       "Adds an axis along which only the position that each index names is on."},
      {"MATRIX_DIAG", shape, "diagonal", "output", "MatrixDiagOptions", matrixDiagRule,
       "Makes square matrices that are zero outside the given diagonals."},
      {"MATRIX_SET_DIAG", shape, "input diagonal", "output", "MatrixSetDiagOptions", matrixSetDiagRule,
       "Replaces the main diagonal of each matrix."},
  };
}

}  // namespace flatlens
