// Layers with their weights in forms that more runtimes take.

#include "core/ops/declared_op.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/rewrite/array_parts.h"
#include "core/targets/objections.h"
#include "core/tools/adapt/rewrites.h"

namespace flatlens {
namespace {

using enum ElementType;

/// Its stored values as INT8, under the scale 1.
TensorId unscaledWeights(GraphWriter& writer, TensorId weights) {
  const Array stored = writer.value(weights);
  return writer.constant(Array({Int8, stored.shape()}, stored.bytes()), {{1}, {0}}, writer[weights].name);
}

bool hasRowScales(const GraphWriter& writer, TensorId weights) {
  const Quantization& quantization = writer[weights].quantization;
  return writer.isConstant(weights) && writer[weights].type == Int8 && quantization.isPerChannel() &&
         quantization.axis == 0 && !hasZeroPoint(writer[weights]) && !writer[weights].sparsity;
}

bool scaleAfterProduct(GraphWriter& writer, const Operator& op) {
  Operator product = op;
  const std::vector<float> scales = writer[op.inputs[1]].quantization.scales;
  product.code = makeOperatorCode(op.type());
  product.inputs = {op.inputs[0], unscaledWeights(writer, op.inputs[1]), TensorId()};
  product.outputs = {writer.like(op.outputs[0], "unscaled")};
  if (!product.options) product.options = Record(opSpec(op).options);
  product.options.setInteger("fused_activation_function", 0);
  writer.append(product);
  const OptionList activation{{"fused_activation_function", op.options.integer("fused_activation_function")}};
  const bool hasBias = op.inputs.size() > 2 && op.inputs[2];
  const TensorId scaled =
      writer.add("MUL", {product.outputs[0], writer.constant(Array::of({toDimension(std::ssize(scales))}, scales))},
                 hasBias ? OptionList() : activation);
  writer.deliver(hasBias ? writer.add("ADD", {scaled, op.inputs[2]}, activation) : scaled, op.outputs[0]);
  return true;
}

bool scaleAfterLookup(GraphWriter& writer, const Operator& op) {
  const std::vector<float> scales = writer[op.inputs[1]].quantization.scales;
  Shape column(writer[op.inputs[1]].shape.size(), 1);
  column[0] = toDimension(std::ssize(scales));
  const TensorId rows = writer.addWith(op.type(), {op.inputs[0], unscaledWeights(writer, op.inputs[1])}, {},
                                       writer.like(op.outputs[0], "unscaled"));
  const TensorId factors = writer.addWith(op.type(), {op.inputs[0], writer.constant(Array::of(column, scales))}, {});
  return static_cast<bool>(writer.add("MUL", {rows, factors}, {}, op.outputs[0]));
}

/// A product with one constant matrix is a FULLY_CONNECTED, which has more forms.
bool productAsLayer(GraphWriter& writer, const Operator& op) {
  const Tensor matrix = writer[op.inputs[1]];
  if (matrix.shape.size() != 2 || op.options.flag("adj_x") || writer[op.inputs[0]].type != writer[op.outputs[0]].type ||
      matrix.type == Int16 || hasZeroPoint(matrix))
    return false;
  Quantization quantization = matrix.quantization;
  if (quantization.isPerChannel() && quantization.axis != (op.options.flag("adj_y") ? 0 : 1)) return false;
  quantization.axis = 0;
  const Array weights =
      op.options.flag("adj_y") ? writer.value(op.inputs[1]) : transposedArray(writer.value(op.inputs[1]), {1, 0});
  return static_cast<bool>(
      writer.add("FULLY_CONNECTED", {op.inputs[0], writer.constant(weights, quantization, matrix.name), TensorId()},
                 {{"keep_num_dims", writer[op.inputs[0]].shape.size() > 2},
                  {"asymmetric_quantize_inputs", op.options.integer("asymmetric_quantize_inputs")}},
                 op.outputs[0]));
}

Quantization biasQuantization(float inputScale, const std::vector<float>& weightScales) {
  Quantization quantization{weightScales, std::vector<int64_t>(weightScales.size())};
  for (float& scale : quantization.scales) scale *= inputScale;
  return quantization;
}

bool keepChanged(GraphWriter& writer, OperatorId id, Operator op) {
  op.code = makeOperatorCode(op.type());
  writer.graph.operators.edit(id) = std::move(op);
  writer.keep(id);
  return true;
}

bool addZeroBias(GraphWriter& writer, OperatorId id, Operator op, const LayerForm& form) {
  const Tensor &input = writer[op.inputs[0]], &weights = writer[op.inputs[1]];
  const ElementType type = isFloat(input.type) ? input.type : input.type == Int16 ? Int64 : Int32;
  op.inputs.resize(3);
  op.inputs[2] = writer.constant(
      Array::zeros({type, {weights.shape.at(form.depthwise ? 3 : 0)}}),
      isFloat(type) ? Quantization() : biasQuantization(input.quantization.scale(), weights.quantization.scales));
  return keepChanged(writer, id, std::move(op));
}

}  // namespace

bool expandLayer(GraphWriter& writer, OperatorId id, const Operator& op) {
  const OpSpec& spec = opSpec(op);
  const auto* form = spec.formAs<LayerForm>();
  const bool looksUp = op.type() == "EMBEDDING_LOOKUP";
  const size_t index = spec.has(Trait::Dequantizes) ? 0 : 1;
  if ((!form && !looksUp && index == 1) || !writer.isConstant(op.inputs[index])) return false;
  const DeclaredOp declared(writer.model, writer.graph, op);
  if (const Tensor& weights = declared.input(index);
      (Int4 | Int2).contains(weights.type) && weights.quantization.isAffine() && !weights.quantization.details()) {
    Operator widened = op;
    widened.inputs[index] = writer.constant(Array({Int8, weights.shape}, writer.value(op.inputs[index]).bytes()),
                                            weights.quantization, weights.name);
    return keepChanged(writer, id, std::move(widened));
  }
  const bool isHybridByRows = index == 1 && declared.output().type == Float32 && hasRowScales(writer, op.inputs[1]);
  if (!form) return isHybridByRows && scaleAfterLookup(writer, op);
  if (form->product)
    return form->activates ? isHybridByRows && scaleAfterProduct(writer, op)
                           : !declared.input(1).sparsity && productAsLayer(writer, op);
  return form->operands.input == 0 && declared.rank(1) == 4 && !declared.hasInput(2) &&
         addZeroBias(writer, id, op, *form);
}

void rescaleLayer(GraphWriter& writer, Operator& layer, const std::vector<float>& scales) {
  const LayerForm& form = *opSpec(layer).formAs<LayerForm>();
  const auto requantize = [&](TensorId& constant, ElementType type, const Quantization& quantization) {
    const Array stored = writer.value(constant);
    // In double, since a bias has more digits than a float.
    const Quantization former = writer[constant].quantization;
    const int64_t run = former.channelRun(stored.shape());
    std::vector<double> reals(stored.size());
    for (int64_t i = 0; i < stored.size(); ++i)
      reals[i] = former.real(stored.number(i), i / run % former.scales.size());
    constant = writer.constant(
        Quantizer(quantization, {type, stored.shape()}, Quantizer::Of::Constants)(Array::of(stored.shape(), reals)),
        quantization, writer[constant].name);
  };
  const Quantization input = writer[layer.inputs[form.operands.input]].quantization;
  const Quantization former = biasQuantization(input.scale(), writer[layer.inputs[1]].quantization.scales);
  const int axis = form.channelAxis < 0 ? static_cast<int>(writer[layer.inputs[1]].shape.size()) - 1 : form.channelAxis;
  requantize(layer.inputs[1], Int8, {scales, std::vector<int64_t>(scales.size()), scales.size() > 1 ? axis : 0});
  if (!input.isAffine() || !DeclaredOp(writer.model, writer.graph, layer).hasInput(form.operands.bias)) return;
  // Kernels go by the product of the scales, whatever the bias declares.
  TensorId& bias = layer.inputs[form.operands.bias];
  bias = writer.constant(writer.value(bias), former, writer[bias].name);
  requantize(bias, writer[bias].type, biasQuantization(input.scale(), scales));
}

bool useOneScale(GraphWriter& writer, OperatorId id, const Operator& op) {
  const auto* form = opSpec(op).formAs<LayerForm>();
  const DeclaredOp declared(writer.model, writer.graph, op);
  if (!form || !writer.isConstant(op.inputs[1]) || !declared.input(1).quantization.isPerChannel() ||
      (form->depthwise && isFloat(declared.output().type)) ||
      (declared.hasInput(form->operands.bias) && !declared.isConstant(form->operands.bias)))
    return false;
  const Array reals = writer.reals(op.inputs[1]);
  const float largest =
      std::abs(std::ranges::max(reals.values<float>(), {}, [](float value) { return std::abs(value); }));
  Operator rescaled = op;
  rescaleLayer(writer, rescaled, {largest > 0 ? largest / 127 : 1});
  return keepChanged(writer, id, std::move(rescaled));
}

}  // namespace flatlens
