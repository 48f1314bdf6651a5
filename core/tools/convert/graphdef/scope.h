#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "core/base/progress.h"
#include "core/tools/convert/graphdef/node.h"
#include "core/tools/convert/graphdef/source_graph.h"

namespace flatlens::lowering {

/// What a tensor of the GraphDef became.
struct Binding {
  enum class State : uint8_t {
    Live,
    Dead,    ///< in a branch that a constant rules out
    Failed,  ///< its node cannot be converted; the value stands in, so that the nodes after it are still tried
  };

  Value* value = nullptr;  ///< null for a control tensor, and for an output that the node's rule does not give
  const Region* region = nullptr;
  State state = State::Live;
  bool wasRead = false;
};

/// All that the scopes of one conversion share.
struct Conversion {
  const Model& model;
  Progress progress;
  Draft draft;
  std::map<SubgraphId, SourceGraph> graphs;
  /// The names of the nodes that cannot be converted, by their type and the reason.
  std::map<std::pair<std::string, std::string>, std::set<std::string>> problems;
  int64_t convertedNodes = 0;
  std::map<SubgraphId, int64_t> inlinedSizes;
  /// The false and the true branch of each predicate in a region.
  std::map<std::pair<const Region*, const Value*>, std::array<const Region*, 2>> branches;
  /// The IF that the Merge nodes of a true branch and a stage share.
  std::map<std::pair<const Region*, int>, Step*> choices;

  const SourceGraph& source(SubgraphId id) { return graphs.try_emplace(id, model.subgraphs[id]).first->second; }
};

/// One use of a graph or function, or of the part of one that a v1 loop repeats. Converts nodes as they are needed.
class Scope {
 public:
  /// `prefix` goes before the names of nodes.
  Scope(Conversion& conversion, SubgraphId graph, const Region* region, std::string prefix = {}, int depth = 0);

  /// The tensor is given, so the nodes before it are not needed for it.
  void bind(TensorId tensor, Value* value);
  Binding evaluate(TensorId tensor);
  /// Fails unless the tensor has a value throughout the scope's region.
  Value* result(TensorId tensor);
  bool wasRead(TensorId tensor) const { return bindings_.at(tensor.value).wasRead; }

 private:
  void convert(OperatorId id);
  const Region* innermostRegion(const std::vector<Binding>& inputs) const;
  Values lower(OperatorId id, const Values& inputs);
  void bindOutputs(OperatorId id, const Values& values, const Region* region, size_t firstNewValue);
  void bindFailure(OperatorId id);

  // scope_functions.cpp
  Values lowerCall(const Operator& node, const Values& arguments);
  Values callFunction(SubgraphId function, const Region* region, const std::string& name, const Values& arguments);
  Values lowerIf(const Operator& node, const Values& inputs);
  Values lowerWhile(const Operator& node, const Values& inputs);

  // scope_frames.cpp
  void convertSwitch(OperatorId id, const Values& inputs);
  void convertMerge(OperatorId id, std::vector<Binding> inputs);
  void convertFrame(const Frame& frame, const Values& inputs);

  Conversion& conversion_;
  Draft& draft_;
  SubgraphId graph_;
  const SourceGraph& source_;
  const Region* region_;
  std::string prefix_;
  int depth_;
  std::unordered_map<int32_t, Binding> bindings_;
};

}  // namespace flatlens::lowering
