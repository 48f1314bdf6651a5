#pragma once

#include "core/ops/executorch/composer.h"

namespace flatlens::et {

/// How a window moves over the height and the width.
struct Window {
  using Pair = std::array<int64_t, 2>;
  Pair stride{1, 1}, dilation{1, 1}, before{}, after{};

  /// Fails on numbers that make no sense.
  void check() const;
};

// These take pictures as NHWC and filters as OHWI, or for a depthwise convolution as 1HWO.

Term convolved(Composer& c, Term x, Term filter, Term bias, const Window& window, bool isDepthwise);
/// `extra` lengthens the output's far sides.
Term deconvolved(Composer& c, Term x, Term filter, Term bias, const Window& window, Window::Pair extra);

struct Pooling : Window {
  enum class Of : uint8_t { Largest, PlaceOfLargest, Mean, MeanWithPadding };
  Pair size{};
  bool roundsUp = false;  ///< a last window that juts out still counts
  int64_t divisor = 0;    ///< of a mean, in place of the number of elements
};

/// Over that axis and the next.
Term pooled(Composer& c, Term x, int heightAxis, const Pooling& pooling, Pooling::Of result);

}  // namespace flatlens::et
