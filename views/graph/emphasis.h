#pragma once

#include <span>
#include <unordered_map>

#include "views/graph/graph_view.h"
#include "views/graph/scene.h"

namespace flatlens {

/// The selection, search hits, flow highlight and marks, resolved to a scene's nodes and tensors.
class Emphasis {
 public:
  enum Flag : uint8_t {
    Selected = 1,
    Hit = 2,
    Current = 4,
    Breakpoint = 8,
    NotRun = 16,
    OutOfFlow = 32,
    Tinted = 64,
    Problem = 128,
  };

  Emphasis(const Scene& scene, std::span<const EntityRef> selection, std::span<const EntityRef> hits, Flow flow,
           const GraphMarks& marks);

  /// A set of flags.
  int ofNode(int node) const { return static_cast<size_t>(node) < nodes_.size() ? nodes_[node] : 0; }
  int ofTensor(TensorId id) const { return static_cast<size_t>(id.value) < tensors_.size() ? tensors_[id.value] : 0; }
  /// For a node with that flag.
  MarkSeverity problem(int node) const { return problems_.at(node); }
  const OperatorTint& tint(int node) const { return tints_.at(node); }

  struct Beacon {
    int node;
    int flags;
  };
  /// What stays visible from however far away, from the top down. A tensor's flags are at the node that shows it.
  const std::vector<Beacon>& beacons() const { return beacons_; }

 private:
  void flag(int node, Flag flag);
  void flagEntities(const Scene& scene, std::span<const EntityRef> entities, Flag which);
  void applyMarks(const Scene& scene, const GraphMarks& marks);
  void followFlow(const Scene& scene, std::span<const EntityRef> selection, Flow flow);

  std::vector<uint8_t> nodes_;
  std::vector<uint8_t> tensors_;
  std::vector<uint8_t> tensorsAtNode_;
  std::unordered_map<int, MarkSeverity> problems_;
  std::unordered_map<int, OperatorTint> tints_;
  std::vector<Beacon> beacons_;
};

}  // namespace flatlens
