#pragma once

#include <map>
#include <set>

#include "core/model/model.h"
#include "core/tools/diff/comparison.h"

namespace flatlens {

enum class OperatorStatus : uint8_t { Same, Changed, Added, Removed };

struct DrawingOptions {
  std::optional<Side> only;  ///< without one, B together with what only A has
  ChangeKinds ignored;
  bool collapseUnchanged = false;
  std::set<Both<OperatorId>> keptOpen;  ///< by `DrawnOperator::origin`
};

struct DrawnOperator {
  Both<OperatorId> origin;  ///< "none" on both sides for a stretch
  OperatorStatus status = OperatorStatus::Same;
  std::vector<Both<OperatorId>> stretch;  ///< the unchanged operators that it stands for
};

/// A pair of subgraphs as one graph that can be drawn like any other, with the way back to both models.
class DiffDrawing {
 public:
  /// One of the subgraphs may be "none".
  DiffDrawing(const Comparison& comparison, Both<SubgraphId> subgraphs, const DrawingOptions& options);

  /// For drawing only: an operator also reads the removed tensors that it read in A.
  const ModelPtr& model() const { return model_; }
  SubgraphId subgraph() const { return subgraphs_[base_]; }
  /// By id. Those of B, or of the only side, keep their ids.
  const std::vector<DrawnOperator>& operators() const { return operators_; }
  /// The drawn inputs and outputs.
  const std::map<TensorId, OperatorStatus>& ports() const { return ports_; }

  /// The empty alternative on a side that lacks it.
  Both<EntityRef> origin(const EntityRef& drawn) const;
  /// For an operator in a stretch, the stretch. The empty alternative for what is not drawn.
  EntityRef drawn(const Both<EntityRef>& origin) const;

 private:
  Subgraph copyBase(const Comparison& comparison);
  void addWhatWasRemoved(const Comparison& comparison, Model& model, Subgraph& graph);
  void markChanges(const Comparison& comparison, const Subgraph& graph, ChangeKinds ignored);
  void markPorts(const Comparison& comparison, const Subgraph& graph, ChangeKinds ignored);
  void collapse(const Model& model, Subgraph& graph, const DrawingOptions& options);

  Both<SubgraphId> subgraphs_;
  Side base_;
  ModelPtr model_;
  std::vector<DrawnOperator> operators_;
  std::map<TensorId, OperatorStatus> ports_;
  std::vector<Both<TensorId>> tensorOrigins_;
  Both<std::map<OperatorId, OperatorId>> drawnOperators_;
  Both<std::map<TensorId, TensorId>> drawnTensors_;
  std::set<TensorId> changedTensors_;
};

/// Every subgraph of either model with its partner: those of B, then those that only A has.
std::vector<Both<SubgraphId>> subgraphPairs(const Comparison& comparison);

/// Replaces each run of operators by one, except for the `marked`, their neighbours and the `kept`. Of many inputs and
/// outputs, those that only runs touch are left out, unless they are `keptPorts`. Returns the members of each run.
std::map<OperatorId, std::vector<OperatorId>> collapseStretches(const Model& model, Subgraph& graph,
                                                                const std::set<OperatorId>& marked,
                                                                const std::set<OperatorId>& kept,
                                                                const std::set<TensorId>& keptPorts);

}  // namespace flatlens
