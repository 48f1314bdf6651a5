#include "core/ops/layer_geometry.h"

#include "core/ops/expectations.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

void requireChannels(int32_t input, int32_t filter) {
  require(input == filter, "its input has {} channels but its filter takes {}", input, filter);
}

/// The window along the axis that the options call `letter`.
WindowAxis optionAxis(const OpContext& c, char letter, int32_t size, int32_t filter) {
  const Record& options = c.options();
  const int64_t dilation =
      c.op().type() == "TRANSPOSE_CONV" ? 1 : options.integer(fmt::format("dilation_{}_factor", letter));
  return slideWindow(size, filter, options.integer(fmt::format("stride_{}", letter)), dilation,
                     hasSamePadding(options));
}

/// A transposed convolution pads as the convolution from its output to its input would.
WindowAxis transposedAxis(const OpContext& c, char letter, int32_t input, int32_t filter, int32_t output) {
  WindowAxis axis = optionAxis(c, letter, output, filter);
  if (c.op().type() == "CONV_3D_TRANSPOSE")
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

Convolution forward2d(const OpContext& c, bool depthwise) {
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

Convolution transposed2d(const OpContext& c, bool mediaPipe) {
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

MatrixProduct fullyConnectedProduct(const OpContext& c) {
  const Shape& input = c.shape(0);
  const Shape& weights = c.shapeOfRank(1, 2);
  const int64_t count = elementCount(input);
  const bool keepRank = c.options().flag("keep_num_dims");
  const bool lastAxisFits = !input.empty() && input.back() == weights[1];
  if (keepRank || weights[1] == 0 ? !lastAxisFits : count % weights[1] != 0)
    fail("its input {} does not fit weights that take rows of {}", shapeText(input), weights[1]);
  MatrixProduct product{.depth = weights[1], .columns = weights[0], .weightsTransposed = true};
  product.rows = lastAxisFits ? elementCount(std::span(input).first(input.size() - 1)) : count / weights[1];
  product.outputShape = keepRank ? input : Shape{toDimension(product.rows), 0};
  product.outputShape.back() = weights[0];
  return product;
}

MatrixProduct batchProduct(const OpContext& c) {
  const Shape& x = expectRankFrom(c, 0, 2);
  const Shape& y = expectRankFrom(c, 1, 2);
  MatrixProduct product{.inputTransposed = c.options().flag("adj_x"), .weightsTransposed = c.options().flag("adj_y")};
  product.rows = x.end()[product.inputTransposed ? -1 : -2];
  product.depth = x.end()[product.inputTransposed ? -2 : -1];
  product.columns = y.end()[product.weightsTransposed ? -2 : -1];
  if (product.depth != y.end()[product.weightsTransposed ? -1 : -2])
    fail("the matrices {} and {} cannot be multiplied", shapeText(x), shapeText(y));
  const auto leadingAxes = [rank = std::max(x.size(), y.size())](const Shape& shape) {
    Shape axes(rank - shape.size(), 1);
    axes.insert(axes.end(), shape.begin(), shape.end() - 2);
    return axes;
  };
  product.inputBatches = leadingAxes(x);
  product.weightBatches = leadingAxes(y);
  product.outputShape = broadcastShapes(product.inputBatches, product.weightBatches);
  product.outputShape.insert(product.outputShape.end(), {toDimension(product.rows), product.columns});
  return product;
}

}  // namespace

LayerOperands layerOperands(std::string_view type) {
  return type == "TRANSPOSE_CONV" || type == "CONV_3D_TRANSPOSE" ? LayerOperands{2, 1, 3} : LayerOperands{};
}

Convolution convolutionOf(const OpContext& context) {
  const std::string& type = context.op().type();
  if (type == "CONV_2D" || type == "DEPTHWISE_CONV_2D") return forward2d(context, type != "CONV_2D");
  if (type == "CONV_3D") return forward3d(context);
  if (type == "CONV_3D_TRANSPOSE") return transposed3d(context);
  return transposed2d(context, type != "TRANSPOSE_CONV");
}

int64_t MatrixProduct::matrixOf(const Shape& operandBatches, int64_t batch) const {
  int64_t matrix = 0;
  int64_t step = 1;
  for (size_t axis = operandBatches.size(); axis-- > 0;) {
    if (operandBatches[axis] > 1) matrix += batch % outputShape[axis] * step;
    batch /= outputShape[axis];
    step *= operandBatches[axis];
  }
  return matrix;
}

MatrixProduct matrixProductOf(const OpContext& context) {
  return context.op().type() == "FULLY_CONNECTED" ? fullyConnectedProduct(context) : batchProduct(context);
}

}  // namespace flatlens
