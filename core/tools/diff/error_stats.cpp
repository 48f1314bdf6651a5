#include "core/tools/diff/error_stats.h"

#include <cmath>

namespace flatlens {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();

struct QuantizedRange {
  double low = -infinite;
  double high = infinite;
  double halfStep = 0;
};

QuantizedRange quantizedRange(const Tensor& tensor) {
  if (!isInteger(tensor.type) || tensor.quantization.scales.size() != 1) return {};
  const Quantization& quantization = tensor.quantization;
  const IntegerRange stored = integerRange(tensor.type);
  return {quantization.real(stored.min), quantization.real(stored.max), quantization.scale() / 2.0};
}

}  // namespace

void ErrorStats::add(const RealValues& a, const RealValues& b, const Tensor& tensorB) {
  constexpr int64_t chunk = 1024;
  const QuantizedRange range = quantizedRange(tensorB);
  const int64_t size = a.stored().size();
  Both<std::array<double, chunk>> values;
  ErrorStats sum = *this;  // a local, so that the loop keeps it in registers
  for (int64_t first = 0; first < size; first += chunk) {
    const auto length = static_cast<size_t>(std::min(chunk, size - first));
    a.read(first, {values[SideA].data(), length});
    b.read(first, {values[SideB].data(), length});
    // A FLOAT32 that is the nearest to a quantized value has no error.
    for (const Side side : {SideA, SideB})
      if ((side == SideA ? a : b).isQuantized() && (side == SideA ? b : a).stored().type() == ElementType::Float32)
        for (double& value : std::span(values[side]).first(length)) value = static_cast<float>(value);
    for (size_t i = 0; i < length; ++i) {
      const double x = values[SideA][i], y = values[SideB][i];
      double error = std::abs(x - y);
      if (std::isfinite(error)) {
        sum.squaresOfA += x * x;
        sum.squaresOfB += y * y;
        sum.products += x * y;
      } else {
        error = x == y || (std::isnan(x) && std::isnan(y)) ? 0 : infinite;
      }
      sum.differing += error != 0;
      sum.largest = std::max(sum.largest, error);
      sum.sumOfErrors += error;
      sum.squaredErrors += error * error;
      sum.saturated += (x > range.high + range.halfStep && y > range.high - range.halfStep) ||
                       (x < range.low - range.halfStep && y < range.low + range.halfStep);
    }
  }
  sum.count += size;
  *this = sum;
}

double ErrorStats::sqnr() const {
  if (differing == 0) return infinite;
  return std::isinf(squaredErrors) || squaresOfA == 0 ? -infinite : 10 * std::log10(squaresOfA / squaredErrors);
}

double ErrorStats::cosine() const {
  if (differing == 0) return 1;
  const double lengths = std::sqrt(squaresOfA) * std::sqrt(squaresOfB);
  return std::isinf(largest) || !std::isnormal(lengths) ? 0 : std::clamp(products / lengths, -1.0, 1.0);
}

bool sameLayout(const Shape& a, const Shape& b) {
  Both<Shape> shapes{a, b};
  for (Shape& shape : shapes) std::erase(shape, 1);
  return shapes[SideA] == shapes[SideB];
}

std::string sqnrText(double decibels) { return decibels == infinite ? "exact" : fmt::format("{:.1f} dB", decibels); }

}  // namespace flatlens
