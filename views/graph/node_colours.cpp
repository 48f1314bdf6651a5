#include "views/graph/node_colours.h"

#include "core/base/text.h"
#include "core/model/operator_facts.h"
#include "core/ops/cost.h"
#include "core/targets/target.h"

namespace flatlens {
namespace {

QString withPrefix(double value) {
  constexpr std::array prefixes{"", " k", " M", " G", " T", " P"};
  size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) value /= 1000;
  return QString::number(value, 'g', 3) + prefixes[prefix];
}

void colourByNumbers(const Scene& scene, const Colouring& colouring, const GraphTheme& theme, NodeColours& result) {
  std::function<double(OperatorId)> valueOf;
  result.format = withPrefix;
  if (colouring.mode == ColourMode::WeightBytes) {
    result.title = "Weight bytes";
    result.format = [](double bytes) { return QString::fromStdString(byteSizeText(static_cast<uint64_t>(bytes))); };
    valueOf = [&](OperatorId op) {
      return static_cast<double>(weightBytesOf(scene.flow.model(), {scene.flow.id(), op}));
    };
  } else if (colouring.mode == ColourMode::MultiplyAccumulates) {
    result.title = "Multiply-accumulates";
    valueOf = [&](OperatorId op) {
      return static_cast<double>(declaredMultiplyAccumulates(scene.flow.model(), {scene.flow.id(), op}));
    };
  } else {
    result.title = colouring.title;
    // A value for no operator in the scene stretches the scale too, which lets two views share one.
    for (const auto& [op, value] : colouring.values)
      if (std::isfinite(value)) result.largest = std::max(result.largest, value);
    if (colouring.format) result.format = colouring.format;
    valueOf = [&](OperatorId op) {
      const auto found = colouring.values.find(op);
      return found != colouring.values.end() && std::isfinite(found->second) ? found->second : 0;
    };
  }
  result.values.resize(scene.nodes.size());
  for (int node = 0; node < scene.nodeCount(); ++node) {
    for (const int op : scene.operatorsOfNode[node]) result.values[node] += valueOf(OperatorId(op));
    result.largest = std::max(result.largest, result.values[node]);
  }
  for (int node = 0; node < scene.nodeCount(); ++node)
    if (result.values[node] > 0)
      result.colours[node] = theme.heatColour(std::sqrt(result.values[node] / result.largest)).rgb();
}

void colourByCategory(const Scene& scene, const GraphTheme& theme, NodeColours& result) {
  result.title = "Category";
  std::set<Category> used;
  for (int node = 0; node < scene.nodeCount(); ++node) {
    if (scene.nodes[node].kind != SceneNode::Kind::Operator) continue;
    used.insert(scene.nodes[node].category);
    result.colours[node] = theme.categoryColour(scene.nodes[node].category).rgb();
  }
  for (const auto& [node, card] : scene.groupCards)
    for (const auto& [category, share] : card.mix) used.insert(category);
  for (const Category category : used)
    result.keys.push_back(
        {theme.categoryColour(category), QString::fromStdString(std::string(categoryName(category)))});
}

void colourByType(const Scene& scene, const GraphTheme& theme, NodeColours& result) {
  result.title = "Output type";
  const Subgraph& subgraph = scene.flow.subgraph();
  std::set<ElementType> used;
  for (int node = 0; node < scene.nodeCount(); ++node) {
    if (scene.nodes[node].kind != SceneNode::Kind::Operator) continue;
    const Operator& op = subgraph.operators[OperatorId(scene.nodes[node].id)];
    if (const Tensor* output = op.outputs.empty() ? nullptr : subgraph.tensors.find(op.outputs.front())) {
      used.insert(output->type);
      result.colours[node] = theme.typeColour(output->type).rgb();
    }
  }
  for (const ElementType type : used)
    result.keys.push_back({theme.typeColour(type), QString::fromStdString(lowerTypeName(type))});
}

/// A collapsed group has the colour of the slow way if any of its operators goes that way.
void colourByRunner(const Scene& scene, const Target& target, const GraphTheme& theme, NodeColours& result) {
  result.title = QString::fromStdString(fmt::format("On {}", target.name));
  const QColor delegated = theme.categoryColour(Category::Layer), own = theme.heatColour(1);
  const Placements placements = target.place(scene.flow.model(), scene.flow.id());
  for (int node = 0; node < scene.nodeCount(); ++node) {
    const auto& operators = scene.operatorsOfNode[node];
    const bool isLeftOut =
        !target.delegate.empty() && std::ranges::any_of(operators, [&](int op) { return !placements[op].isDelegated; });
    if (!operators.empty()) result.colours[node] = (isLeftOut ? own : delegated).rgb();
  }
  if (!target.delegate.empty())
    result.keys.push_back({delegated, QString::fromStdString(std::string(target.delegate))});
  result.keys.push_back({target.delegate.empty() ? delegated : own, "Built-in kernels"});
}

}  // namespace

NodeColours colourNodes(const Scene& scene, const Colouring& colouring, const GraphTheme& theme) {
  NodeColours result{.colours = std::vector<QRgb>(scene.nodes.size(), theme.neutralColour().rgb())};
  if (colouring.mode == ColourMode::Category)
    colourByCategory(scene, theme, result);
  else if (colouring.mode == ColourMode::Runner)
    colourByRunner(scene, *colouring.target, theme, result);
  else if (colouring.mode == ColourMode::Type)
    colourByType(scene, theme, result);
  else
    colourByNumbers(scene, colouring, theme, result);
  return result;
}

}  // namespace flatlens
