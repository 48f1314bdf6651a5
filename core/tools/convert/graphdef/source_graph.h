#pragma once

#include <map>

#include "core/model/connections.h"

namespace flatlens::lowering {

/// A loop of TensorFlow 1: the nodes around one frame name.
struct Frame {
  struct Variable {
    OperatorId enter, merge, next;
    OperatorId gate;  ///< its Switch, if the variable is read
    std::vector<OperatorId> exits;
  };
  std::vector<Variable> variables;
  std::vector<OperatorId> invariants;  ///< Enter nodes whose value is the same in each round
  OperatorId condition;                ///< the LoopCond
};

/// What a conversion looks up in a graph or a function.
class SourceGraph {
 public:
  explicit SourceGraph(const Subgraph& graph);

  const Subgraph& graph;
  const Connections connections;

  const Operator& operator[](OperatorId node) const { return graph.operators[node]; }
  /// Null for a node that is not the Exit of a whole loop.
  const Frame* frameLeftBy(OperatorId exit) const;
  /// What must be converted before the node. Of its control inputs, only those that put it in a branch matter.
  std::vector<TensorId> prerequisites(OperatorId node) const;
  /// The first data input. Fails when there is none.
  TensorId operand(OperatorId node) const;
  /// Follows Identity nodes back.
  TensorId origin(TensorId tensor) const;

 private:
  void addToFrame(OperatorId enter);
  std::vector<OperatorId> readersOfType(TensorId tensor, std::string_view type) const;
  OperatorId sourceOfType(const Operator& node, size_t input, std::string_view type) const;

  std::map<std::string, Frame> frames_;
  std::map<OperatorId, const Frame*> exits_;
  std::vector<bool> marksBranch_;  ///< a Switch, or what hangs on one without computing anything
};

}  // namespace flatlens::lowering
