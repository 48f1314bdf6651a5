#pragma once

#include <array>

#include <QColor>

namespace flatlens {

/// Numbers as colours: blue through the background to orange about zero when both signs occur, else dark to bright.
class ColourScale {
 public:
  static constexpr QRgb nonFinite = 0xffff00c8;

  ColourScale() = default;
  ColourScale(double min, double max, bool dark);

  double low() const { return low_; }
  double high() const { return high_; }
  QRgb operator()(double value) const;
  /// From 0 at `low` to 1 at `high`.
  QRgb atShare(double share) const { return table_[qRound(std::clamp(share, 0.0, 1.0) * 255)]; }

 private:
  double low_ = 0;
  double high_ = 0;
  std::array<QRgb, 256> table_{};
};

/// Where the value lies from 0 to 1; 0 in an empty range.
double shareOfRange(double value, double low, double high);

}  // namespace flatlens
