#pragma once

#include <unordered_map>

#include "core/formats/graphdef/node_outputs.h"
#include "core/model/graph_nodes.h"

namespace flatlens::tf {

using Nodes = google::protobuf::RepeatedPtrField<Node>;

/// Makes the nodes of a graph or function into operators joined by tensors. Operator i is node i.
class NodeLinker {
 public:
  /// A function's arguments must be the inputs of `subgraph` already. `outputBudget` is counted down.
  NodeLinker(Subgraph& subgraph, const Nodes& nodes, const NodeOutputs& outputs, int64_t& outputBudget);

  /// Makes sure that an output which is read from outside the nodes will exist. Call it before `link`.
  void expect(std::string_view reference);
  /// Adds the operators, still without a code, and their tensors and order.
  void link();
  /// Takes "node", "node:1", "^node", "argument" or "node:output:0". What names nothing gets a tensor that nothing
  /// writes, so that a broken graph can be looked at.
  TensorId tensor(std::string_view reference);

 private:
  struct Ends {
    std::vector<OutputGroup> groups;
    bool ordersOthers = false;
  };
  struct Reference {
    int node = -1;  ///< -1 when there is no such node
    bool control = false;
    std::string_view group;
    int64_t index = 0;
  };

  Reference parse(std::string_view text) const;
  static int64_t portOf(const Ends& ends, const Reference& reference);
  void addOperator(int node);
  void orderOperators();

  Subgraph& subgraph_;
  const Nodes& nodes_;
  int64_t& outputBudget_;
  std::vector<Ends> ends_;
  std::unordered_map<std::string_view, int> nodeIndices_;
  std::unordered_map<std::string, TensorId> tensorsWithoutNode_;
};

}  // namespace flatlens::tf
