#pragma once

#include "core/model/connections.h"
#include "core/model/declared_size.h"
#include "core/ops/declared_op.h"
#include "core/ops/op_spec.h"

// Why a kernel of TFLite Micro refuses a form of its operator whose types it takes, or silently gets it wrong, as in
// "has no peepholes". Empty when nothing is known against it.
namespace flatlens::micro {

inline constexpr std::string_view needsShape = "needs the file to state the shape of its output";
inline constexpr std::string_view oneScale = "takes one scale only";

/// The size then follows from values, and the 1 that stands for it in the file is not even an example.
inline std::string_view unstatedShape(const DeclaredOp& v) {
  const auto isDynamic = [&](TensorId id) {
    const Tensor* tensor = v.subgraph.tensors.find(id);
    return tensor && std::ranges::count(tensor->shapeSignature, -1) > 0;
  };
  return std::ranges::any_of(v.op.outputs, isDynamic) && std::ranges::none_of(v.op.inputs, isDynamic) ? needsShape : "";
}

inline std::string_view reshape(const DeclaredOp& v) {
  return declaredElements(v.input(0)) == declaredElements(v.output()) || v.output().shape == Shape{0} ? "" : needsShape;
}

inline std::string_view lstm(const DeclaredOp& v) {
  if (!v.hasInput(1)) return "needs an input gate";
  if (v.hasInput(9) || v.hasInput(10) || v.hasInput(11)) return "has no peepholes";
  if (v.hasInput(16) || v.hasInput(17)) return "has no projection";
  return v.hasInput(20) || v.hasInput(21) || v.hasInput(22) || v.hasInput(23) ? "has no layer normalization" : "";
}

inline std::string_view stridedSlice(const DeclaredOp& v) {
  if (v.rank(0) > 4) return "takes at most 4 axes";
  if (v.option("ellipsis_mask") != 0 || v.option("new_axis_mask") != 0 || v.option("offset") != 0)
    return "ignores ellipsis_mask, new_axis_mask and offset";
  return v.hasInput(1) && declaredElements(v.input(1)) < v.rank(0) ? "needs a range for every axis" : "";
}

inline std::string_view arithmetic(const DeclaredOp& v) {
  const bool isPlain =
      (ElementType::Int8 | ElementType::Int16).contains(v.output().type) && !v.output().quantization.isAffine();
  return isPlain ? "takes INT8 and INT16 only when they are quantized" : "";
}

inline std::string_view add(const DeclaredOp& v) {
  const bool activates = v.output().type == ElementType::Int32 && v.option("fused_activation_function") != 0;
  return activates ? "ignores the activation for INT32" : arithmetic(v);
}

inline std::string_view call(const DeclaredOp& v) {
  const auto arguments = std::span(v.op.inputs).subspan(opSpec(v.op).firstArgument());
  for (const SubgraphCall& called : calledSubgraphs(v.op)) {
    const Subgraph* callee = v.model.subgraphs.find(called.subgraph);
    if (!callee) continue;
    const auto isSameSize = [&](TensorId outer, TensorId inner) {
      const Tensor *outside = v.subgraph.tensors.find(outer), *inside = callee->tensors.find(inner);
      return !outside || !inside || declaredBytes(*outside) == declaredBytes(*inside);
    };
    if (!std::ranges::equal(arguments, callee->inputs, isSameSize) ||
        (called.role != "cond" && !std::ranges::equal(v.op.outputs, callee->outputs, isSameSize)))
      return "needs each tensor that it passes on to have the same size on both sides";
  }
  return {};
}

inline std::string_view concatenation(const DeclaredOp& v) {
  return v.op.inputs.size() > 10 ? "takes at most 10 inputs" : "";
}

inline std::string_view svdf(const DeclaredOp& v) { return v.hasInput(3) ? "" : "needs a bias"; }

inline std::string_view transpose(const DeclaredOp& v) {
  return std::ranges::any_of(v.numbers(1), [](int32_t axis) { return axis < 0; }) ? "takes no negative axes" : "";
}

inline std::string_view quantize(const DeclaredOp& v) { return v.output().quantization.isPerChannel() ? oneScale : ""; }

inline std::string_view dequantize(const DeclaredOp& v) {
  return v.input(0).quantization.isPerChannel() ? oneScale : "";
}

inline std::string_view embedding(const DeclaredOp& v) {
  return v.input(1).quantization.isPerChannel() ? oneScale : "";
}

inline std::string_view fullyConnected(const DeclaredOp& v) {
  return v.input(1).quantization.isPerChannel() && v.input(1).type == ElementType::Int4
             ? "takes INT4 weights with one scale only"
             : "";
}

inline std::string_view relu6(const DeclaredOp& v) {
  const Quantization &from = v.input(0).quantization, &to = v.output().quantization;
  return from.scale() == to.scale() && from.zeroPoint() == to.zeroPoint()
             ? ""
             : "needs the same scale and zero point for its input and its output";
}

inline std::string_view spaceToBatch(const DeclaredOp& v) {
  return v.output().quantization.zeroPoint() != 0 && std::ranges::any_of(v.numbers(2), std::identity())
             ? "does not pad with the zero point"
             : "";
}

}  // namespace flatlens::micro
