#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "core/model/model.h"
#include "core/model/usage.h"

// What depends on what, within and between subgraphs.
namespace flatlens {

/// The main subgraph and those of the signatures.
std::set<SubgraphId> entrySubgraphs(const Model& model);
/// `roots` and all that they call, however indirectly.
std::set<SubgraphId> reachableSubgraphs(const Model& model, const std::set<SubgraphId>& roots);

/// Tells which operators do more than compute their outputs: they use state, or call a subgraph that does.
class Effects {
 public:
  explicit Effects(const Model& model) : model_(model) {}
  bool of(const Subgraph& subgraph, const Operator& op, int depth = 0);

 private:
  const Model& model_;
  std::map<SubgraphId, bool> subgraphs_;
};

/// Whether no operator comes before one whose output it reads.
bool isInExecutionOrder(const Subgraph& subgraph);
/// The order closest to the stored one that is an execution order and keeps the operators with effects in
/// sequence. Nothing when there is no such order.
std::optional<std::vector<OperatorId>> executionOrder(const Model& model, SubgraphId id);
/// An operator that depends on its own output, or "none".
OperatorId findCycle(const Subgraph& subgraph);

/// By operator id: `roots` and all that they depend on, not looking past the tensors in `stops`.
std::vector<bool> withAncestors(const Subgraph& subgraph, std::vector<OperatorId> roots,
                                std::span<const TensorId> stops = {});
/// By operator id: those that an output or an effect depends on.
std::vector<bool> liveOperators(const Model& model, SubgraphId id);

/// Whether the tensor has a value from the start: it is a constant, wherever its data lies, or a variable.
bool hasInitialValue(const Model& model, const Tensor& tensor);

}  // namespace flatlens
