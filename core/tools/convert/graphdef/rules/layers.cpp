// Convolutions, matrix products, normalization and the other nodes that work on images.

#include "core/base/text.h"
#include "core/tools/convert/graphdef/node.h"

namespace flatlens::lowering {
namespace {

/// TFLite's operators take channels last. For a node that has them first, this transposes on the way in and out.
class ImageLayout {
 public:
  explicit ImageLayout(const Node& n) : n_(n) {
    const std::string format = n.text("data_format", "NHWC");
    require(format == "NHWC" || format == "NCHW", "the data_format {} is not supported", printable(format));
    channelsFirst = format == "NCHW";
  }

  bool channelsFirst = false;

  Value* image(size_t input) const { return toChannelsLast(n_.floatInput(input)); }
  Value* toChannelsLast(Value* x) const { return channelsFirst ? n_.draft.transpose(x, {0, 2, 3, 1}) : x; }
  Values result(Value* y) const { return {channelsFirst ? n_.draft.transpose(y, {0, 3, 1, 2}) : y}; }

  /// Height and width, from an attribute with a number for each axis.
  std::array<int32_t, 2> spatial(const char* attribute) const {
    const std::vector<int64_t> all = n_.integers(attribute, {1, 1, 1, 1});
    const size_t height = channelsFirst ? 2 : 1;
    require(all.size() == 4 && all[0] == 1 && all[channelsFirst ? 1 : 3] == 1,
            "its {} must be four numbers, with 1 for the batch and the channels", attribute);
    return {toDimension(all[height]), toDimension(all[height + 1])};
  }

  /// Options with the padding and strides.
  Record windowOptions(std::string_view table, bool padsExplicitly = false) const {
    const std::string padding = n_.text("padding");
    require(padding == "SAME" || padding == "VALID" || (padding == "EXPLICIT" && padsExplicitly),
            "the padding '{}' is not supported", printable(padding));
    const auto [down, across] = spatial("strides");
    return Record(table)
        .setInteger("padding", enumType("Padding").find(padding == "SAME" ? "SAME" : "VALID")->value)
        .setInteger("stride_h", down)
        .setInteger("stride_w", across);
  }

  Record convolutionOptions(std::string_view table) const {
    const auto [down, across] = spatial("dilations");
    return windowOptions(table, true).setInteger("dilation_h_factor", down).setInteger("dilation_w_factor", across);
  }

  Value* paddedImage() const {
    if (n_.text("padding") != "EXPLICIT") return image(0);
    std::vector<int32_t> margins;
    for (const int64_t margin : n_.integers("explicit_paddings")) margins.push_back(toDimension(margin));
    return toChannelsLast(n_.draft.emit("PAD", {n_.floatInput(0), n_.draft.constant(Array::of({4, 2}, margins))}));
  }

