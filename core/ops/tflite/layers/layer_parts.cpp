#include "core/ops/tflite/layers/layer_parts.h"

#include <limits>

namespace flatlens::fast {
namespace {

bool reachesOutside(const WindowAxis& axis) {
  return axis.padding > 0 || axis.origin(axis.output - 1) + axis.span() > axis.input;
}

/// Padding takes memory here, so a window that lies mostly outside the image is left to the reference kernel.
bool isMostlyPadding(const WindowAxis& axis) {
  return (int64_t{axis.output} - 1) * axis.stride + axis.span() > 4 * int64_t{axis.input} + 128;
}

/// A matrix is an image that is one pixel wide.
void useRows(LayerPart& part, int32_t rows) {
  part.batches = 1;
  part.height = {.input = rows, .output = rows};
  part.width = {};
  part.outputLineStep = part.outputPixelStep;
}

LayerParts splitProduct(const MatrixProduct& product) {
  const bool sharedWeights = elementCount(product.weightBatches) == 1;
  const int64_t rows = product.rows * (sharedWeights ? product.batches() : 1);
  // Packing a pair of tiny matrices takes longer than multiplying them.
  const bool tiny = !sharedWeights && rows * product.depth * product.columns < 256;
  if (tiny || rows > std::numeric_limits<int32_t>::max()) return {};
  LayerPart part{.inputChannels = product.depth,
                 .inputPixelStep = product.depth,
                 .channels = product.columns,
                 .outputPixelStep = product.columns,
                 .weightInputStep = product.weightsTransposed ? 1 : product.columns,
                 .weightChannelStep = product.weightsTransposed ? product.depth : 1};
  useRows(part, static_cast<int32_t>(rows));
  LayerParts result{.transposedRows = product.inputTransposed ? product.rows : 0};
  for (int64_t batch = 0; batch < (sharedWeights ? 1 : product.batches()); ++batch) {
    part.firstInput = product.matrixOf(product.inputBatches, batch) * rows * product.depth;
    part.firstWeight = product.matrixOf(product.weightBatches, batch) * product.depth * product.columns;
    part.firstOutput = batch * rows * product.columns;
    result.parts.push_back(part);
  }
  return result;
}

/// The outputs `phase`, `phase + stride`, ... of a transposed convolution are a convolution of stride 1 with the
/// taps `lastTap`, `lastTap - stride`, ...
struct Phase {
  Phase(const WindowAxis& whole, int64_t phase) {
    const int64_t firstTap = (phase + whole.padding) % whole.stride;
    const int64_t taps = (whole.filter - 1 - firstTap) / whole.stride + 1;
    lastTap = firstTap + (taps - 1) * whole.stride;
    axis = {.input = whole.input,
            .filter = static_cast<int32_t>(taps),
            .padding = static_cast<int32_t>((lastTap - phase - whole.padding) / whole.stride),
            .output = static_cast<int32_t>((whole.output - 1 - phase) / whole.stride + 1)};
  }

  WindowAxis axis;
  int64_t lastTap;
};

std::vector<LayerPart> splitPhases(const LayerPart& whole) {
  if (whole.height.stride > whole.height.filter || whole.width.stride > whole.width.filter) return {};
  std::vector<LayerPart> parts;
  for (int32_t y = 0; y < std::min(whole.height.stride, whole.height.output); ++y)
    for (int32_t x = 0; x < std::min(whole.width.stride, whole.width.output); ++x) {
      const Phase row(whole.height, y);
      const Phase column(whole.width, x);
      LayerPart& part = parts.emplace_back(whole);
      part.height = row.axis;
      part.width = column.axis;
      part.firstOutput = y * whole.outputLineStep + x * whole.outputPixelStep;
      part.outputLineStep *= whole.height.stride;
      part.outputPixelStep *= whole.width.stride;
      part.firstWeight = row.lastTap * whole.weightRowStep + column.lastTap * whole.weightColumnStep;
      part.weightRowStep *= -whole.height.stride;
      part.weightColumnStep *= -whole.width.stride;
    }
  return parts;
}

LayerParts splitConvolution(const Convolution& conv, bool depthwise) {
  const int64_t lineStep = int64_t{conv.width.output} * conv.outputChannels;
  LayerPart part{.batches = conv.batches,
                 .height = conv.height,
                 .width = conv.width,
                 .depthwise = depthwise,
                 .inputChannels = depthwise ? conv.outputChannels : conv.groupInputs(),
                 .inputPixelStep = depthwise ? conv.outputChannels : conv.inputChannels,
                 .channels = depthwise ? conv.outputChannels : conv.groupOutputs(),
                 .outputPixelStep = conv.outputChannels,
                 .outputLineStep = lineStep,
                 .outputBatchStep = lineStep * conv.height.output,
                 .weightRowStep = conv.tapStep * conv.width.filter,
                 .weightColumnStep = conv.tapStep,
                 .weightInputStep = conv.inputChannelStep,
                 .weightChannelStep = conv.outputChannelStep};
  if (depthwise) return {{part}, conv.groupOutputs()};
  if (conv.transposed) return {splitPhases(part)};
  if (conv.taps() == 1 && conv.height.stride == 1 && conv.width.stride == 1 &&
      conv.outputPixels() <= std::numeric_limits<int32_t>::max())
    useRows(part, static_cast<int32_t>(conv.outputPixels()));
  LayerParts result;
  for (int32_t group = 0; group < conv.groups; ++group) {
    part.firstInput = group * part.inputChannels;
    part.firstOutput = part.firstChannel = group * part.channels;
    part.firstWeight = part.firstChannel * part.weightChannelStep;
    result.parts.push_back(part);
  }
  return result;
}

}  // namespace

bool LayerPart::readsPadding() const { return reachesOutside(height) || reachesOutside(width); }

LayerParts splitLayer(const OpContext& context) {
  const LayerForm& form = layerForm(context);
  if (form.product) return splitProduct(form.product(context));
  LayerParts result = splitConvolution(form.convolution(context), form.depthwise);
  for (const LayerPart& part : result.parts)
    if (isMostlyPadding(part.height) || isMostlyPadding(part.width)) return {};
  return result;
}

}  // namespace flatlens::fast
