#pragma once

#include "core/base/progress.h"
#include "core/model/entity.h"
#include "core/model/model.h"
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

}  // namespace flatlens
