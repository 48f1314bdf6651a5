#include "core/ops/tflite/layers/layer_terms.h"

namespace flatlens {
namespace {

/// Calls `visit(inputPosition, tap)` for the inputs that reach an output position, from the lowest input up.
template <typename Visit>
void forEachTap(const WindowAxis& axis, bool transposed, int64_t output, Visit&& visit) {
  for (int64_t i = 0; i < axis.filter; ++i) {
    const int64_t tap = transposed ? axis.filter - 1 - i : i;
    int64_t input = axis.origin(output) + tap * axis.dilation;
    if (transposed) {
      const int64_t scaled = output + axis.padding - tap * axis.dilation;
      input = scaled % axis.stride == 0 ? scaled / axis.stride : -1;
    }
    if (input >= 0 && input < axis.input) visit(input, tap);
  }
}

void locateInImage(const Convolution& conv, bool isPixelARow, int64_t position, LayerTerms::Position& found) {
  const int64_t outX = position % conv.width.output;
  const int64_t outY = position / conv.width.output % conv.height.output;
  const int64_t plane = position / conv.width.output / conv.height.output;
  const int64_t batch = plane / conv.depth.output;
  found.inputRow = isPixelARow ? position : batch;
  found.taps.clear();
  if (conv.inputChannels == 0) return;
  forEachTap(conv.depth, conv.transposed, plane % conv.depth.output, [&](int64_t z, int64_t tapZ) {
    forEachTap(conv.height, conv.transposed, outY, [&](int64_t y, int64_t tapY) {
      forEachTap(conv.width, conv.transposed, outX, [&](int64_t x, int64_t tapX) {
        const int64_t pixel = ((batch * conv.depth.input + z) * conv.height.input + y) * conv.width.input + x;
        const int64_t tap = (tapZ * conv.height.filter + tapY) * conv.width.filter + tapX;
        found.taps.push_back({pixel * conv.inputChannels, tap * conv.tapStep});
      });
    });
  });
}

void locateInMatrices(const MatrixProduct& product, int64_t position, LayerTerms::Position& found) {
  const int64_t row = position % product.rows;
  const int64_t inputMatrix = product.matrixOf(product.inputBatches, position / product.rows);
  const int64_t weightMatrix = product.matrixOf(product.weightBatches, position / product.rows);
  found.inputRow = inputMatrix * product.rows + row;
  found.taps.assign(1,
                    {inputMatrix * product.rows * product.depth + (product.inputTransposed ? row : row * product.depth),
                     weightMatrix * product.depth * product.columns});
}

}  // namespace

LayerTerms layerTerms(const KernelSetup& setup) {
  const LayerForm& form = layerForm(setup);
  if (form.product) {
    const MatrixProduct product = form.product(setup);
    return {.depth = product.depth,
            .inputStep = product.inputTransposed ? product.rows : 1,
            .weightStep = product.weightsTransposed ? 1 : product.columns,
            .weightChannelStep = product.weightsTransposed ? product.depth : 1,
            .groupChannels = product.columns,
            .inputRows = elementCount(product.inputBatches) * product.rows,
            .locate = std::bind_front(locateInMatrices, product)};
  }
  const Convolution conv = form.convolution(setup);
  // The kernels that round so take a pointwise convolution for a matrix product.
  const auto isPointwise = [](const auto& axis) { return axis.filter == 1 && axis.stride == 1; };
  const bool isPixelARow = setup.variant().rowRule == RowRule::TiesToEven && !conv.transposed && conv.groups == 1 &&
                           isPointwise(conv.height) && isPointwise(conv.width) &&
                           conv.inputChannels + conv.outputChannels > 2;
  return {.depth = conv.groupInputs(),
          .weightStep = conv.inputChannelStep,
          .weightChannelStep = conv.outputChannelStep,
          .groupChannels = conv.groupOutputs(),
          .inputRows = isPixelARow ? int64_t{conv.batches} * conv.height.input * conv.width.input : conv.batches,
          .locate = std::bind_front(locateInImage, conv, isPixelARow)};
}

}  // namespace flatlens
