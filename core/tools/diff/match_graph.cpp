#include "core/tools/diff/match_graph.h"

#include <map>
#include <unordered_map>

#include "core/tools/diff/matching.h"

namespace flatlens {
namespace {

class NodeMaker {
 public:
  NodeMaker(const Model& model, SubgraphId id, MatchGraph& graph)
      : model_(model),
        id_(id),
        subgraph_(model.subgraphs[id]),
        graph_(graph),
        sources_(subgraph_.tensors.idLimit()),
        passedFrom_(subgraph_.tensors.idLimit()) {}

  void make(MatchGraph::Detail detail) {
    std::vector<MatchNode>& nodes = graph_.nodes;
    nodes.reserve(subgraph_.inputs.size() + subgraph_.order.size() + subgraph_.outputs.size());
    addPorts(MatchNode::Is::Input, subgraph_.inputs, &Signature::inputs);
    for (const OperatorId id : subgraph_.order) addOperator(id, detail);
    addPorts(MatchNode::Is::Output, subgraph_.outputs, &Signature::outputs);
    // Only now, since a loop in a graph without an order reads what a later node writes.
    for (MatchNode& node : nodes) {
      if (node.is == MatchNode::Is::Output) addSource(node, subgraph_.outputs[node.id]);
      if (node.is == MatchNode::Is::Operator)
        for (const TensorId input : subgraph_.operators[OperatorId(node.id)].inputs) addSource(node, input);
      node.content = combine(combine(combine(node.kind, node.options), node.shapes), node.weights);
    }
  }

 private:
  struct Kind {
    Fingerprint hash;
    Standing role;
  };

  void addPorts(MatchNode::Is is, const std::vector<TensorId>& ports, std::vector<SignatureEntry> Signature::*entries) {
    std::map<TensorId, std::string_view> signatureNames;
    for (const Signature& signature : model_.signatures)
      if (signature.subgraph == id_)
        for (const SignatureEntry& entry : signature.*entries) signatureNames.emplace(entry.tensor, entry.name);
    for (size_t i = 0; i < ports.size(); ++i) {
      MatchNode node{.is = is, .id = static_cast<int>(i), .kind = static_cast<Fingerprint>(is)};
      if (const Tensor* tensor = subgraph_.tensors.find(ports[i])) {
        const auto named = signatureNames.find(ports[i]);
        node.name = nameFingerprint(named != signatureNames.end() ? named->second : tensor->name);
        node.shapes = fingerprint(tensor->shape);
        if (is == MatchNode::Is::Input) sources_[ports[i].value].node = static_cast<int>(graph_.nodes.size());
      }
      graph_.nodes.push_back(std::move(node));
    }
  }

  void addOperator(OperatorId id, MatchGraph::Detail detail) {
    const Operator& op = subgraph_.operators[id];
    const Kind kind = kindOf(op);
    if (detail == MatchGraph::Detail::LayersOnly && kind.role != Standing::Layer) {
      if (!op.inputs.empty() && !op.outputs.empty() && subgraph_.tensors.find(op.outputs[0]))
        passedFrom_[op.outputs[0].value] = origin(op.inputs[0]);
      graph_.leavesOutOperators = true;
      return;
    }
    MatchNode node{.id = id.value, .kind = kind.hash, .options = optionsFingerprint(op)};
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      const Tensor* tensor = subgraph_.tensors.find(op.outputs[i]);
      if (!tensor) continue;
      if (i == 0) node.name = nameFingerprint(tensor->name);
      node.shapes = combine(node.shapes, fingerprint(tensor->shape));
      if (model_.isConstant(*tensor)) node.weights = contentFingerprint(model_, *tensor);
      MatchNode::Source& source = sources_[op.outputs[i].value];
      if (source.node < 0) source = {static_cast<int>(graph_.nodes.size()), static_cast<int>(i)};
    }
    graph_.nodes.push_back(std::move(node));
  }

  void addSource(MatchNode& node, TensorId input) {
    const TensorId id = origin(input);
    const Tensor* tensor = subgraph_.tensors.find(id);
    node.sources.push_back(tensor ? sources_[id.value] : MatchNode::Source());
    if (!tensor || !model_.isConstant(*tensor)) return;
    node.shapes = combine(node.shapes, fingerprint(tensor->shape));
    node.weights = combine(node.weights, contentFingerprint(model_, *tensor));
  }

  TensorId origin(TensorId id) const {
    return subgraph_.tensors.find(id) && passedFrom_[id.value] ? passedFrom_[id.value] : id;
  }

