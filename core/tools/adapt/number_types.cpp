// Computing in another type of number.

#include "core/ops/declared_op.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/rewrite/float_twin.h"
#include "core/tools/adapt/rewrites.h"

namespace flatlens {
namespace {

bool isUnsignedActivation(const Tensor& tensor) {
  return tensor.type == ElementType::UInt8 && isQuantizedActivation(tensor);
}

void shiftToSigned(Tensor& tensor) {
  tensor.type = ElementType::Int8;
  tensor.quantization = {tensor.quantization.scales, {tensor.quantization.zeroPoint() - 128}};
}

/// Each UINT8 tensor may get an INT8 twin. The original is computed only where something still reads it.
class SignedWriter {
 public:
  explicit SignedWriter(GraphWriter& writer) : writer_(writer) {}

  int write() {
    int count = 0;
    for (const OperatorId id : writer_.graph.order) {
      if (Operator op = writer_.graph.operators[id]; canBeSigned(op)) {
        convert(op);
        writer_.graph.operators.edit(id) = std::move(op);
        ++count;
      } else {
        std::ranges::for_each(op.inputs, std::bind_front(&SignedWriter::computeOriginal, this));
      }
      writer_.keep(id);
    }
    std::ranges::for_each(writer_.graph.outputs, std::bind_front(&SignedWriter::computeOriginal, this));
    // Twins take over the names of the originals that are gone.
    for (const TensorId original : missing_) writer_.graph.tensors.edit(twins_[original]).name = writer_[original].name;
    writer_.finish();
    return count;
  }

 private:
  bool canBeSigned(const Operator& op) const {
    const OpSpec& spec = opSpec(op);
    const DeclaredOp declared(writer_.model, writer_.graph, op);
    if (spec.has(Trait::Quantizes) || spec.has(Trait::Dequantizes))
      return missing_.contains(op.inputs[0]) ||
             (isUnsignedActivation(declared.output()) && !contains(writer_.graph.outputs, op.outputs[0]) &&
              isFloat(declared.input(0).type));
    const auto isPlainBytes = [&](TensorId tensor) {
      return tensor && writer_[tensor].type == ElementType::UInt8 &&
             (!isQuantizedActivation(writer_[tensor]) || writer_[tensor].isVariable);
    };
    if (const auto* form = spec.formAs<LayerForm>();
        form && (!declared.isConstant(1) || declared.output().type != ElementType::UInt8 ||
                 declared.option("weights_format") != 0 ||
                 (declared.hasInput(form->operands.bias) && !declared.isConstant(form->operands.bias))))
      return false;
    return isUnsignedActivation(declared.input(spec.dataInput)) && op.code->custom.empty() && spec.kernel.prepare &&
           spec.kernel.types.contains(ElementType::Int8) && !spec.hasEffects && spec.category != Category::Recurrent &&
           spec.category != Category::Quantization && std::ranges::none_of(op.inputs, isPlainBytes) &&
           std::ranges::none_of(op.outputs, isPlainBytes);
  }

  void convert(Operator& op) {
    op.code = makeOperatorCode(op.type());
    if (const auto* form = opSpec(op).formAs<LayerForm>())
      rescaleLayer(writer_, op, symmetricScales(op.inputs[1], form->channelAxis));
    for (TensorId& output : op.outputs) {
      if (!isUnsignedActivation(writer_[output])) continue;
      missing_.insert(output);
      output = addTwin(output);
    }
    for (TensorId& input : op.inputs) {
      if (!input || !isUnsignedActivation(writer_[input])) continue;
      input = twinOf(input);
      // Only the unsigned join rescales.
      const Quantization &own = writer_[input].quantization, joined = writer_[op.outputs[0]].quantization;
      if (!opSpec(op).has(Trait::Joins) || (own.scales == joined.scales && own.zeroPoints == joined.zeroPoints))
        continue;
      const TensorId rescaled = writer_.like(input, "rescaled");
      writer_.graph.tensors.edit(rescaled).quantization = joined;
      input = writer_.converted(input, rescaled);
    }
  }

