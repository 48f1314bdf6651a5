#pragma once

#include <string>
#include <string_view>

#include "core/base/progress.h"
#include "core/model/entity.h"
#include "core/model/model.h"
#include "core/ops/op_spec.h"
#include "core/tools/diff/pairing.h"

namespace flatlens {

/// A position in a subgraph's list of inputs or of outputs.
using PortId = Id<struct PortPosition>;

struct SubgraphMatch {
  Both<SubgraphId> ids;
  Pairing<OperatorId> operators;
  Pairing<TensorId> tensors;
  Pairing<PortId> inputs;
  Pairing<PortId> outputs;
};

/// What in model B stands for what in model A. Structure decides; names and weights only break ties.
class Matching {
 public:
  Matching(const Model& a, const Model& b, const Progress& progress = {});

  /// In the order of B.
  const std::vector<SubgraphMatch>& subgraphs() const { return subgraphs_; }
  /// Null for a subgraph that the other side lacks.
  const SubgraphMatch* find(Side side, SubgraphId id) const;

  /// These give "none", or the empty alternative, for what the other side lacks.
  SubgraphId partner(Side side, SubgraphId id) const;
  EntityRef partner(Side side, const EntityRef& entity) const;

 private:
  std::vector<SubgraphMatch> subgraphs_;
  Both<std::vector<int>> indices_;  ///< into `subgraphs_`, by subgraph id
};

/// Fills in `match.tensors` from its operators and ports.
void matchTensors(Both<const Model*> models, SubgraphMatch& match);

struct SidedOperator {
  Side side;
  OperatorId id;
};

/// B's operators in their order, and those that only A has, each just after what it reads.
std::vector<SidedOperator> mergedOrder(Both<const Subgraph*> graphs, const SubgraphMatch& match);

/// An operator's type in a spelling that all formats share: Conv2D and CONV_2D are both "conv2d".
std::string operatorKind(std::string_view type);

/// The kind of the activation that is fused into the operator; empty when there is none.
std::string fusedActivationKind(const Operator& op);

}  // namespace flatlens
