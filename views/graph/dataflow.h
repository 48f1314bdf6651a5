#pragma once

#include <vector>

#include "core/model/connections.h"

namespace flatlens {

/// Which of a subgraph's tensors travel along edges, and which are rows on their consumers' cards.
class Dataflow {
 public:
  /// Fails when there is no such subgraph.
  Dataflow(ModelPtr model, SubgraphId id, bool foldConstants);

  const Model& model() const { return *model_; }
  SubgraphId id() const { return id_; }
  const Subgraph& subgraph() const { return subgraph_; }
  const Connections& connections() const { return connections_; }

  /// It is computed from constants alone, and has no card.
  bool isFolded(OperatorId op) const { return op && folded_[op.value]; }
  /// It is an input of the subgraph, or the output of an operator with a card.
  bool travels(TensorId tensor) const;
  /// The constant that a folded tensor is a mere conversion of; otherwise the tensor itself.
  TensorId storedForm(TensorId tensor) const;

 private:
  bool canFold(const Operator& op, const std::vector<bool>& isOutput) const;

  ModelPtr model_;
  SubgraphId id_;
  const Subgraph& subgraph_;
  Connections connections_;
  std::vector<bool> isInput_;
  std::vector<bool> folded_;
};

}  // namespace flatlens