  Kind kindOf(const Operator& op) {
    const auto counterpartOf = opSpec(op).counterpartOf;
    const std::string_view type = counterpartOf ? counterpartOf(op) : op.type();
    const auto [entry, isNew] = kinds_.try_emplace(type);
    if (isNew) {
      const std::string kind = operatorKind(type);
      entry->second = {fingerprint(kind), opSpec(op).standing};
    }
    return entry->second;
  }

  static Fingerprint nameFingerprint(std::string_view name) { return name.empty() ? 0 : fingerprint(name); }

  const Model& model_;
  SubgraphId id_;
  const Subgraph& subgraph_;
  MatchGraph& graph_;
  std::vector<MatchNode::Source> sources_;  ///< by tensor id
  std::vector<TensorId> passedFrom_;        ///< by tensor id, for the outputs of operators that are left out
  std::unordered_map<std::string_view, Kind> kinds_;
};

void addReaders(std::vector<MatchNode>& nodes) {
  for (int index = 0; index < std::ssize(nodes); ++index)
    for (int input = 0; input < std::ssize(nodes[index].sources); ++input)
      if (const int source = nodes[index].sources[input].node; source >= 0)
        nodes[source].readers.push_back({index, input});

  for (MatchNode& node : nodes) {
    const auto source = [&](MatchNode::Reader reader) -> auto& { return nodes[reader.node].sources[reader.input]; };
    const auto place = [&](MatchNode::Reader reader) {
      return std::tuple(source(reader).output, reader.input, nodes[reader.node].kind);
    };
    std::ranges::sort(node.readers, {},
                      [&](MatchNode::Reader reader) { return std::pair(place(reader), reader.node); });
    for (size_t i = 1; i < node.readers.size(); ++i)
      if (place(node.readers[i]) == place(node.readers[i - 1]))
        source(node.readers[i]).hasRivals = source(node.readers[i - 1]).hasRivals = true;
  }
}

void markOwnWeights(std::vector<MatchNode>& nodes) {
  std::unordered_map<Fingerprint, int> counts;
  for (const MatchNode& node : nodes)
    if (node.weights != 0) ++counts[combine(node.kind, node.weights)];
  for (MatchNode& node : nodes) node.hasOwnWeights = node.weights != 0 && counts[combine(node.kind, node.weights)] == 1;
}

/// Looks one way only: through a tensor that feeds every layer, both ways would make all nodes neighbours.
void describeSurroundings(std::vector<MatchNode>& nodes, bool upward) {
  struct Neighbour {
    int node;
    Fingerprint place;
  };
  // Flat, since it is walked sixteen times.
  std::vector<Neighbour> neighbours;
  std::vector<size_t> firsts{0};
  for (const MatchNode& node : nodes) {
    for (size_t input = 0; upward && input < node.sources.size(); ++input)
      if (node.sources[input].node >= 0)
        neighbours.push_back({node.sources[input].node, combine(input, node.sources[input].output)});
    for (size_t i = 0; !upward && i < node.readers.size(); ++i) {
      const auto [reader, input] = node.readers[i];
      neighbours.push_back({reader, combine(input, nodes[reader].sources[input].output)});
    }
    firsts.push_back(neighbours.size());
  }
  const auto gather = [&](size_t index, const std::vector<Fingerprint>& labels) {
    Fingerprint sum = 0;
    for (size_t i = firsts[index]; i < firsts[index + 1]; ++i)
      sum += combine(labels[neighbours[i].node], neighbours[i].place);
    return sum;
  };

  const auto direction = upward ? &MatchNode::above : &MatchNode::below;
  for (const bool byKind : {true, false}) {
    std::vector<Fingerprint> own;
    own.reserve(nodes.size());
    for (const MatchNode& node : nodes) own.push_back(byKind ? node.kind : node.content);
    std::vector<Fingerprint> labels = own, next(nodes.size());
    for (int depth = 0; depth < MatchNode::Surroundings::depth; ++depth, labels.swap(next))
      for (size_t i = 0; i < nodes.size(); ++i) {
        MatchNode::Surroundings& around = nodes[i].*direction;
        next[i] = combine(own[i], (byKind ? around.kinds[depth] : around.content) = gather(i, labels));
      }
    labels = own;
    for (size_t step = 0; step < nodes.size(); ++step) {
      const size_t i = upward ? step : nodes.size() - 1 - step;
      MatchNode::Surroundings& around = nodes[i].*direction;
      labels[i] = combine(own[i], (byKind ? around.allKinds : around.allContent) = gather(i, labels));
    }
  }
}

}  // namespace

MatchGraph::MatchGraph(const Model& model, SubgraphId subgraph, Detail detail) {
  NodeMaker(model, subgraph, *this).make(detail);
  addReaders(nodes);
  markOwnWeights(nodes);
  describeSurroundings(nodes, true);
  describeSurroundings(nodes, false);
}

}  // namespace flatlens
