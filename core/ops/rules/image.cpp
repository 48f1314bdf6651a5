#include "core/ops/families.h"
#include "core/ops/window.h"

namespace flatlens {
namespace {

OutputTypes poolRule(const OpContext& c) {
  const Window window = poolWindow(c);
  return {{c.type(0), window.outputImage(window.inputChannels)}};
}

OutputTypes poolWithArgmaxRule(const OpContext& c) {
  const ArrayType output = poolRule(c).front();
  return {output, output};
}

/// Two operators share the name: MediaPipe's has float indices, that of TensorFlow Addons integer ones.
OutputTypes unpoolRule(const OpContext& c) {
  const Shape& input = c.shapeOfRank(0, 4);
  if (c.shape(1) != input) fail("its input {} and indices {} differ in shape", shapeText(input), shapeText(c.shape(1)));
  const PackedWindowOptions options = packedWindowOptions(c.op(), true);
  const auto enlarged = [&](int32_t size, int32_t filter, int32_t stride) {
    slideWindow(size, filter, stride, 1, true);
    if (isFloat(c.type(1))) return toDimension(int64_t{size} * filter);
    return toDimension(int64_t{size} * stride + (options.samePadding ? 0 : filter - stride));
  };
  return {{c.type(0),
           {input[0], enlarged(input[1], options.filterHeight, options.strideHeight),
            enlarged(input[2], options.filterWidth, options.strideWidth), input[3]}}};
}

OutputTypes resizeImageRule(const OpContext& c) {
  const Shape& input = c.shapeOfRank(0, 4);
  if (elementCount(c.shape(1)) != 2) fail("its size must be two numbers but has the shape {}", shapeText(c.shape(1)));
  require(input[1] > 0 && input[2] > 0, "its input has no pixels");
  const std::vector<int64_t> size = c.integers(1);
  require(size[0] > 0 && size[1] > 0, "its size is {}x{}, which must be positive", size[0], size[1]);
  return {{c.type(0), {input[0], toDimension(size[0]), toDimension(size[1]), input[3]}}};
}

OutputTypes resizeBilinearRule(const OpContext& c) {
  require(!c.options().flag("align_corners") || !c.options().flag("half_pixel_centers"),
          "align_corners and half_pixel_centers cannot both be set");
  return resizeImageRule(c);
}

}  // namespace

std::vector<OpSpec> imageOps() {
  constexpr Category pool = Category::Pool;
  return {
      {"AVERAGE_POOL_2D", pool, "input", "output", "Pool2DOptions", poolRule,
       "Gives the mean of each window of an image, leaving out the padding."},
      {"MAX_POOL_2D", pool, "input", "output", "Pool2DOptions", poolRule,
       "Gives the largest value in each window of an image."},
      {"L2_POOL_2D", pool, "input", "output", "Pool2DOptions", poolRule,
       "Gives the root mean square of each window of an image."},
      {"CUSTOM:MaxPoolingWithArgmax2D", pool, "input", "output indices", "", poolWithArgmaxRule,
       "MediaPipe's max pooling, which also tells where in its window each value was."},
      {"CUSTOM:MaxUnpooling2D", pool, "input indices", "output", "", unpoolRule,
       "Puts pooled values back in their places in an image of zeros."},
      {"RESIZE_BILINEAR", Category::Shape, "input size", "output", "ResizeBilinearOptions", resizeBilinearRule,
       "Resizes an image by blending the four nearest pixels."},
      {"RESIZE_NEAREST_NEIGHBOR", Category::Shape, "input size", "output", "ResizeNearestNeighborOptions",
       resizeImageRule, "Resizes an image by copying the nearest pixel."},
  };
}

}  // namespace flatlens
