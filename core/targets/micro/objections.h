#pragma once

#include "core/kernels/fused_activation.h"
#include "core/model/connections.h"
#include "core/model/declared_size.h"
#include "core/ops/declared_op.h"
#include "core/ops/op_spec.h"
#include "core/targets/objections.h"

// Why a kernel of TFLite Micro refuses a form of its operator whose types it takes, or silently gets it wrong, as in
// "has no peepholes". Empty when nothing is known against it.
namespace flatlens::micro {

inline constexpr std::string_view needsShape = "needs the file to state the shape of its output";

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
  if (v.op.inputs.size() != 24) return "needs all 24 inputs to be listed";
  if (v.option("fused_activation_function") != static_cast<int>(Activation::Tanh))
    return "takes only TANH as its activation";
  if (!v.hasInput(1)) return "needs an input gate";
  if (v.hasInput(9) || v.hasInput(10) || v.hasInput(11)) return "has no peepholes";
  if (v.hasInput(16) || v.hasInput(17)) return "has no projection";
  return v.hasInput(20) || v.hasInput(21) || v.hasInput(22) || v.hasInput(23) ? "has no layer normalization" : "";
}

inline std::string_view stridedSlice(const DeclaredOp& v) {
  if (v.option("ellipsis_mask") != 0 || v.option("new_axis_mask") != 0 || v.option("offset") != 0)
    return "ignores ellipsis_mask, new_axis_mask and offset";
  return v.hasInput(1) && declaredElements(v.input(1)) < v.rank(0) ? "needs a range for every axis" : "";
}

inline std::string_view unscaled(const DeclaredOp& v) {
  const bool isPlain =
      (ElementType::Int8 | ElementType::Int16).contains(v.output().type) && !v.output().quantization.isAffine();
  return isPlain ? "takes INT8 and INT16 only when they are quantized" : "";
}

inline std::string_view ignoredActivation(const DeclaredOp& v) {
  return v.output().type == ElementType::Int32 && v.option("fused_activation_function") != 0
             ? "ignores the activation for INT32"
             : "";
}

inline std::string_view summableScales(const DeclaredOp& v) {
  if (!isQuantizedType(v.output().type)) return {};
  const float largest = std::max(v.input(0).quantization.scale(), v.input(1).quantization.scale());
  const float room = v.output().quantization.scale() * (v.output().type == ElementType::Int16 ? 0x1p14F : 0x1p19F);
  return largest < room ? "" : "takes no output scale that is so much smaller than its inputs'";
}

inline std::string_view comparableScales(const DeclaredOp& v) {
  const auto fits = [](const Tensor& input) { return input.quantization.isAffine() && input.quantization.scale() < 1; };
  return v.input(0).type != ElementType::Int8 || (fits(v.input(0)) && fits(v.input(1)))
             ? ""
             : "compares INT8 only with scales below 1";
}

template <int rank>
std::string_view broadcastRank(const DeclaredOp& v) {
  const bool broadcasts = std::ranges::any_of(v.op.inputs, [&](TensorId id) {
    const Tensor* input = v.subgraph.tensors.find(id);
    return input && input->shape != v.output().shape;
  });
  return broadcasts ? highestRank<rank>(v) : "";
}

inline std::string_view preluRank(const DeclaredOp& v) {
  return isFloat(v.input(0).type) ? highestRank<4>(v) : highestRank<6>(v);
}

inline std::string_view poolScales(const DeclaredOp& v) {
  const Quantization &from = v.input(0).quantization, &to = v.output().quantization;
  return std::abs(from.scale() - to.scale()) <= 1e-6 && from.zeroPoint() == to.zeroPoint()
             ? ""
             : sameScale<quantizedTypes>(v);
}

inline std::string_view softmaxOutput(const DeclaredOp& v) {
  if (v.input(0).type == ElementType::Int16) return symmetricInt16(v);
  if (v.output().type != ElementType::Int16) return fixedOutputExactly(v);
  const Quantization& output = v.output().quantization;
  return output.zeroPoint() == INT16_MIN && std::abs(output.scale() * 65536 - 1) <= 0.001F
             ? ""
             : "gives INT16 only with the scale 1/65536 and the zero point -32768";
}

inline std::string_view sigmoidOutput(const DeclaredOp& v) {
  return v.output().type == ElementType::Int8 && v.output().quantization.zeroPoint() != -128
             ? "gives INT8 only with the zero point -128"
             : "";
}

inline std::string_view ignoredOutputScale(const DeclaredOp& v) {
  const std::optional<Quantization> fixed = opSpec(v.op).fixedOutput(v.output().type);
  const Quantization& output = v.output().quantization;
  const bool differs =
      fixed && (output.zeroPoint() != fixed->zeroPoint() || std::abs(output.scale() / fixed->scale() - 1) > 0.001F);
  return differs ? "ignores its output's scale and zero point" : "";
}

inline std::string_view offsetSums(const DeclaredOp& v) {
  return v.input(0).quantization.zeroPoint() != 0 ? "takes off its input's zero point once too often" : "";
}

/// What INT16 activations need; INT8 ones need INT32.
template <TypeSet types>
std::string_view biasAmong(const DeclaredOp& v) {
  const int bias = opSpec(v.op).inputs.find("bias");
  const bool isWide = v.input(opSpec(v.op).dataInput).type == ElementType::Int16;
  return isWide && v.hasInput(bias) && !types.contains(v.input(bias).type)
             ? "does not take a bias of this type with INT16"
             : "";
}

inline std::string_view depthMultiplier(const DeclaredOp& v) {
  return v.rank(0) == 4 && v.rank(1) == 4 && v.option("depth_multiplier") * v.input(0).shape[3] != v.input(1).shape[3]
             ? "needs the depth_multiplier that its filter has"
             : "";
}

inline std::string_view hybridLstm(const DeclaredOp& v) {
  return v.input(0).type == ElementType::Float32 && v.input(2).type != ElementType::Float32
             ? "reads integer weights as if they were FLOAT32"
             : "";
}

inline std::string_view lowestRank3(const DeclaredOp& v) { return v.rank(0) < 3 ? "takes 3 or 4 axes" : ""; }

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
  if (v.option("fused_activation_function") != 0) return "takes no activation";
  return v.op.inputs.size() > 10 ? "takes at most 10 inputs" : "";
}

inline std::string_view svdf(const DeclaredOp& v) { return v.hasInput(3) ? "" : "needs a bias"; }

inline std::string_view transpose(const DeclaredOp& v) {
  return std::ranges::any_of(v.numbers(1), [](int32_t axis) { return axis < 0; }) ? "takes no negative axes" : "";
}

inline std::string_view quantize(const DeclaredOp& v) {
  return v.output().quantization.isPerChannel() ? "takes one scale only" : "";
}

template <int input>
std::string_view firstScaleOnly(const DeclaredOp& v) {
  return v.input(input).quantization.isPerChannel() ? "uses the first scale for all channels" : "";
}

inline std::string_view fullyConnected(const DeclaredOp& v) {
  if (v.input(1).quantization.zeroPoint() != 0) return "takes weights only with the zero point 0";
  if (v.option("weights_format") != 0) return "takes no shuffled weights";
  return v.input(1).quantization.isPerChannel() && v.input(1).type == ElementType::Int4
             ? "takes INT4 weights with one scale only"
             : "";
}

inline std::string_view spaceToBatch(const DeclaredOp& v) {
  return v.output().quantization.zeroPoint() != 0 && std::ranges::any_of(v.numbers(2), std::identity())
             ? "does not pad with the zero point"
             : "";
}

}  // namespace flatlens::micro
