#include "views/graph/scene.h"

#include "views/graph/graph_text.h"

namespace flatlens {
namespace {

class SceneBuilder {
 public:
  SceneBuilder(Scene& scene, const Progress& progress)
      : scene_(scene), subgraph_(scene.flow.subgraph()), progress_(progress) {}

  void build(const layout::Settings& settings) {
    addOperators();
    hostFoldedOperators();
    addPills(subgraph_.inputs, SceneNode::Kind::Input, scene_.nodeOfInput);
    addPills(subgraph_.outputs, SceneNode::Kind::Output, scene_.nodeOfOutput);
    addEdges();
    indexEdges(scene_.nodes.size());
    writeGroupCards();

    layout::Graph graph{.edges = scene_.edges};
    graph.nodes.reserve(scene_.nodes.size());
    for (int node = 0; node < scene_.nodeCount(); ++node) {
      progress_.throwIfCancelled();
      graph.nodes.push_back(measure(node));
    }
    // Collapsed groups hide the short edges, which leaves those of hubs a larger share.
    if (!scene_.groupCards.empty()) graph.mostStubShare = 1;
    scene_.layout = layout::layOut(graph, settings, progress_);

    for (int box = scene_.nodeCount(); const layout::StubTag& tag : scene_.layout.tags) {
      const int port = scene_.edges[tag.edges.front()].port;
      scene_.edges.push_back(tag.outgoing ? layout::Edge{tag.node, box, port} : layout::Edge{box, tag.node, port});
      ++box;
    }
    if (!scene_.layout.tags.empty()) indexEdges(scene_.layout.boxes.size());
    indexRoutes();
  }

 private:
  int addNode(SceneNode node) {
    scene_.nodes.push_back(node);
    return scene_.nodeCount() - 1;
  }

  bool isGroup(int node) const { return node >= 0 && scene_.nodes[node].kind == SceneNode::Kind::Group; }

  void addOperators() {
    const NameGroups& groups = scene_.groups;
    std::vector<int> hiddenIn(groups.size(), -1), nodeOfGroup(groups.size(), -1);
    for (int group = 1; group < groups.size(); ++group) {
      hiddenIn[group] = hiddenIn[groups[group].parent];
      if (hiddenIn[group] < 0 && scene_.collapsed.contains(groups[group].path)) hiddenIn[group] = group;
    }
    scene_.nodeOfOperator.assign(subgraph_.operators.idLimit(), -1);
    for (const OperatorId op : subgraph_.order) {
      if (scene_.flow.isFolded(op)) continue;
      int& node = scene_.nodeOfOperator[op.value];
      if (const int group = hiddenIn[groups.groupOf(op)]; group < 0) {
        node = addNode({SceneNode::Kind::Operator, opSpec(subgraph_.operators[op].type()).category, op.value});
      } else {
        if (nodeOfGroup[group] < 0) nodeOfGroup[group] = addNode({.kind = SceneNode::Kind::Group, .id = group});
        node = nodeOfGroup[group];
      }
      members_.emplace_back(node, op.value);
    }
  }

  /// Each belongs to its first consumer's card. A consumer is folded only if it runs later, so it comes first here.
  void hostFoldedOperators() {
    for (size_t position = subgraph_.order.size(); position-- > 0;) {
      const OperatorId op = subgraph_.order[position];
      if (!scene_.flow.isFolded(op)) continue;
      for (const TensorId output : subgraph_.operators[op].outputs) {
        const std::span<const OperatorId> consumers = scene_.flow.connections().consumers(output);
        if (consumers.empty()) continue;
        members_.emplace_back(scene_.nodeOfOperator[op.value] = scene_.nodeOf(consumers.front()), op.value);
        break;
      }
    }
  }

