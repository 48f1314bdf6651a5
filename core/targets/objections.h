#pragma once

#include "core/ops/declared_op.h"
#include "core/ops/op_spec.h"

// Limits that the kernels of several runtimes have.
namespace flatlens {

/// Words for what it finds, or none.
using Objection = std::string_view (*)(const DeclaredOp&);

template <int rank>
std::string_view highestRank(const DeclaredOp& op) {
  static const std::string words = fmt::format("takes at most {} axes", rank);
  return op.rank(opSpec(op.op).dataInput) > rank || std::ssize(op.output().shape) > rank ? words : std::string_view();
}

template <TypeSet types, int... inputs>
std::string_view indicesAmong(const DeclaredOp& op) {
  return ((op.hasInput(inputs) && !types.contains(op.input(inputs).type)) || ...)
             ? "needs another type for its axes, sizes or indices, as a rule INT32"
             : "";
}

template <TypeSet types>
std::string_view sameScale(const DeclaredOp& op) {
  const Tensor& data = op.input(opSpec(op.op).dataInput);
  for (size_t i = 0; i < op.op.outputs.size() && types.contains(data.type); ++i)
    if (const Quantization& result = op.output(i).quantization;
        result.scale() != data.quantization.scale() || result.zeroPoint() != data.quantization.zeroPoint())
      return "needs the scale and zero point of its input for its output";
  return {};
}

inline bool hasZeroPoint(const Tensor& tensor) {
  return std::ranges::any_of(tensor.quantization.zeroPoints, std::identity());
}

inline std::string_view symmetricInt16(const DeclaredOp& op) {
  for (const auto* operands : {&op.op.inputs, &op.op.outputs})
    for (const TensorId id : *operands)
      if (const Tensor* tensor = op.subgraph.tensors.find(id);
          tensor && tensor->type == ElementType::Int16 && hasZeroPoint(*tensor))
        return "takes INT16 only with the zero point 0";
  return {};
}

template <TypeSet types>
std::string_view onlyPlain(const DeclaredOp& op) {
  return types.contains(op.input(0).type) && op.input(0).quantization.isAffine()
             ? "takes that type only without a scale"
             : "";
}

inline std::string_view fixedOutputExactly(const DeclaredOp& op) {
  const std::optional<Quantization> fixed = opSpec(op.op).fixedOutput(op.output().type);
  const Quantization& declared = op.output().quantization;
  return !fixed || (fixed->scales == declared.scales && fixed->zeroPoints == declared.zeroPoints)
             ? ""
             : "gives one scale and zero point only";
}

inline std::string_view neighbouringAxes(const DeclaredOp& op) {
  std::vector<int32_t> axes = op.numbers(1);
  for (int32_t& axis : axes) axis += axis < 0 ? op.rank(0) : 0;
  if (axes.empty()) return {};
  const auto [first, last] = std::ranges::minmax(axes);
  return int64_t{last} - first < std::ssize(axes) ? "" : "takes only axes that are neighbours";
}

template <TypeSet types>
std::string_view onlyQuantized(const DeclaredOp& op) {
  return types.contains(op.input(0).type) && !op.input(0).quantization.isAffine() ? "takes that type only with a scale"
                                                                                  : "";
}

}  // namespace flatlens
