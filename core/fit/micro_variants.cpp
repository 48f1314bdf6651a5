#include "core/fit/micro_variants.h"

#include <algorithm>

#include "core/fit/declared_size.h"
#include "core/model/connections.h"

namespace flatlens {
namespace {

constexpr std::string_view unstatedShape = "needs the file to state the shape of its output";

/// An operator that has a first input and a first output.
struct Variant {
  const Model& model;
  const Subgraph& subgraph;
  const Operator& op;
  const Tensor& first;
  const Tensor& output;

  const Tensor* input(size_t index) const {
    return index < op.inputs.size() ? subgraph.tensors.find(op.inputs[index]) : nullptr;
  }
  bool isPerChannel(size_t index) const { return input(index) && input(index)->quantization.isPerChannel(); }
  /// Of a constant INT32 input; none for any other.
  std::vector<int32_t> numbers(size_t index) const {
    return input(index) ? model.storedData(*input(index)).toVector<int32_t>() : std::vector<int32_t>();
  }
  bool isSet(std::string_view option) const {
    return op.options && op.options.type()->find(option) && op.options.flag(option);
  }
};

std::string_view lstmObjection(const Variant& v) {
  if (!v.input(1)) return "needs an input gate";
  if (v.input(9) || v.input(10) || v.input(11)) return "has no peepholes";
  if (v.input(16) || v.input(17)) return "has no projection";
  return v.input(20) || v.input(21) || v.input(22) || v.input(23) ? "has no layer normalization" : "";
}

std::string_view stridedSliceObjection(const Variant& v) {
  if (v.first.shape.size() > 4) return "takes at most 4 axes";
  if (v.isSet("ellipsis_mask") || v.isSet("new_axis_mask") || v.isSet("offset"))
    return "ignores ellipsis_mask, new_axis_mask and offset";
  return v.input(1) && declaredElements(*v.input(1)) < std::ssize(v.first.shape) ? "needs a range for every axis" : "";
}

std::string_view arithmeticObjection(const Variant& v) {
  const ElementType type = v.output.type;
  if ((type == ElementType::Int8 || type == ElementType::Int16) && !v.output.quantization.isAffine())
    return "takes INT8 and INT16 only when they are quantized";
  if (type == ElementType::Int32 && v.op.type() == "ADD" && v.isSet("fused_activation_function"))
    return "ignores the activation for INT32";
  return {};
}

std::string_view callObjection(const Variant& v) {
  const auto arguments = std::span(v.op.inputs).subspan(v.op.type() == "IF" ? 1 : 0);
  for (const SubgraphCall& call : calledSubgraphs(v.op)) {
    const Subgraph* callee = v.model.subgraphs.find(call.subgraph);
    if (!callee) continue;
    const auto isSameSize = [&](TensorId outer, TensorId inner) {
      const Tensor *outside = v.subgraph.tensors.find(outer), *inside = callee->tensors.find(inner);
      return !outside || !inside || declaredBytes(*outside) == declaredBytes(*inside);
    };
    if (!std::ranges::equal(arguments, callee->inputs, isSameSize) ||
        (call.role != "cond" && !std::ranges::equal(v.op.outputs, callee->outputs, isSameSize)))
      return "needs each tensor that it passes on to have the same size on both sides";
  }
  return {};
}

std::string_view quantizationObjection(const Variant& v) {
  const std::string_view type = v.op.type();
  const Quantization &from = v.first.quantization, &to = v.output.quantization;
  if ((type == "QUANTIZE" && to.isPerChannel()) || (type == "DEQUANTIZE" && from.isPerChannel()) ||
      (type == "EMBEDDING_LOOKUP" && v.isPerChannel(1)))
    return "takes one scale only";
  if (type == "FULLY_CONNECTED" && v.isPerChannel(1) && v.input(1)->type == ElementType::Int4)
    return "takes INT4 weights with one scale only";
  if (type == "RELU6" && (from.scale() != to.scale() || from.zeroPoint() != to.zeroPoint()))
    return "needs the same scale and zero point for its input and its output";
  if (type == "SPACE_TO_BATCH_ND" && to.zeroPoint() != 0 && std::ranges::any_of(v.numbers(2), std::identity()))
    return "does not pad with the zero point";
  return {};
}

/// Then the size follows from values, and the 1 that stands for it in the file is not even an example.
bool beginsDynamicAxis(const Variant& v) {
  const auto isDynamic = [&](TensorId id) {
    const Tensor* tensor = v.subgraph.tensors.find(id);
    return tensor && std::ranges::count(tensor->shapeSignature, -1) > 0;
  };
  return std::ranges::any_of(v.op.outputs, isDynamic) && std::ranges::none_of(v.op.inputs, isDynamic);
}

std::string_view objectionTo(const Variant& v) {
  const std::string_view type = v.op.type();
  if (type == "RESHAPE")
    return declaredElements(v.first) == declaredElements(v.output) || v.output.shape == Shape{0} ? "" : unstatedShape;
  if (beginsDynamicAxis(v)) return unstatedShape;
  if (type == "ADD" || type == "SUB" || type == "MUL") return arithmeticObjection(v);
  if (type == "IF" || type == "WHILE") return callObjection(v);
  if (type == "STRIDED_SLICE") return stridedSliceObjection(v);
  if (type == "UNIDIRECTIONAL_SEQUENCE_LSTM") return lstmObjection(v);
  if (type == "CONCATENATION" && v.op.inputs.size() > 10) return "takes at most 10 inputs";
  if (type == "SVDF" && !v.input(3)) return "needs a bias";
  if (type == "TRANSPOSE" && std::ranges::any_of(v.numbers(1), [](int32_t axis) { return axis < 0; }))
    return "takes no negative axes";
  return quantizationObjection(v);
}

}  // namespace

std::string_view microVariantObjection(const Model& model, const Subgraph& subgraph, const Operator& op) {
  const Tensor* first = op.inputs.empty() ? nullptr : subgraph.tensors.find(op.inputs.front());
  const Tensor* output = op.outputs.empty() ? nullptr : subgraph.tensors.find(op.outputs.front());
  return first && output ? objectionTo({model, subgraph, op, *first, *output}) : "";
}

}  // namespace flatlens
