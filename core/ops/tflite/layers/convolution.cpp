#include "core/ops/catalog.h"
#include "core/ops/cost.h"
#include "core/ops/resizing.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/ops/tflite/layers/window.h"

namespace flatlens {
namespace {

void requireChannels(int32_t input, int32_t filter) {
  require(input == filter, "its input has {} channels but its filter takes {}", input, filter);
}

/// The window along the axis that the options call `letter`.
WindowAxis optionAxis(const OpContext& c, char letter, int32_t size, int32_t filter) {
  const Record& options = c.options();
  const std::string dilation = fmt::format("dilation_{}_factor", letter);
  return slideWindow(size, filter, options.integer(fmt::format("stride_{}", letter)),
                     options && options.type()->find(dilation) ? options.integer(dilation) : 1,
                     hasSamePadding(options));
}

/// A transposed convolution pads as the convolution from its output to its input would.
WindowAxis transposedAxis(const OpContext& c, char letter, int32_t input, int32_t filter, int32_t output) {
  WindowAxis axis = optionAxis(c, letter, output, filter);
  if (c.rank(1) == 5)
    require(axis.output == input, "an output of size {} needs an input of size {}, not {}", output, axis.output, input);
  axis.input = input;
  axis.output = output;
  return axis;
}

WindowAxis mediaPipeAxis(int32_t input, int32_t filter, int32_t stride, bool same) {
  WindowAxis axis = slideWindow(input, filter, stride, 1, true);
  const int64_t cropped = same ? std::max(0, filter - (input - 1) % stride - 1) : 0;
  axis.padding = toDimension(cropped / 2);
  axis.output = toDimension(int64_t{stride} * (input - 1) + filter - cropped);
  return axis;
}

Shape requestedShape(const OpContext& c, int rank, int32_t batches, int32_t channels) {
  require(elementCount(c.shape(0)) == rank, "its output shape must have {} numbers", rank);
  Shape shape;
  for (const int64_t size : c.integers(0)) shape.push_back(toDimension(size));
  if (shape.front() != batches || shape.back() != channels)
    fail("its output shape {} does not fit a batch of {} and {} filters", shapeText(shape), batches, channels);
  return shape;
}

/// For a filter of [output channel, taps..., input channel].
void useChannelsOutermost(Convolution& conv) {
  conv.inputChannelStep = 1;
  conv.tapStep = conv.groupInputs();
  conv.outputChannelStep = conv.taps() * conv.tapStep;
}

template <bool depthwise>
Convolution forward2d(const OpContext& c) {
  const Shape& input = c.shapeOfRank(0, 4);
  const Shape& filter = c.shapeOfRank(1, 4);
  Convolution conv{
      {input[0], {}, optionAxis(c, 'h', input[1], filter[1]), optionAxis(c, 'w', input[2], filter[2]), input[3]}};
  if (depthwise) {
    require(filter[0] == 1, "its filter's first axis must have size 1 but has {}", filter[0]);
    require(input[3] > 0 && filter[3] % input[3] == 0, "its filter's {} channels are no multiple of its input's {}",
            filter[3], input[3]);
    conv.outputChannels = filter[3];
    conv.groups = input[3];
    conv.outputChannelStep = 1;
    conv.tapStep = filter[3];
  } else {
    require(filter[3] > 0 && input[3] > 0 && input[3] % filter[3] == 0,
            "its input has {} channels but its filter takes {}", input[3], filter[3]);
    conv.outputChannels = filter[0];
    conv.groups = input[3] / filter[3];
    require(filter[0] % conv.groups == 0,
            "its input has {} channels and its filter takes {}, but {} filters cannot be split into {} groups",
            input[3], filter[3], filter[0], conv.groups);
    useChannelsOutermost(conv);
  }
  conv.outputShape = conv.outputImage(conv.outputChannels);
  return conv;
}

template <bool mediaPipe>
Convolution transposed2d(const OpContext& c) {
  const Shape& input = c.shapeOfRank(mediaPipe ? 0 : 2, 4);
  const Shape& filter = c.shapeOfRank(1, 4);
  requireChannels(input[3], filter[3]);
  Convolution conv{{.batches = input[0], .inputChannels = input[3]}, true, filter[0]};
  if (mediaPipe) {
    const PackedWindowOptions packed = packedWindowOptions(c.op(), false);
    conv.height = mediaPipeAxis(input[1], filter[1], packed.strideHeight, packed.samePadding);
    conv.width = mediaPipeAxis(input[2], filter[2], packed.strideWidth, packed.samePadding);
  } else {
    const Shape output = requestedShape(c, 4, input[0], filter[0]);
    conv.height = transposedAxis(c, 'h', input[1], filter[1], output[1]);
    conv.width = transposedAxis(c, 'w', input[2], filter[2], output[2]);
  }
  useChannelsOutermost(conv);
  conv.outputShape = conv.outputImage(filter[0]);
  return conv;
}

Convolution forward3d(const OpContext& c) {
  const Shape& input = c.shapeOfRank(0, 5);
  const Shape& filter = c.shapeOfRank(1, 5);
  requireChannels(input[4], filter[3]);
  Convolution conv{{input[0], optionAxis(c, 'd', input[1], filter[0]), optionAxis(c, 'h', input[2], filter[1]),
                    optionAxis(c, 'w', input[3], filter[2]), input[4]},
                   false,
                   filter[4]};
  conv.outputChannelStep = 1;
  conv.inputChannelStep = filter[4];
  conv.tapStep = int64_t{filter[3]} * filter[4];
  conv.outputShape = {input[0], conv.depth.output, conv.height.output, conv.width.output, filter[4]};
  return conv;
}

Convolution transposed3d(const OpContext& c) {
  const Shape& input = c.shapeOfRank(2, 5);
  const Shape& filter = c.shapeOfRank(1, 5);
  requireChannels(input[4], filter[4]);
  const Shape output = requestedShape(c, 5, input[0], filter[3]);
  Convolution conv{{input[0], transposedAxis(c, 'd', input[1], filter[0], output[1]),
                    transposedAxis(c, 'h', input[2], filter[1], output[2]),
                    transposedAxis(c, 'w', input[3], filter[2], output[3]), input[4]},
                   true,
                   filter[3]};
  conv.inputChannelStep = 1;
  conv.outputChannelStep = filter[4];
  conv.tapStep = int64_t{filter[3]} * filter[4];
  conv.outputShape = output;
  return conv;
}

OutputTypes convolutionRule(const OpContext& c) {
  const Convolution conv = layerForm(c).convolution(c);
  return {{layerOutputType(c, conv.outputChannels), conv.outputShape}};
}

double costByOutput(const OpContext& c, const Shape& output) {
  return sizeOf(output) * sizeWithout(c.shape(1), layerForm(c).channelAxis);
}

double costByInput(const OpContext& c, const Shape& /*output*/) {
  return sizeOf(c.shape(layerForm(c).operands.input)) * sizeWithout(c.shape(1), -1);
}

/// Runtimes take more channels than the filter has as a grouped convolution, which nobody trained.
void keepChannels(Resizing& r) {
  if (r.isResized(0) && !r.isResized(1) && r.shape(0).size() == 4)
    require(r.shape(0)[3] == r.formerShape(0)[3], "its filter is for {} channels, not for {}", r.formerShape(0)[3],
            r.shape(0)[3]);
}

void resizeTransposed(Resizing& r) {
  std::optional<std::vector<int64_t>> sizes = r.integers(0);
  if (!sizes || !r.isResized(2) || sizes->size() != r.shape(2).size() || sizes->size() < 4 || sizes->size() > 5) return;
  (*sizes)[0] = r.shape(2)[0];
  const size_t spatialAxes = sizes->size() - 2;
  std::optional<Shape> known = r.knownResolution(spatialPart(r.formerOutput()));
  if (known && known->size() != spatialAxes) known.reset();
  for (size_t axis = 1; axis <= spatialAxes; ++axis) {
    constexpr std::array strides{"stride_w", "stride_h", "stride_d"};
    const int64_t stride = r.op().options.integer(strides.at(spatialAxes - axis));
    const int64_t grown = (*sizes)[axis] + (r.shape(2)[axis] - r.formerShape(2)[axis]) * stride;
    // Several output sizes fit one input; the one to take is that of the layer which it is joined with.
    (*sizes)[axis] = known && std::abs((*known)[axis - 1] - grown) < stride ? (*known)[axis - 1] : grown;
  }
  r.setIntegers(0, *sizes);
}

bool isGrouped(const DeclaredOp& op) {
  return op.rank(0) == 4 && op.rank(1) == 4 && op.input(0).shape[3] != op.input(1).shape[3];
}

bool isDilated(const DeclaredOp& op) {
  return op.option("dilation_w_factor") > 1 || op.option("dilation_h_factor") > 1;
}

const Family convolutions([](Catalog& ops) {
  using enum ElementType;
  using Hybrid = LayerForm::Hybrid;
  constexpr LayerOperands afterShape{2, 1, 3};
  ops.add("CONV_2D", Category::Layer, {"input", "filter", maybe("bias")}, "Conv2DOptions",
          "Slides filters over an image; each gives one output channel.")
      .computes(convolutionRule, {Float32 | quantizedTypes, prepareLayer, explainLayer})
      .alsoIn("int16x8, hybrid, int4 weights")
      .fast(fast::prepareLayer)
      .form(LayerForm{.convolution = forward2d<false>, .hybrid = Hybrid::ByScales})
      .costs(costByOutput)
      .resizes(keepChannels)
      .versions({"1.5", since("1.14", isHybrid<>), since("1.14", takes<Int8>), since("2.3", takes<Int16>),
                 since("2.4", allOf<isHybrid<>, isPerChannel<1>>), since("2.9", isGrouped),
                 since("2.11", takes<Int4, 1>), since("2.15", allOf<takes<Int16>, isSet<"quantized_bias_type">>)});
  ops.add("DEPTHWISE_CONV_2D", Category::Layer, {"input", "filter", maybe("bias")}, "DepthwiseConv2DOptions",
          "Slides filters over each channel of an image separately.")
      .computes(convolutionRule, {Float32 | quantizedTypes, prepareLayer, explainLayer})
      .alsoIn("int16x8, hybrid, int4 weights")
      .fast(fast::prepareLayer)
      .form(
          LayerForm{.convolution = forward2d<true>, .channelAxis = -1, .hybrid = Hybrid::Asymmetric, .depthwise = true})
      .costs(costByOutput)
      .resizes(keepChannels)
      .versions({"1.5", since("1.12", isDilated), since("1.14", takes<Int8>), since("2.2", isHybrid<>),
                 since("2.3", takes<Int16>), since("2.3", allOf<isHybrid<>, isPerChannel<1>>),
                 since("2.11", takes<Int4, 1>)});
  ops.add("TRANSPOSE_CONV", Category::Layer, {"output_shape", "filter", "input", maybe("bias")}, "TransposeConvOptions",
          "Spreads each pixel over a window of a larger image, weighted by filters.")
      .computes(convolutionRule, {Float32 | quantizedTypes, prepareLayer, explainLayer})
      .alsoIn("int16x8, hybrid, int4 weights")
      .fast(fast::prepareLayer)
      .form(LayerForm{.convolution = transposed2d<false>, .operands = afterShape, .hybrid = Hybrid::EachProduct})
      .costs(costByInput)
      .resizes(resizeTransposed)
      .versions({"1.9", since("2.2", takes<Int8, 1>), since("2.3", hasRankAbove<0, 3>),
                 since("2.13", isSet<"fused_activation_function">),
                 since("2.15", allOf<takes<Int16, 2>, isSet<"quantized_bias_type">>)});
  ops.add("CUSTOM:Convolution2DTransposeBias", Category::Layer, {"input", "filter", "bias"}, "",
          "MediaPipe's transposed convolution with a bias.")
      .computes(convolutionRule, {Float32, prepareLayer, explainLayer})
      .fast(fast::prepareLayer)
      .form(LayerForm{.convolution = transposed2d<true>, .activates = false})
      .costs(costByInput);
  ops.add("CONV_3D", Category::Layer, {"input", "filter", maybe("bias")}, "Conv3DOptions",
          "Slides filters over a volume; each gives one output channel.")
      .computes(convolutionRule, {Float32, prepareLayer, explainLayer})
      .form(LayerForm{.convolution = forward3d, .channelAxis = -1})
      .costs(costByOutput)
      .versions({"2.5"});
  ops.add("CONV_3D_TRANSPOSE", Category::Layer, {"output_shape", "filter", "input", maybe("bias")}, "Conv3DOptions",
          "Spreads each voxel over a window of a larger volume, weighted by filters.")
      .computes(convolutionRule, {Float32, prepareLayer, explainLayer})
      .form(LayerForm{.convolution = transposed3d, .operands = afterShape, .channelAxis = -2})
      .costs(costByInput)
      .resizes(resizeTransposed)
      .versions({"2.6"});
});

}  // namespace

}  // namespace flatlens
