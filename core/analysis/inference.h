#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "core/model/connections.h"
#include "core/ops/op_spec.h"

namespace flatlens {

/// Computes an operator whose rule has passed. Throws Error or ValueNotKnown. With one, inference follows shapes that
/// the model works out for itself, as in SHAPE, STRIDED_SLICE, PACK and RESHAPE.
using Evaluator = std::vector<ArrayPtr> (*)(const OpContext& context, const OutputTypes& types);

/// Neither is set for an operator whose outputs only a run can tell.
struct Inferred {
  std::optional<OutputTypes> outputs;
  std::string refusal;  ///< what its rule objects to
};

/// Applies the shape rules of one subgraph before any run. Ask about operators in the order of execution.
class Inference {
 public:
  Inference(const Model& model, SubgraphId subgraph, Evaluator evaluator)
      : model_(model), subgraph_(subgraph), evaluator_(evaluator) {}

  /// As declared, unless something else is assumed.
  ArrayType type(TensorId tensor) const;
  void assume(TensorId tensor, ArrayType type) { assumed_[tensor.value] = std::move(type); }

  Inferred infer(OperatorId op);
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
  Evaluator evaluator_;
  std::unordered_map<int32_t, ArrayType> assumed_;
  std::map<TensorId, ArrayPtr> computed_;
  std::optional<Connections> connections_;
  Operands scratch_;
};

/// How an operator that runs a subgraph on its own operands passes them on.
struct CallForm {
  size_t firstArgument = 0;  ///< the inputs before it choose a branch
  bool loops = false;
};

/// Nothing for other operators, among them those that only apply a subgraph to single elements.
std::optional<CallForm> callFormOf(const Operator& op);

}  // namespace flatlens
