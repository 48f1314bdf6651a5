#include "core/tools/quantize/stored_weights.h"

#include "core/analysis/tensor_statistics.h"
#include "core/kernels/fused_activation.h"
#include "core/ops/declared_op.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/ops/tflite/recurrent/layout.h"

namespace flatlens {
namespace {

/// With one scale, or one for each row.
std::pair<Array, Quantization> symmetricWeights(const Array& reals, int bits, bool byRow) {
  Quantization quantization;
  const int64_t rows = byRow ? reals.shape().front() : 1, length = reals.size() / rows;
  for (int64_t row = 0; row < rows; ++row)
    quantization.scales.push_back(
        std::max(leastErrorScale(reals.values<float>().subspan(row * length, length), bits), 1e-11F));
  quantization.zeroPoints.resize(rows);
  return {Quantizer(quantization, {bits == 4 ? ElementType::Int4 : ElementType::Int8, reals.shape()},
                    Quantizer::Of::Constants)(reals),
          quantization};
}

Array asHalves(const Array& reals) {
  Array halves = Array::uninitialized({ElementType::Float16, reals.shape()});
  std::ranges::transform(reals.values<float>(), halves.writable<Half>().begin(), [](float real) { return Half(real); });
  return halves;
}

void storeBlocks(GraphWriter& writer, const std::vector<int>& reads, OperatorId op, int blockSize) {
  const Array reals = writer.value(writer.graph.operators[op].inputs[1]);
  const Array blocks = reals.reshaped({toDimension(reals.size() / blockSize), blockSize});
  Quantization byBlock = symmetricWeights(blocks, 4, true).second;
  // XNNPACK cuts the scales to bfloat16, and takes no subnormal float16.
  for (float& scale : byBlock.scales) scale = static_cast<float>(BFloat16(std::max(scale, 0x1p-14F)));
  const Array stored = Quantizer(byBlock, {ElementType::Int4, blocks.shape()}, Quantizer::Of::Constants)(blocks);
  const TensorId scales =
      writer.constant(asHalves(Array::of({reals.shape()[0], reals.shape()[1] / blockSize}, byBlock.scales)));
  const Record details = Record("BlockwiseQuantization")
                             .setInteger("scales", scales.value)
                             .setInteger("zero_points", -1)
                             .setInteger("block_size", blockSize);
  storeInput(writer, reads, op, 1, stored.reshaped(reals.shape()),
             {.rest = Record(writer.model.format == Format::Circle ? "circle.QuantizationParameters"
                                                                   : "tflite.QuantizationParameters")
                          .setTable("details", details)});
}

}  // namespace

void storeInput(GraphWriter& writer, const std::vector<int>& reads, OperatorId op, size_t input, const Array& value,
                const Quantization& quantization) {
  std::vector<TensorId>& inputs = writer.graph.operators.edit(op).inputs;
  inputs.resize(std::max(inputs.size(), input + 1));
  const TensorId former = inputs[input];
  if (former && former.value < std::ssize(reads) && reads[former.value] == 1)
    return writer.setConstant(former, value, quantization);
  inputs[input] = former ? writer.like(former, typeName(value.type())) : writer.graph.tensors.add({});
  writer.setConstant(inputs[input], value, quantization);
}

std::pair<Array, Quantization> quantizedBias(const Array& reals, float inputScale, const Quantization& weights,
                                             ElementType type) {
  Quantization quantization{weights.scales, weights.zeroPoints};
  std::ranges::fill(quantization.zeroPoints, 0);
  for (float& scale : quantization.scales) scale *= inputScale;
  return {Quantizer(quantization, {type, reals.shape()}, Quantizer::Of::Constants)(reals), quantization};
}

void storeWeightsAlone(GraphWriter& writer, const std::vector<int>& reads, OperatorId id, const OperatorRecipe& recipe,
                       const Calibration& calibration) {
  const OperatorRef ref{writer.id, id};
  const Operator op = writer.graph.operators[id];
  const bool isLayer = isWeightedLayer(*calibration.model, ref);
  if (recipe.blockSize > 0) {
    storeBlocks(writer, reads, id, recipe.blockSize);
  } else if (isLayer && recipe.weights.bits <= 8) {
    const RoundedWeights& weights = calibration.weightsOf(ref, recipe.weights);
    storeInput(writer, reads, id, 1, weights.stored, weights.quantization);
    if (calibration.layerInputs.contains(ref))
      storeInput(writer, reads, id, opSpec(op).formAs<LayerForm>()->operands.bias,
                 Array::of({toDimension(weights.bias.size())}, weights.bias));
  }
  for (size_t i = 0; i < op.inputs.size() && (!isLayer || recipe.weights.bits == 16); ++i) {
    if (!writer.isConstant(op.inputs[i]) || writer[op.inputs[i]].type != ElementType::Float32 ||
        writer[op.inputs[i]].shape.size() < 2)
      continue;
    const Array reals = writer.value(op.inputs[i]);
    const TensorStatistics statistics = tensorStatistics(reals);
    if (statistics.finite() < reals.size() || std::max(-statistics.min, statistics.max) > 65504) continue;
    if (recipe.weights.bits == 16) {
      writer.graph.operators.edit(id).inputs[i] = writer.converted(
          writer.constant(asHalves(reals), {}, writer[op.inputs[i]].name), writer.like(op.inputs[i], "widened"));
      continue;
    }
    const auto [stored, quantization] = symmetricWeights(
        reals, recipe.weights.bits, recipe.weights.perChannel && opSpec(op).category == Category::Lookup);
    // Only layers and tables take integer weights as they are.
    if (opSpec(op).has(Trait::KeepsScale) || opSpec(op).category == Category::Math)
      writer.graph.operators.edit(id).inputs[i] = writer.converted(
          writer.constant(stored, quantization, writer[op.inputs[i]].name), writer.like(op.inputs[i], "widened"));
    else
      storeInput(writer, reads, id, i, stored, quantization);
  }
  Record& options = writer.graph.operators.edit(id).options;
  if (recipe.weights.bits <= 8 && options && options.type()->find("asymmetric_quantize_inputs"))
    options.setInteger("asymmetric_quantize_inputs", 1);
}

bool isPlainLstm(const Model& model, OperatorRef ref) {
  const DeclaredOp op(model, ref);
  const auto* form = opSpec(op.op).formAs<RecurrentForm>();
  if (!form || !form->isLstm || form->walk != RecurrentForm::Walk::Forward || op.op.inputs.size() != 24) return false;
  const RecurrentPass pass;
  const auto isPlain = [&](Gate gate) {
    return op.isConstant(pass.inputWeights(gate)) && op.isConstant(pass.recurrentWeights(gate)) &&
           op.isConstant(pass.bias(gate));
  };
  return std::ranges::all_of(allGates, isPlain) && !op.hasInput(pass.peephole(ForgetGate)) &&
         !op.hasInput(pass.projection()) && !op.hasInput(21) &&
         op.option("fused_activation_function") == static_cast<int>(Activation::Tanh);
}

void storeIntegerLstm(GraphWriter& writer, const std::vector<int>& reads, OperatorId id,
                      const Calibration& calibration) {
  const RecurrentPass pass{.state = 18};
  const Operator op = writer.graph.operators[id];
  for (const Gate gate : allGates) {
    const auto [recurrent, recurrentScale] =
        symmetricWeights(writer.value(op.inputs[pass.recurrentWeights(gate)]), 8, false);
    const auto [weights, scale] = symmetricWeights(writer.value(op.inputs[pass.inputWeights(gate)]), 8, false);
    const auto [bias, biasScale] = quantizedBias(writer.value(op.inputs[pass.bias(gate)]),
                                                 writer[op.inputs[0]].quantization.scale(), scale, ElementType::Int32);
    storeInput(writer, reads, id, pass.recurrentWeights(gate), recurrent, recurrentScale);
    storeInput(writer, reads, id, pass.inputWeights(gate), weights, scale);
    storeInput(writer, reads, id, pass.bias(gate), bias, biasScale);
  }
  const Quantization output = writer[op.outputs[0]].quantization;
  // The cell needs a power of two for its scale, and the kernels' tanh one from 2^-15 to 2^-9.
  const float cell = calibration.rangeOf({writer.id, op.inputs[pass.cellState()]}, 16).magnitude();
  const Quantization ofCell{{std::exp2(std::clamp(std::ceil(std::log2(std::max(cell, 1.0F))), 2.0F, 6.0F) - 15)}, {0}};
  for (const auto& [state, type, quantization] :
       {std::tuple(pass.state, ElementType::Int8, output), {pass.cellState(), ElementType::Int16, ofCell}}) {
    Tensor& tensor = writer.graph.tensors.edit(op.inputs[state]);
    clearData(tensor);
    tensor.type = type;
    tensor.quantization = quantization;
  }
  // Of five intermediates, only the last has a scale without layer normalization: that of the hidden state.
  std::vector<TensorId> intermediates;
  while (intermediates.size() < 4) intermediates.push_back(writer.graph.tensors.add({.shape = {0}}));
  intermediates.push_back(writer.graph.tensors.add({.type = ElementType::Int8, .shape = {0}, .quantization = output}));
  writer.graph.operators.edit(id).intermediates = intermediates;
}

}  // namespace flatlens
