#include "core/ops/expectations.h"

#include "core/ops/op_spec.h"

namespace flatlens {

void expectType(const OpContext& c, int input, std::initializer_list<ElementType> allowed) {
  if (std::ranges::find(allowed, c.type(input)) == allowed.end())
    throw WrongType("its {} must be {} but is {}", c.spec().inputRole(input), fmt::join(std::span(allowed), " or "),
                    c.type(input));
}

void expectTypeOf(const OpContext& c, int input, int other) {
  if (c.type(input) != c.type(other))
    throw WrongType("its {} is {} but its {} is {}", c.spec().inputRole(input), c.type(input),
                    c.spec().inputRole(other), c.type(other));
}

void expectIntegers(const OpContext& c, int input) {
  if (!isInteger(c.type(input)))
    throw WrongType("its {} must be whole numbers, not {}", c.spec().inputRole(input), c.type(input));
}

void expectShape(const OpContext& c, int input, const Shape& shape) {
  if (c.shape(input) != shape)
    fail("its {} must have the shape {} but has {}", c.spec().inputRole(input), shapeText(shape),
         shapeText(c.shape(input)));
}

void expectOneElement(const OpContext& c, int input) {
  if (elementCount(c.shape(input)) != 1)
    fail("its {} must be one value but has the shape {}", c.spec().inputRole(input), shapeText(c.shape(input)));
}

const Shape& expectRankFrom(const OpContext& c, int input, int leastRank) {
  if (c.rank(input) < leastRank)
    fail("its {} must have rank {} or more but has the shape {}", c.spec().inputRole(input), leastRank,
         shapeText(c.shape(input)));
  return c.shape(input);
}

std::vector<int64_t> integersOfShape(const OpContext& c, int input, const Shape& shape) {
  expectIntegers(c, input);
  expectShape(c, input, shape);
  return c.integers(input);
}

Shape listedShape(const OpContext& c, int input) {
  Shape shape;
  for (const int64_t size : integersOfShape(c, input, c.shapeOfRank(input, 1))) shape.push_back(toDimension(size));
  return shape;
}

ElementType indexTypeOption(const OpContext& c, std::string_view option) {
  const auto type = static_cast<ElementType>(c.options().integer(option));
  require(type == ElementType::Int32 || type == ElementType::Int64, "its option {} must be INT32 or INT64 but is {}",
          option, type);
  return type;
}

std::vector<int64_t> listOption(const OpContext& c, std::string_view option, int count, std::optional<int64_t> usual) {
  std::vector<int64_t> numbers = c.options().integers(option);
  if (numbers.empty() && usual) numbers.assign(count, *usual);
  require(std::ssize(numbers) == count, "its {} has {} numbers but needs {}", option, numbers.size(), count);
  return numbers;
}

}  // namespace flatlens