 private:
  const Node& n_;
};

Shape filterShape(const Node& n) {
  Shape shape = n.floatInput(1)->form.shape().value_or(Shape());
  require(shape.size() == 4 && std::ranges::count(shape, -1) == 0, "its filter must have four known sizes");
  return shape;
}

/// Every layer starts with one, which later constants are fused into.
Value* zeroBias(const Node& n, int32_t channels) {
  Value* bias = n.draft.constant(Array::zeros({ElementType::Float32, {channels}}));
  bias->name = n.draft.name() + "/bias";
  return bias;
}

Values convolution(const Node& n, std::string_view builtin) {
  const ImageLayout layout(n);
  const int32_t channels = filterShape(n)[3];
  Value* y =
      n.draft.emit(builtin, {layout.paddedImage(), n.draft.transpose(n.input(1), {3, 0, 1, 2}), zeroBias(n, channels)},
                   layout.convolutionOptions("Conv2DOptions"));
  return layout.result(Draft::assume(y, {-1, -1, -1, channels}));
}

Values depthwiseConvolution(const Node& n, std::string_view builtin) {
  const ImageLayout layout(n);
  const Shape shape = filterShape(n);
  const int32_t channels = toDimension(int64_t{shape[2]} * shape[3]);
  Value* filter = n.draft.reshape(n.input(1), n.draft.integers({1, shape[0], shape[1], channels}));
  if (filter->constant) filter->name = n.input(1)->name;
  Value* y = n.draft.emit(builtin, {layout.paddedImage(), filter, zeroBias(n, channels)},
                          layout.convolutionOptions("DepthwiseConv2DOptions").setInteger("depth_multiplier", shape[3]));
  return layout.result(Draft::assume(y, {-1, -1, -1, channels}));
}

Values transposedConvolution(const Node& n, std::string_view builtin) {
  const ImageLayout layout(n);
  require(layout.spatial("dilations") == std::array{1, 1}, "TFLite has it without dilation only");
  const int32_t channels = filterShape(n)[2];
  Value* sizes = n.draft.indices(n.input(0));
  if (layout.channelsFirst) sizes = n.draft.emit("GATHER", {sizes, n.draft.integers({0, 2, 3, 1})});
  Value* y = n.draft.emit(builtin,
                          {sizes, n.draft.transpose(n.input(1), {2, 0, 1, 3}), layout.image(2), zeroBias(n, channels)},
                          layout.windowOptions("TransposeConvOptions"), ElementType::Float32);
  return layout.result(Draft::assume(y, {-1, -1, -1, channels}));
}

Values pooling(const Node& n, std::string_view builtin) {
  const ImageLayout layout(n);
  const auto [height, width] = layout.spatial("ksize");
  return layout.result(n.draft.emit(
      builtin, {layout.image(0)},
      layout.windowOptions("Pool2DOptions").setInteger("filter_height", height).setInteger("filter_width", width)));
}

Values batchedProduct(const Node& n, const char* transposesFirst, const char* transposesSecond) {
  return {n.draft.emit("BATCH_MATMUL", {n.floatInput(0), n.floatInput(1)},
                       Record("BatchMatMulOptions")
                           .setInteger("adj_x", n.flag(transposesFirst))
                           .setInteger("adj_y", n.flag(transposesSecond)))};
}

Values batchMatMul(const Node& n, std::string_view /*builtin*/) { return batchedProduct(n, "adj_x", "adj_y"); }

Values matMul(const Node& n, std::string_view builtin) {
  if (!n.input(1)->constant) return batchedProduct(n, "transpose_a", "transpose_b");
  Value* x = n.flag("transpose_a") ? n.draft.transpose(n.floatInput(0), {1, 0}) : n.floatInput(0);
  Value* weights = n.flag("transpose_b") ? n.input(1) : n.draft.transpose(n.input(1), {1, 0});
  // FULLY_CONNECTED would cut any input into rows that fit.
  const Shape shape = x->form.shape().value_or(Shape{-1, -1});
  require(weights->constant->rank() == 2 && shape.size() == 2 && (shape[1] == -1 || shape[1] == weights->form.size(1)),
          "matrices of the shapes {} and {} cannot be multiplied", shapeText(n.input(0)->form.shape().value_or(shape)),
          shapeText(n.input(1)->constant->shape()));
  const int32_t columns = weights->form.size(0);
  return {Draft::assume(n.draft.emit(builtin, {x, weights, zeroBias(n, columns)}), {-1, columns})};
}

/// Gives one number per channel the shape that broadcasts over `x`.
Value* alongChannels(const Node& n, Value* numbers, const Value& x) {
  if (!n.text("data_format").starts_with("NC")) return numbers;
  const PartialShape shape = x.form.shape();
  require(shape && shape->size() >= 2, "with channels first, the rank of its input must be known");
  std::vector<int32_t> sizes(shape->size() - 1, 1);
  sizes[0] = -1;
  return n.draft.reshape(numbers, n.draft.integers(sizes));
}

Values biasAdd(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.input(0), alongChannels(n, n.input(1), *n.input(0))})};
}

/// x * factor + (offset - mean * factor). With constant statistics, that is one MUL and one ADD. `scale` may be null.
Value* normalized(Draft& d, Value* x, Value* mean, Value* variance, float epsilon, Value* scale, Value* offset) {
  Value* factor = d.emit("RSQRT", {d.emit("ADD", {variance, d.scalar(epsilon, variance->element())})});
  if (scale) factor = d.emit("MUL", {factor, scale});
  Value* shift = d.emit("SUB", {offset, d.emit("MUL", {mean, factor})});
  factor->name = d.name() + "/factor";
  shift->name = d.name() + "/shift";
  return d.emit("ADD", {d.emit("MUL", {x, factor}), shift});
}

