#include "core/tools/convert/graphdef/source_graph.h"

#include "core/base/text.h"
#include "core/tools/convert/graphdef/node.h"

namespace flatlens::lowering {

SourceGraph::SourceGraph(const Subgraph& graph)
    : graph(graph), connections(graph), marksBranch_(graph.operators.idLimit()) {
  for (const OperatorId id : graph.order) {
    const Operator& node = graph.operators[id];
    if (node.type() == "Enter") addToFrame(id);
    const bool relays = node.type() == "Identity" || node.type() == "Const" || node.type() == "NoOp";
    marksBranch_[id.value] =
        node.type() == "Switch" || (relays && std::ranges::any_of(node.inputs, [&](TensorId input) {
                                      const OperatorId source = connections.producer(input);
                                      return source && marksBranch_[source.value];
                                    }));
  }
}

std::vector<OperatorId> SourceGraph::readersOfType(TensorId tensor, std::string_view type) const {
  std::vector<OperatorId> readers;
  std::ranges::copy_if(connections.consumers(tensor), std::back_inserter(readers),
                       [&](OperatorId reader) { return (*this)[reader].type() == type; });
  return readers;
}

OperatorId SourceGraph::sourceOfType(const Operator& node, size_t input, std::string_view type) const {
  const OperatorId source = input < node.inputs.size() ? connections.producer(node.inputs[input]) : OperatorId();
  return source && (*this)[source].type() == type ? source : OperatorId();
}

void SourceGraph::addToFrame(OperatorId enter) {
  const Attributes attributes((*this)[enter]);
  Frame& frame = frames_[attributes.text("frame_name")];
  if (attributes.flag("is_constant")) return frame.invariants.push_back(enter);
  for (const OperatorId merge : readersOfType((*this)[enter].outputs[0], "Merge")) {
    Frame::Variable variable{enter, merge};
    for (const size_t input : {0, 1})
      if (!variable.next) variable.next = sourceOfType((*this)[merge], input, "NextIteration");
    if (!variable.next) continue;
    for (const OperatorId gate : readersOfType((*this)[merge].outputs[0], "Switch")) {
      const OperatorId condition = sourceOfType((*this)[gate], 1, "LoopCond");
      if (!condition) continue;
      frame.condition = condition;
      variable.gate = gate;
      variable.exits = readersOfType((*this)[gate].outputs[0], "Exit");
    }
    for (const OperatorId exit : variable.exits) exits_[exit] = &frame;
    frame.variables.push_back(std::move(variable));
  }
}

const Frame* SourceGraph::frameLeftBy(OperatorId exit) const {
  const auto found = exits_.find(exit);
  return found == exits_.end() ? nullptr : found->second;
}

std::vector<TensorId> SourceGraph::prerequisites(OperatorId node) const {
  std::vector<TensorId> tensors;
  const std::string& type = (*this)[node].type();
  if (const Frame* frame = frameLeftBy(node)) {
    for (const Frame::Variable& variable : frame->variables) tensors.push_back(operand(variable.enter));
    for (const OperatorId enter : frame->invariants) tensors.push_back(operand(enter));
  } else if (type != "Exit" && type != "Enter" && type != "NextIteration") {
    std::ranges::copy_if((*this)[node].inputs, std::back_inserter(tensors), [&](TensorId input) {
      const OperatorId source = connections.producer(input);
      return !isControlTensor(graph.tensors[input]) || (source && marksBranch_[source.value] && type != "Merge");
    });
  }
  return tensors;
}

TensorId SourceGraph::operand(OperatorId node) const {
  const Operator& op = (*this)[node];
  if (op.inputs.empty() || isControlTensor(graph.tensors[op.inputs[0]]))
    fail("node '{}' has no input", printable(nodeName(graph, op)));
  return op.inputs[0];
}

TensorId SourceGraph::origin(TensorId tensor) const {
  // A damaged graph may have a ring of them.
  for (size_t steps = 0; steps < graph.order.size(); ++steps) {
    const OperatorId source = connections.producer(tensor);
    if (!source || (*this)[source].type() != "Identity") break;
    tensor = operand(source);
  }
  return tensor;
}

}  // namespace flatlens::lowering
