#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "core/model/connections.h"
#include "core/ops/kernel_variant.h"
#include "core/ops/op_spec.h"

namespace flatlens {

/// Neither is set for an operator whose outputs only a run can tell.
struct Inferred {
  std::optional<OutputTypes> outputs;
  std::string refusal;  ///< what its rule objects to
  bool isAboutTypes = false;
};

/// Applies the shape rules of one subgraph before any run. Ask about operators in the order of execution.
/// It follows shapes that the model works out for itself, as in SHAPE, STRIDED_SLICE, PACK and RESHAPE.
class Inference {
 public:
  Inference(const Model& model, SubgraphId subgraph) : model_(model), subgraph_(subgraph) {}

  /// As declared, unless something else is assumed.
  ArrayType type(TensorId tensor) const;
  void assume(TensorId tensor, ArrayType type) { assumed_[tensor.value] = std::move(type); }

  Inferred infer(OperatorId op);
  /// Why the kernel would not run the operator that `infer` last saw, given what that told. Empty if it would.
  std::string kernelRefusal(OperatorId op, const Inferred& inferred, const KernelVariant& variant) const;
  /// For an operator whose shapes only a run can tell: the types that made-up values give, or else what the rule
  /// objects to whichever they are.
  Inferred inferWithMadeUpValues(OperatorId op);
  /// A constant, or a small tensor that follows from constants and shapes. Otherwise null.
  ArrayPtr value(TensorId tensor, int depth = 0);

 private:
  enum class Values : uint8_t { None, SmallIntegers, All };

  /// The context points into the members, so each level of `value` has its own.
  struct Operands {
    std::vector<ArrayType> types;
    std::vector<ArrayPtr> values;
    std::vector<Operand> list;
  };

  OpContext gather(OperatorId id, const OpSpec& spec, Values wanted, int depth, Operands& operands);

  const Model& model_;
  SubgraphId subgraph_;

  std::unordered_map<int32_t, ArrayType> assumed_;
  std::map<TensorId, ArrayPtr> computed_;
  std::optional<Connections> connections_;
  Operands scratch_;
};

}  // namespace flatlens
