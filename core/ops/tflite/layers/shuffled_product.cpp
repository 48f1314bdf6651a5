// The format SHUFFLED4x16INT8 stores a matrix in tiles of 4 rows by 16 columns, with the top bit of each byte flipped.
// LiteRT takes the zero points of the input and the weights to be 128, whatever the file says.

#include "core/ops/tflite/layers/shuffled_product.h"

#include "core/kernels/explanation.h"
#include "core/ops/affine.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/layers/layer_arithmetic.h"

namespace flatlens {
namespace {

constexpr int64_t shuffledRows = 4;
constexpr int64_t shuffledColumns = 16;
constexpr uint8_t shuffledZero = 128;

int64_t shuffledPlace(int64_t row, int64_t column, int64_t depth) {
  const int64_t tile = row / shuffledRows * (depth / shuffledColumns) + column / shuffledColumns;
  return (tile * shuffledRows + row % shuffledRows) * shuffledColumns + column % shuffledColumns;
}

void multiplyShuffled(KernelCall& call, Multiplier multiplier, Clamp<int32_t> clamp) {
  const MatrixProduct product = layerForm(call).product(call);
  const int64_t depth = product.depth;
  const std::span<const uint8_t> input = call.input<uint8_t>(0);
  const std::span<const uint8_t> weights = call.input<uint8_t>(1);
  const std::span<const int32_t> bias = call.input<int32_t>(2);
  const std::span<int16_t> output = call.output<int16_t>(0);
  const std::span<uint8_t> workspace = call.output<uint8_t>(1);
  std::ranges::fill(workspace, 0);
  for (int64_t row = 0; row < product.rows; ++row) {
    const std::span<const uint8_t> x = input.subspan(row * depth, depth);
    // Four rows are left in the weights' format, and a single one in its own order.
    for (int64_t i = 0; i < depth; ++i)
      workspace[product.rows == 1 ? i : shuffledPlace(row, i, depth)] = x[i] ^ shuffledZero;
    for (int64_t unit = 0; unit < product.columns; ++unit) {
      int32_t sum = bias[unit];
      for (int64_t i = 0; i < depth; ++i)
        sum += (x[i] - shuffledZero) * static_cast<int8_t>(weights[shuffledPlace(unit, i, depth)]);
      output[row * product.columns + unit] = static_cast<int16_t>(clamp(multiplyQuantized(sum, multiplier)));
    }
  }
}

}  // namespace

Evaluate prepareShuffledProduct(const KernelSetup& setup) {
  using enum ElementType;
  const std::string format(setup.options().enumName("weights_format"));
  require(format == "SHUFFLED4x16INT8", "flatlens does not implement its weights_format {}", format);
  require(setup.type(0) == UInt8 && setup.type(1) == UInt8 && setup.outputType() == Int16,
          "with shuffled weights, it takes UINT8 and gives INT16");
  require(setup.hasInput(2), "with shuffled weights, it needs a bias");
  require(!setup.quantization(1).isPerChannel(), "its shuffled weights must have one scale");
  require(Affine::ofOutput(setup).zeroPoint == 0, "with shuffled weights, its output must have the zero point 0");
  const MatrixProduct product = layerForm(setup).product(setup);
  require(product.columns > 0 && product.columns % shuffledRows == 0 && product.depth % shuffledColumns == 0,
          "its shuffled weights {} are not whole tiles of 4 by 16", shapeText(setup.shape(1)));
  require(product.rows == 1 || product.rows == shuffledRows,
          "with shuffled weights, it takes 1 or 4 rows but its input has {}", product.rows);
  require(setup.outputCount() == 2 && setup.outputType(1) == UInt8 &&
              elementCount(setup.outputShape(1)) >= elementCount(setup.shape(0)),
          "with shuffled weights, it needs a UINT8 workspace as large as its input for its second output");
  const LayerArithmetic arithmetic = layerArithmetic(setup);
  return [multiplier = arithmetic.multipliers.at(0), clamp = arithmetic.storedClamp](KernelCall& call) {
    multiplyShuffled(call, multiplier, clamp);
  };
}

/// As the same layer with plain weights.
Explanation explainShuffledProduct(const KernelSetup& setup, int64_t element) {
  prepareShuffledProduct(setup);
  const std::span<const uint8_t> shuffled = setup.input<uint8_t>(1);
  const int64_t depth = setup.shape(1)[1];
  Array weights = Array::zeros(setup.arrayType(1));
  const std::span<uint8_t> plain = weights.writable<uint8_t>();
  for (int64_t i = 0; i < std::ssize(plain); ++i)
    plain[i] = shuffled[shuffledPlace(i / depth, i % depth, depth)] ^ shuffledZero;

  std::vector<Operand> operands(setup.operands().begin(), setup.operands().end());
  std::array tensors{setup.declaredInput(0), setup.declaredInput(1)};
  for (const int input : {0, 1}) {
    tensors[input].quantization.zeroPoints = {shuffledZero};
    operands[input].tensor = &tensors[input];
  }
  operands[1].value = &weights;
  const OutputTypes outputs{setup.outputArrayType(0), setup.outputArrayType(1)};
  return explainLayer({OpContext(setup.model(), setup.ref(), setup.spec(), operands), outputs, setup.variant()},
                      element);
}

}  // namespace flatlens
