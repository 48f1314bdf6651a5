#include "core/tensor/mx_blocks.h"

#include <cmath>

namespace flatlens {
namespace {

constexpr int64_t mxBlockElements = 32;

/// INT8 has steps of 1/64 below 2. FP4 has 0, 0.5, 1, 1.5, 2, 3, 4 and 6. Ties go away from zero, as in ONE's TICO.
double nearestMxElement(double magnitude, ElementType type) {
  if (type == ElementType::MxInt8) return std::min(std::round(magnitude * 64), 127.0) / 64;
  const double step = magnitude < 2 ? 0.5 : magnitude < 4 ? 1 : 2;
  return std::min(std::round(magnitude / step) * step, 6.0);
}

void roundMxBlock(float* first, int64_t count, int64_t stride, ElementType type) {
  float largest = 0;
  bool finite = true;
  for (int64_t i = 0; i < count; ++i) {
    largest = std::max(largest, std::abs(first[i * stride]));
    finite &= std::isfinite(first[i * stride]);
  }
  if (finite && largest == 0) return;
  constexpr int lowestExponent = -127;
  const int largestElementExponent = type == ElementType::MxFp4 ? 2 : 0;
  const double scale =
      finite ? std::ldexp(1.0, std::max(std::ilogb(largest) - largestElementExponent, lowestExponent)) : NAN;
  for (int64_t i = 0; i < count; ++i) {
    float& value = first[i * stride];
    value = static_cast<float>(std::copysign(nearestMxElement(std::abs(value) / scale, type) * scale, value));
  }
}

}  // namespace

Array roundedToMx(const Array& value, ElementType type, const Quantization& quantization) {
  const Record& details = quantization.details();
  require(details.is("MXQuantization"), "its {} output has no MXQuantization to tell the axis", type);
  const int64_t axis = details.integer("axis") + (details.integer("axis") < 0 ? value.rank() : 0);
  require(axis >= 0 && axis < value.rank(), "its {} output has no axis {}", type, details.integer("axis"));
  const int64_t length = value.shape()[axis];
  const int64_t stride = elementCount(std::span(value.shape()).subspan(axis + 1));
  Array rounded = value.clone();
  float* elements = rounded.writable<float>().data();
  for (int64_t outer = 0; outer < rounded.size(); outer += length * stride)
    for (int64_t start = 0; start < length; start += mxBlockElements)
      for (int64_t inner = 0; inner < stride; ++inner)
        roundMxBlock(elements + outer + start * stride + inner, std::min(mxBlockElements, length - start), stride,
                     type);
  return rounded;
}

}  // namespace flatlens