  /// A channel that fits around zero keeps its steps, and so its exact values.
  std::vector<float> symmetricScales(TensorId weights, int axis) const {
    const Array stored = writer_.value(weights);
    const Quantization& quantization = writer_[weights].quantization;
    if (axis < 0) axis += stored.rank();
    const int64_t run = elementCount(std::span(stored.shape()).subspan(axis + 1));
    std::vector<float> scales(stored.shape().at(axis), quantization.scale());
    for (int64_t i = 0; const uint8_t value : stored.values<uint8_t>()) {
      float& scale = scales[i++ / run % scales.size()];
      scale = std::max(scale,
                       quantization.scale() * (static_cast<float>(std::abs(value - quantization.zeroPoint())) / 127));
    }
    return std::ranges::max(scales) == quantization.scale() ? quantization.scales : scales;
  }

  TensorId addTwin(TensorId original) {
    const TensorId twin = twins_[original] = writer_.like(original, "int8");
    shiftToSigned(writer_.graph.tensors.edit(twin));
    return twin;
  }

  TensorId twinOf(TensorId original) {
    if (twins_.contains(original)) return twins_[original];
    const TensorId twin = addTwin(original);
    if (!writer_.isConstant(original)) return writer_.converted(original, twin);
    Array shifted = Array::uninitialized(writer_[twin].arrayType());
    std::ranges::transform(writer_.value(original).bytes().span(), shifted.writableBytes(),
                           [](uint8_t value) { return value ^ 0x80; });
    writer_.setConstant(twin, shifted, Quantization(writer_[twin].quantization));
    return twin;
  }

  void computeOriginal(TensorId tensor) {
    if (missing_.erase(tensor) > 0) writer_.converted(twins_[tensor], tensor);
  }

  GraphWriter& writer_;
  std::map<TensorId, TensorId> twins_;
  std::set<TensorId> missing_;
};

TensorId floatLike(GraphWriter& writer, TensorId quantized) {
  const TensorId id = writer.like(quantized, "float");
  Tensor& tensor = writer.graph.tensors.edit(id);
  tensor.type = ElementType::Float32;
  tensor.quantization = {};
  return id;
}

}  // namespace

int makeSigned(Model& model) {
  int total = 0;
  for (const SubgraphId id : model.subgraphs.ids()) {
    Model draft = model;
    GraphWriter writer(draft, id);
    const int count = SignedWriter(writer).write();
    if (count > 0) model = draft;
    total += count;
  }
  return total;
}

bool computeInFloat(GraphWriter& writer, OperatorId id, const Operator& op) {
  const OpSpec& spec = opSpec(op);
  const DeclaredOp declared(writer.model, writer.graph, op);
  const auto isState = [&](TensorId tensor) { return tensor && writer[tensor].isVariable; };
  if (!isQuantizedActivation(declared.input(spec.dataInput)) || !spec.kernel.types.contains(ElementType::Float32) ||
      spec.hasEffects || spec.category == Category::Quantization || std::ranges::any_of(op.inputs, isState) ||
      declared.option("weights_format") != 0)
    return false;
  Operator floating = op;
  floating.code = makeOperatorCode(op.type());
  if (floating.options && floating.options.type()->find("quantized_bias_type"))
    floating.options.take("quantized_bias_type");
  for (int i = 0; TensorId & input : floating.inputs) {
    const bool isBias = spec.inputRole(i++) == "bias";
    if (!input || !writer[input].quantization.isAffine() || !isInteger(writer[input].type) ||
        (indexTypes.contains(writer[input].type) && !isBias))
      continue;
    input = writer.isConstant(input) ? writer.constant(writer.reals(input), {}, writer[input].name)
                                     : writer.converted(input, floatLike(writer, input));
  }
  for (TensorId& output : floating.outputs)
    if (isQuantizedActivation(writer[output])) output = floatLike(writer, output);
  writer.graph.operators.edit(id) = floating;
  writer.keep(id);
  for (size_t i = 0; i < op.outputs.size(); ++i)
    if (floating.outputs[i] != op.outputs[i]) writer.converted(floating.outputs[i], op.outputs[i]);
  return true;
}

}  // namespace flatlens
