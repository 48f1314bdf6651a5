#pragma once

#include <optional>

#include "core/model/real_values.h"
#include "core/tools/diff/pairing.h"

namespace flatlens {

/// How far B's real values are from A's, over any number of arrays. NaNs and infinities count as equal where both
/// sides have the same, and otherwise as an infinite error.
struct ErrorStats {
  int64_t count = 0;
  int64_t differing = 0;
  int64_t saturated = 0;  ///< B is at an end of its quantized range, and A lies beyond it
  double largest = 0;
  double sumOfErrors = 0;  ///< absolute
  double squaredErrors = 0;
  double squaresOfA = 0;
  double squaresOfB = 0;
  double products = 0;

  /// The arrays have the same number of elements. `tensorB` gives the range for `saturated`.
  void add(const RealValues& a, const RealValues& b, const Tensor& tensorB);

  /// In decibels: infinite without an error, and minus infinity for an error without a signal.
  double sqnr() const;
  double cosine() const;
  double saturation() const { return count > 0 ? static_cast<double>(saturated) / count : 0; }
};

/// Whether element i means the same in both: they differ at most in axes of size 1.
bool sameLayout(const Shape& a, const Shape& b);

/// "38.2 dB", or "exact".
std::string sqnrText(double decibels);

}  // namespace flatlens
