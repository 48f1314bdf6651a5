#pragma once

#include "core/schema/record.h"
#include "core/tensor/array.h"

// The one place that turns real numbers into integers.
namespace flatlens {

/// real = scale * (stored - zeroPoint), with one pair for the tensor or one for each index along `axis`.
struct Quantization {
  std::vector<float> scales;
  std::vector<int64_t> zeroPoints;
  int32_t axis = 0;
  Record rest;  ///< "min", "max" and "details"; null when the file has no such table

  bool isAffine() const { return !scales.empty(); }
  bool isPerChannel() const { return scales.size() > 1; }
  /// The channel's value, the only value for any channel, or zero when there is none.
  float scale(size_t channel = 0) const { return scales.empty() ? 0 : scales[channel < scales.size() ? channel : 0]; }
  int32_t zeroPoint(size_t channel = 0) const {
    return zeroPoints.empty() ? 0 : static_cast<int32_t>(zeroPoints[channel < zeroPoints.size() ? channel : 0]);
  }
  /// BlockwiseQuantization and the like, which override the affine members.
  const Record& details() const { return rest.table("details"); }

  double real(double stored, size_t channel = 0) const { return scale(channel) * (stored - zeroPoint(channel)); }
  /// Element i of an array of that shape is in channel `i / run % scales.size()`. Fails when the scales do not fit.
  int64_t channelRun(const Shape& shape) const;
};

/// Rounds to the nearest step, with ties away from zero, and saturates.
class Quantizer {
 public:
  enum class Of : uint8_t {
    Activations,  ///< divides in float32, as the QUANTIZE operator does
    Constants,    ///< divides in double, and keeps symmetric INT8 above -128, which kernels count on
  };

  /// For an array of that type. The quantization must outlive this.
  Quantizer(const Quantization& quantization, ArrayType type, Of kind);

  /// The stored value of the element at a flat index. Fails on a NaN.
  double operator()(double real, int64_t index);
  /// Of all the elements.
  Array operator()(const Array& reals);

  int64_t clipped = 0;     ///< how many values lay outside the range
  int64_t farOutside = 0;  ///< and how many by more than a step

 private:
  const Quantization& quantization_;
  ArrayType type_;
  Of kind_;
  int64_t run_;
  IntegerRange range_;
};

/// Fails on a quantization that says more than flatlens knows how to apply.
void requireKnownQuantization(const Quantization& quantization);

/// "0.00392 * (q + 128)", or how the scales are spread; empty for a tensor that is not quantized.
std::string quantizationFormula(const Quantization& quantization);

}  // namespace flatlens
