#include "core/samples/tensor_values.h"

#include <cmath>
#include <functional>

namespace flatlens {
namespace {

Array generateArray(const ArrayType& type, const std::function<double(int64_t)>& valueAt) {
  Array array = Array::uninitialized(type);
  dispatchReal(type.element, [&]<typename T>() {
    const std::span<T> values = array.writable<T>();
    for (size_t i = 0; i < values.size(); ++i) values[i] = fromDouble<T>(valueAt(i));
  });
  return array;
}

/// For an integer type, keeps each number as it is or fails.
Array convertNumbers(const Array& numbers, ElementType type) {
  if (isFloat(type) && numbers.type() == type) return numbers;
  if (isFloat(type)) return generateArray({type, numbers.shape()}, [&](int64_t i) { return numbers.number(i); });
  const IntegerRange range = integerRange(type);
  return generateArray({type, numbers.shape()}, [&](int64_t i) {
    const double value = numbers.number(i);
    if (value != std::round(value) || value < range.min || value > range.max)
      fail("element {} is {}, but {} holds whole numbers from {} to {}", i, numbers.elementText(i), type, range.min,
           range.max);
    require(std::abs(value) < 0x1p53, "element {} is too large to convert exactly; give an array of {}", i, type);
    return value;
  });
}

ConvertedValue quantizeNumbers(const Array& numbers, const Tensor& tensor) {
  Quantizer quantize(tensor.quantization, {tensor.type, numbers.shape()}, Quantizer::Of::Activations);
  ConvertedValue converted{quantize(numbers), {}, share(numbers)};
  converted.notes.push_back(
      fmt::format("quantized to {} as {}", tensor.type, quantizationFormula(tensor.quantization)));
  if (quantize.farOutside > 0)
    converted.notes.push_back(fmt::format("{} of {} values were out of range", quantize.farOutside, numbers.size()));
  return converted;
}

}  // namespace

std::string expectedTypeText(const Tensor& tensor) {
  Shape shape = tensor.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (isDynamicAxis(tensor, axis)) shape[axis] = -1;
  return typeName(tensor.type) + shapeText(shape);
}

bool acceptsShape(const Tensor& tensor, const Shape& shape) {
  if (tensor.shape.empty() && !tensor.hasRank) return true;
  if (shape.size() != tensor.shape.size()) return false;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] != tensor.shape[axis] && !isDynamicAxis(tensor, axis)) return false;
  return true;
}

Shape shapeHolding(const Tensor& tensor, int64_t count) {
  Shape shape = tensor.shape;
  const int64_t declared = elementCount(shape);
  if (count == declared) return shape;
  if (shape.empty() && !tensor.hasRank) return {toDimension(count)};
  if (std::ranges::count(tensor.shapeSignature, -1) > 1)
    fail("{} values do not tell the sizes of {}; give a .npy file, which has a shape", count, expectedTypeText(tensor));
  for (size_t axis = 0; axis < shape.size() && declared > 0 && count > 0; ++axis) {
    const int64_t others = declared / shape[axis];
    if (!isDynamicAxis(tensor, axis) || count % others != 0) continue;
    shape[axis] = toDimension(count / others);
    return shape;
  }
  fail("expected {}{} values for {} but found {}",
       std::ranges::count(tensor.shapeSignature, -1) > 0 ? "a multiple of " : "", declared, expectedTypeText(tensor),
       count);
}

ConvertedValue fromRealNumbers(const Array& numbers, const Tensor& tensor) {
  if (!holdsRealValues(tensor.type)) fail("expected {} but found real numbers", expectedTypeText(tensor));
  if (isInteger(tensor.type) && tensor.quantization.isAffine()) return quantizeNumbers(numbers, tensor);
  return {convertNumbers(numbers, tensor.type), {}, share(numbers)};
}

Array stackedArrays(std::span<const Array> arrays) {
  require(!arrays.empty(), "there is nothing to stack");
  ArrayType type = arrays.front().arrayType();
  for (const Array& array : arrays)
    if (array.arrayType() != type) fail("{} and {} cannot be stacked", type.text(), array.arrayType().text());
  type.shape.insert(type.shape.begin(), toDimension(arrays.size()));
  if (type.element == ElementType::String) {
    std::vector<std::string_view> strings;
    for (const Array& array : arrays) std::ranges::copy(array.strings(), std::back_inserter(strings));
    return Array::ofStrings(type.shape, strings);
  }
  Array stack = Array::uninitialized(type);
  uint8_t* next = stack.writableBytes();
  for (const Array& array : arrays) next = std::ranges::copy(array.bytes().span(), next).out;
  return stack;
}

ConvertedValue fromStoredNumbers(const Array& numbers, const Tensor& tensor) {
  return {fromRealNumbers(numbers, {.type = tensor.type, .shape = tensor.shape}).value};
}

ConvertedValue valueFromArray(const Array& array, const Tensor& tensor) {
  const std::string mismatch =
      fmt::format("expected {} but found {}", expectedTypeText(tensor), array.arrayType().text());
  const bool convertible = holdsRealValues(array.type()) && holdsRealValues(tensor.type);
  require(acceptsShape(tensor, array.shape()) && (array.type() == tensor.type || convertible), "{}", mismatch);
  if (array.type() == tensor.type) return {array, {}, isFloat(array.type()) ? share(array) : nullptr};
  // The same bytes mean other numbers in the two types, so a conversion that happens to fit would still be wrong.
  const bool otherSign = isInteger(array.type()) && isInteger(tensor.type) && storedBits(array.type()) == 8 &&
                         storedBits(tensor.type) == 8 && tensor.quantization.isAffine();
  require(!otherSign, "{}; give stored values of the right type, or real values as floats", mismatch);
  ConvertedValue converted = within(mismatch, [&] {
    return isFloat(array.type()) ? fromRealNumbers(array, tensor) : ConvertedValue{convertNumbers(array, tensor.type)};
  });
  if (converted.notes.empty())
    converted.notes.push_back(fmt::format("converted from {} to {}", array.type(), tensor.type));
  return converted;
}

}  // namespace flatlens