  /// The only collapsed group that an input or output has to do with, or -1.
  int soleGroupOf(TensorId tensor, SceneNode::Kind kind) const {
    const Connections& connections = scene_.flow.connections();
    const std::span<const OperatorId> consumers = connections.consumers(tensor);
    int node = scene_.nodeOf(connections.producer(tensor));
    if (kind == SceneNode::Kind::Input) {
      node = consumers.empty() ? -1 : scene_.nodeOf(consumers.front());
      if (std::ranges::any_of(consumers, [&](OperatorId op) { return scene_.nodeOf(op) != node; })) return -1;
    }
    return isGroup(node) ? node : -1;
  }

  /// Where there are many, collapsed groups hide those that are theirs alone. The first input is where to start
  /// reading.
  void addPills(const std::vector<TensorId>& tensors, SceneNode::Kind kind,
                std::unordered_map<int, int>& nodeOfTensor) {
    constexpr size_t manyPills = 16;
    for (const TensorId tensor : tensors) {
      if (nodeOfTensor.contains(tensor.value)) continue;
      const bool isPlaceholder =
          scene_.flow.model().dialect().hasSourceNodes && scene_.flow.connections().producer(tensor);
      if (kind == SceneNode::Kind::Input && isPlaceholder) continue;
      const int group = soleGroupOf(tensor, kind);
      const bool isFirstInput = kind == SceneNode::Kind::Input && tensor == tensors.front();
      const bool isHidden = group >= 0 && tensors.size() > manyPills && !isFirstInput;
      if (isHidden) ++hiddenPills_[{group, kind}];
      nodeOfTensor[tensor.value] = isHidden ? group : addNode({.kind = kind, .id = tensor.value});
    }
  }

  void addEdges() {
    std::set<std::pair<int, int>> intoGroups;
    const auto add = [&](TensorId tensor, int to) {
      if (!scene_.flow.travels(tensor)) return;
      const OperatorId producer = scene_.flow.connections().producer(tensor);
      const int from = producer ? scene_.nodeOf(producer) : scene_.nodeOfInput.at(tensor.value);
      if (isGroup(to) && (from == to || !intoGroups.emplace(tensor.value, to).second)) return;
      scene_.edges.push_back({from, to, tensor.value});
    };
    for (const OperatorId op : subgraph_.order)
      for (const TensorId input : subgraph_.operators[op].inputs) add(input, scene_.nodeOf(op));
    for (int node = 0; node < scene_.nodeCount(); ++node)
      if (scene_.nodes[node].kind == SceneNode::Kind::Output) add(TensorId(scene_.nodes[node].id), node);
    scene_.edgeCount = static_cast<int>(scene_.edges.size());
  }

  void indexEdges(size_t boxCount) {
    std::vector<IndexLists::Entry> in, out;
    for (int edge = 0; edge < std::ssize(scene_.edges); ++edge) {
      in.emplace_back(scene_.edges[edge].to, edge);
      out.emplace_back(scene_.edges[edge].from, edge);
    }
    scene_.incoming = {boxCount, in};
    scene_.outgoing = {boxCount, out};
  }

  void writeGroupCards() {
    scene_.operatorsOfNode = {scene_.nodes.size(), members_};
    for (int node = 0; node < scene_.nodeCount(); ++node)
      if (isGroup(node))
        scene_.groupCards[node] =
            groupCard(scene_.flow, scene_.groups[scene_.nodes[node].id], scene_.operatorsOfNode[node],
                      hiddenPills_[{node, SceneNode::Kind::Input}], hiddenPills_[{node, SceneNode::Kind::Output}]);
  }

  layout::Node measure(int index) const {
    const SceneNode& node = scene_.nodes[index];
    layout::Node box{.height = 26};
    if (node.isPill()) {
      const float text = textWidth(pillText(scene_.flow, TensorId(node.id)), TextStyle::Body);
      box.width = std::max(64.0F, std::ceil((text + 24) / 8) * 8);
    } else {
      const QSizeF size = scene_.card(index).size();
      box = {static_cast<float>(size.width()), static_cast<float>(size.height())};
    }
    makeRoomForLabels(index, box);
    return box;
  }

