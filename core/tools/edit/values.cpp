#include "core/tools/edit/values.h"

#include <cmath>

#include "core/base/text.h"

namespace flatlens {
namespace {

bool holdsIntegers(ElementType type) { return isInteger(type) || type == ElementType::Bool; }

void storeInteger(Array& array, int64_t index, int64_t value) {
  const IntegerRange range = integerRange(array.type());
  require(value >= range.min && value <= range.max, "{} is outside {}, which holds {} to {}", value, array.type(),
          range.min, range.max);
  const size_t size = elementSize(array.type());
  std::memcpy(array.writableBytes() + index * size, &value, size);
}

}  // namespace

void storeNumber(Array& array, int64_t index, double value) {
  if (holdsIntegers(array.type())) {
    require(std::abs(value) < 0x1p63 && value == std::trunc(value), "{} cannot hold {}", array.type(), value);
    return storeInteger(array, index, static_cast<int64_t>(value));
  }
  dispatch<float, double, Half, BFloat16>(array.type(), [&]<typename T>() {
    const T stored = fromDouble<T>(value);
    require(std::isinf(toDouble(stored)) == std::isinf(value), "{} is too large for {}", value, array.type());
    array.writable<T>()[index] = stored;
  });
}

void storeText(Array& array, int64_t index, std::string_view text) {
  if (array.type() == ElementType::Bool && (text == "true" || text == "false"))
    storeInteger(array, index, text == "true");
  else if (holdsIntegers(array.type()))
    storeInteger(array, index, parseInteger(text));
  else
    storeNumber(array, index, parseReal(text));
}

Array castArray(const Array& array, ElementType type) {
  if (array.type() == type) return array;
  require(holdsRealValues(array.type()) && holdsRealValues(type), "{} values cannot be made {}", array.type(), type);
  Array cast = Array::uninitialized({type, array.shape()});
  if (isInteger(array.type()) && holdsIntegers(type)) {
    const std::vector<int64_t> values = array.integers();
    for (int64_t i = 0; i < cast.size(); ++i) storeInteger(cast, i, values[i]);
  } else {
    for (int64_t i = 0; i < cast.size(); ++i) storeNumber(cast, i, array.number(i));
  }
  return cast;
}

Array quantizedConstant(Editing& editing, TensorRef ref, ElementType type, const Array& reals) {
  Quantizer quantize(editing.model[ref].quantization, {type, reals.shape()}, Quantizer::Of::Constants);
  Array value = quantize(reals);
  if (quantize.clipped > 0)
    editing.note(ref, counted(quantize.clipped, "value") + " had to be clipped to the range of its quantization");
  return value;
}

Array integersLike(const Array& like, const std::vector<int64_t>& values) {
  Array array = Array::uninitialized(like.arrayType());
  require(array.size() == std::ssize(values), "{} values do not fill {}", values.size(), like.arrayType().text());
  for (int64_t i = 0; i < array.size(); ++i) storeInteger(array, i, values[i]);
  return array;
}

}  // namespace flatlens
