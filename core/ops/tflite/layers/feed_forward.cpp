#include "core/ops/tflite/layers/feed_forward.h"

#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/tflite/layers/product_in_lanes.h"

namespace flatlens::fast {
namespace {

std::optional<ProductInLanes> productInLanes(const KernelSetup& setup, const simd::Routines& routines) {
  for (const Operand& operand : setup.operands())
    if (operand.type && operand.type->element != ElementType::Float32) return {};
  const MatrixProduct product = layerForm(setup).product(setup);
  const LayerArithmetic math = layerArithmetic(setup);
  if (math.activation > Activation::Relu6 || !ProductInLanes::repays(product, routines)) return {};
  return ProductInLanes{&routines, product, math.realClamp};
}

const float* biasAmong(std::span<const ArrayPtr> inputs) {
  return inputs.size() > 2 && inputs[2] ? inputs[2]->values<float>().data() : nullptr;
}

}  // namespace

EvaluateChain prepareFeedForward(std::span<const KernelSetup> chain, const simd::Routines& routines) {
  const auto first = productInLanes(chain[0], routines), second = productInLanes(chain[2], routines);
  if (!first || !second || first->product.columns != second->product.depth) return {};
  return [first = *first, second = *second, gelu = geluOfFloats(chain[1], routines), firstCount = chain[0].inputCount(),
          secondCount = chain[2].inputCount()](std::span<const ArrayPtr> inputs, ThreadPool& threads) {
    const auto firstInputs = inputs.first(firstCount), secondInputs = inputs.last(secondCount);
    const int64_t rows = first.product.rows, width = panelWidth(*first.routines);
    // A band for each thread at a time.
    const int64_t roundRows = std::min<int64_t>(threads.threadCount(), divideUp(rows, width)) * width;
    Bytes hidden = Bytes::allocate(4 * roundRows * first.product.columns);
    Array output = Array::uninitialized({ElementType::Float32, second.product.outputShape});
    ProductInLanes widen = first, narrow = second;
    for (int64_t row = 0; row < rows; row += roundRows) {
      widen.product.rows = narrow.product.rows = std::min(roundRows, rows - row);
      widen({.input = inputs[0]->bytes().data() + 4 * row * first.product.depth,
             .weights = firstInputs[1]->bytes().data(),
             .bias = biasAmong(firstInputs),
             .output = hidden.writable(),
             .outputInLanes = true,
             .activation = &gelu},
            threads);
      narrow({.input = hidden.data(),
              .weights = secondInputs[1]->bytes().data(),
              .bias = biasAmong(secondInputs),
              .output = output.writableBytes() + 4 * row * second.product.columns,
              .inputInLanes = true},
             threads);
    }
    return share(std::move(output));
  };
}

}  // namespace flatlens::fast