Values batchNorm(const Node& n, std::string_view /*builtin*/) {
  Draft& d = n.draft;
  Value* x = n.floatInput(0);
  const auto operand = [&](size_t input) { return alongChannels(n, n.input(input), *x); };
  const float epsilon = n.real("epsilon", 1e-4F);
  if (!n.flag("is_training", true)) return {normalized(d, x, operand(3), operand(4), epsilon, operand(1), operand(2))};
  Value* axes = ImageLayout(n).channelsFirst ? d.integers({0, 2, 3}) : d.integers({0, 1, 2});
  const Record keeping = Record("ReducerOptions").setInteger("keep_dims", 1);
  Value* mean = d.emit("MEAN", {x, axes}, keeping);
  Value* variance = d.emit("MEAN", {d.emit("SQUARED_DIFFERENCE", {x, mean}), axes}, keeping);
  return {normalized(d, x, mean, variance, epsilon, operand(1), operand(2))};
}

Values globalBatchNorm(const Node& n, std::string_view /*builtin*/) {
  return {normalized(n.draft, n.floatInput(0), n.input(1), n.input(2), n.real("variance_epsilon", 0),
                     n.flag("scale_after_normalization") ? n.input(4) : nullptr, n.input(3))};
}

Values localResponse(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.floatInput(0)},
                       Record("LocalResponseNormalizationOptions")
                           .setInteger("radius", n.integer("depth_radius", 5))
                           .setReal("bias", n.real("bias", 1))
                           .setReal("alpha", n.real("alpha", 1))
                           .setReal("beta", n.real("beta", 0.5F)))};
}

Values resizeImage(const Node& n, std::string_view builtin) {
  const bool blends = builtin == "RESIZE_BILINEAR";
  return {n.draft.emit(builtin, {blends ? n.draft.cast(n.input(0), ElementType::Float32) : n.input(0), n.input(1)},
                       Record(blends ? "ResizeBilinearOptions" : "ResizeNearestNeighborOptions")
                           .setInteger("align_corners", n.flag("align_corners"))
                           .setInteger("half_pixel_centers", n.flag("half_pixel_centers")))};
}

Values depthBlocks(const Node& n, std::string_view builtin) {
  const ImageLayout layout(n);
  return layout.result(n.draft.emit(builtin, {layout.toChannelsLast(n.input(0))},
                                    Record(builtin == "DEPTH_TO_SPACE" ? "DepthToSpaceOptions" : "SpaceToDepthOptions")
                                        .setInteger("block_size", n.integer("block_size"))));
}

}  // namespace

std::vector<NodeRule> layerNodeRules() {
  return {
      {"Conv2D", convolution, "CONV_2D"},
      {"DepthwiseConv2dNative", depthwiseConvolution, "DEPTHWISE_CONV_2D"},
      {"Conv2DBackpropInput", transposedConvolution, "TRANSPOSE_CONV"},
      {"AvgPool", pooling, "AVERAGE_POOL_2D"},
      {"MaxPool", pooling, "MAX_POOL_2D"},
      {"MatMul", matMul, "FULLY_CONNECTED"},
      {"BatchMatMul BatchMatMulV2 BatchMatMulV3", batchMatMul},
      {"BiasAdd BiasAddV1", biasAdd, "ADD"},
      {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", batchNorm},
      {"BatchNormWithGlobalNormalization", globalBatchNorm},
      {"LRN", localResponse, "LOCAL_RESPONSE_NORMALIZATION"},
      {"ResizeBilinear", resizeImage, "RESIZE_BILINEAR"},
      {"ResizeNearestNeighbor", resizeImage, "RESIZE_NEAREST_NEIGHBOR"},
      {"DepthToSpace", depthBlocks, "DEPTH_TO_SPACE"},
      {"SpaceToDepth", depthBlocks, "SPACE_TO_DEPTH"},
  };
}

}  // namespace flatlens::lowering