  /// Labels stand right of their ports. Outputs that are alike share one.
  void makeRoomForLabels(int node, layout::Node& box) const {
    constexpr size_t mostLabels = 6;
    std::vector<int> ports;
    std::string first;
    float widest = 0;
    bool differ = false;
    for (const int edge : scene_.outgoing[node]) {
      if (ports.size() > mostLabels || std::ranges::count(ports, scene_.edges[edge].port) > 0) continue;
      const std::string label = edgeLabel(scene_.flow, scene_.tensorOf(edge));
      if (ports.empty()) first = label;
      differ = differ || label != first;
      widest = std::max(widest, std::ceil(textWidth(label, TextStyle::Small)));
      ports.push_back(scene_.edges[edge].port);
    }
    box.portSpacing = differ && ports.size() <= mostLabels ? widest + 12 : 14;
    // A few ports fit on one side of the middle, so that any of them can lead straight down.
    const float spread = box.portSpacing * (static_cast<float>(ports.size()) - 1) * (ports.size() <= 3 ? 2.0F : 1.0F);
    box.width = std::max(box.width, std::ceil((spread + 28) / 8) * 8);
    box.overhang = std::max(0.0F, widest - (ports.size() > 1 ? 20 : box.width / 2 + 6));
  }

  void indexRoutes() {
    std::vector<IndexLists::Entry> entries;
    for (int route = 0; route < std::ssize(scene_.edges); ++route) {
      const std::span<const layout::Point> own = scene_.ownPath(route);
      if (own.empty()) continue;
      for (auto strip = static_cast<int>(own.front().y / Scene::stripHeight);
           strip * Scene::stripHeight <= own.back().y; ++strip)
        entries.emplace_back(strip, route);
    }
    scene_.routesInStrip = {static_cast<size_t>(scene_.layout.bounds.height / Scene::stripHeight) + 1, entries};
  }

  Scene& scene_;
  const Subgraph& subgraph_;
  const Progress& progress_;
  std::vector<IndexLists::Entry> members_;
  std::map<std::pair<int, SceneNode::Kind>, int> hiddenPills_;
};

}  // namespace

Card Scene::card(int node) const {
  return nodes[node].kind == SceneNode::Kind::Group ? groupCards.at(node)
                                                    : operatorCard(flow, OperatorId(nodes[node].id));
}

ScenePtr buildScene(ModelPtr model, SubgraphId subgraph, const SceneOptions& options, const layout::Settings& settings,
                    const Progress& progress) {
  Dataflow flow(std::move(model), subgraph, options.foldConstants);
  NameGroups groups = NameGroups(flow.subgraph()).withRepeatsGrouped(flow.subgraph());
  GroupPaths collapsed = options.collapsed ? *options.collapsed : groupsCollapsedAtFirst(groups);
  const auto scene = std::make_shared<Scene>(Scene{std::move(flow), std::move(groups), std::move(collapsed)});
  progress.throwIfCancelled();
  SceneBuilder(*scene, progress).build(settings);
  return scene;
}

GroupPaths groupsCollapsedAtFirst(const NameGroups& groups) {
  constexpr int smallGraph = 1000, smallGroup = 200, tinyGroup = 3;
  GroupPaths paths;

  // The block that stands for its repeats stays open.
  std::set<int> shownOnce;
  for (int index = 0; index < groups.size(); ++index)
    for (size_t i = 1; i < groups[index].children.size(); ++i)
      if (groups[groups[index].children[i]].isRepeat)
        shownOnce.insert(groups[groups[index].children[i - 1]].firstPosition);
  for (int index = 1; index < groups.size(); ++index) {
    const NameGroup& group = groups[index];
    if (group.isRepeat && groups[NameGroups::root].operatorCount > smallGroup) paths.insert(group.path);
    if (groups[NameGroups::root].operatorCount > smallGraph && !shownOnce.contains(group.firstPosition) &&
        group.operatorCount > tinyGroup && group.operatorCount <= smallGroup &&
        groups[group.parent].operatorCount > smallGroup)
      paths.insert(group.path);
  }
  return paths;
}

}  // namespace flatlens
