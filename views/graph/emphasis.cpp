#include "views/graph/emphasis.h"

#include "views/graph/scene_queries.h"

namespace flatlens {

Emphasis::Emphasis(const Scene& scene, std::span<const EntityRef> selection, std::span<const EntityRef> hits, Flow flow,
                   const GraphMarks& marks)
    : nodes_(scene.layout.boxes.size()),
      tensors_(scene.flow.subgraph().tensors.idLimit()),
      tensorsAtNode_(nodes_.size()) {
  flagEntities(scene, selection, Selected);
  flagEntities(scene, hits, Hit);
  applyMarks(scene, marks);
  if (flow != Flow::None) followFlow(scene, selection, flow);
  for (int box = scene.nodeCount(); box < std::ssize(nodes_); ++box)
    nodes_[box] = nodes_[scene.tag(box)->node] & (NotRun | OutOfFlow);
  for (int row = 0; row < scene.layout.rows.size(); ++row)
    for (const int box : scene.layout.rows[row])
      if (const int flags = (nodes_[box] | tensorsAtNode_[box]) & ~(NotRun | OutOfFlow))
        beacons_.push_back({box, flags});
}

void Emphasis::flag(int node, Flag flag) {
  if (node >= 0) nodes_[node] |= flag;
}

void Emphasis::flagEntities(const Scene& scene, std::span<const EntityRef> entities, Flag which) {
  for (const EntityRef& entity : entities) {
    const int node = nodeShowing(scene, entity);
    if (node < 0) continue;
    const auto* tensor = std::get_if<TensorRef>(&entity);
    if (!tensor || scene.nodes[node].isPill()) flag(node, which);
    if (!tensor || !scene.flow.subgraph().tensors.find(tensor->id)) continue;
    tensors_[tensor->id.value] |= which;
    tensorsAtNode_[node] |= which;
    const auto carries = [&](int edge) { return scene.tensorOf(edge) == tensor->id; };
    if (scene.nodes[node].kind == SceneNode::Kind::Group &&
        (which == Hit || std::ranges::none_of(scene.outgoing[node], carries)))
      flag(node, which);
  }
}

void Emphasis::applyMarks(const Scene& scene, const GraphMarks& marks) {
  flag(scene.nodeOf(marks.current), Current);
  for (const OperatorId op : marks.breakpoints) flag(scene.nodeOf(op), Breakpoint);
  if (!marks.hasRun.empty()) {
    const auto hasRun = [&](int op) { return op < std::ssize(marks.hasRun) && marks.hasRun[op]; };
    for (int node = 0; node < scene.nodeCount(); ++node) {
      const std::span<const int> operators = scene.operatorsOfNode[node];
      // Operators folded into a card run long before it.
      const auto counts = scene.nodes[node].kind == SceneNode::Kind::Operator ? operators.first(1) : operators;
      if (!counts.empty() && !(nodes_[node] & Current) && std::ranges::none_of(counts, hasRun)) flag(node, NotRun);
    }
  }
  const auto addProblem = [&](int node, MarkSeverity severity) {
    flag(node, Problem);
    problems_[node] = std::max(problems_[node], severity);
  };
  for (const auto& [op, severity] : marks.operatorProblems) addProblem(scene.nodeOf(op), severity);
  for (const auto& [tensor, severity] : marks.tensorProblems)
    addProblem(nodeShowing(scene, TensorRef{scene.flow.id(), tensor}), severity);
  for (const auto& [op, tint] : marks.tints) {
    const int node = scene.nodeOf(op);
    flag(node, Tinted);
    if (!scene.flow.isFolded(node < 0 ? OperatorId() : op) || !tints_.contains(node)) tints_[node] = tint;
  }
  for (const auto& [tensor, tint] : marks.portTints)
    for (const auto* pills : {&scene.nodeOfInput, &scene.nodeOfOutput})
      if (const auto pill = pills->find(tensor.value); pill != pills->end()) {
        flag(pill->second, Tinted);
        tints_[pill->second] = tint;
      }
}

void Emphasis::followFlow(const Scene& scene, std::span<const EntityRef> selection, Flow flow) {
  std::vector<bool> reached(nodes_.size());
  std::vector<int> open, ends;
  const auto reach = [&](int node) {
    if (node >= 0 && !reached[node]) open.push_back(node);
    if (node >= 0) reached[node] = true;
  };
  const Connections& connections = scene.flow.connections();
  for (const EntityRef& entity : selection) {
    const int node = nodeShowing(scene, entity);
    const auto* tensor = std::get_if<TensorRef>(&entity);
    if (node < 0) continue;
    ends.push_back(node);
    if (tensor && flow == Flow::Downstream)
      for (const OperatorId consumer : connections.consumers(tensor->id)) reach(scene.nodeOf(consumer));
    else if (!tensor || scene.flow.travels(tensor->id))
      reach(node);
  }
  if (ends.empty()) return;
  while (!open.empty()) {
    const int node = open.back();
    open.pop_back();
    for (const int edge : flow == Flow::Upstream ? scene.incoming[node] : scene.outgoing[node])
      reach(flow == Flow::Upstream ? scene.edges[edge].from : scene.edges[edge].to);
  }
  for (const int node : ends) reached[node] = true;
  for (int node = 0; node < scene.nodeCount(); ++node)
    if (!reached[node]) flag(node, OutOfFlow);
}

}  // namespace flatlens
