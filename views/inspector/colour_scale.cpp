#include "views/inspector/colour_scale.h"

#include "views/theme/theme.h"

namespace flatlens {

ColourScale::ColourScale(double min, double max, bool dark) : low_(min), high_(max) {
  using Stops = std::array<QRgb, 5>;
  Stops stops{0x1d1147, 0x36588f, 0x22938b, 0x69c95c, 0xfbe93a};
  if (min < 0 && max > 0) {
    high_ = std::max(-min, max);
    low_ = -high_;
    stops = dark ? Stops{0x9fd4ff, 0x3577c4, 0x24262b, 0xc4622d, 0xffd29b}
                 : Stops{0x123f7d, 0x5b9bd8, 0xf5f5f3, 0xeb8f4e, 0x8f2a0c};
  }
  for (size_t i = 0; i < table_.size(); ++i) {
    const double place = i * 4.0 / 255;
    const size_t stop = std::min<size_t>(place, 3);
    table_[i] = blend(stops[stop], stops[stop + 1], place - stop).rgb();
  }
}

QRgb ColourScale::operator()(double value) const {
  return std::isfinite(value) ? atShare(shareOfRange(value, low_, high_)) : nonFinite;
}

// Halves, since the width of a range of doubles may overflow.
double shareOfRange(double value, double low, double high) {
  const double halfWidth = high / 2 - low / 2;
  return halfWidth > 0 ? (value / 2 - low / 2) / halfWidth : 0;
}

}  // namespace flatlens
