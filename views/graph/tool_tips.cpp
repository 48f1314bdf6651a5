#include "views/graph/tool_tips.h"

#include "core/base/text.h"
#include "core/model/real_values.h"
#include "views/graph/graph_text.h"

namespace flatlens {
namespace {

QString richTip(std::string_view heading, std::initializer_list<std::string_view> lines) {
  const auto escaped = [](std::string_view text) {
    return QString::fromStdString(elidedToWidth(text, TextStyle::Body, 640)).toHtmlEscaped();
  };
  QString html = "<p style='white-space:pre'><b>" + escaped(heading) + "</b>";
  for (const std::string_view line : lines)
    if (!line.empty()) html += "<br>" + escaped(line);
  return html + "</p>";
}

QString tensorTip(const Scene& scene, TensorId id, std::string_view hint = {}) {
  const Tensor* tensor = scene.flow.subgraph().tensors.find(id);
  if (!tensor) return {};
  const std::string heading =
      fmt::format("Tensor {}: {} {}", id.value, lowerTypeName(tensor->type), declaredShapeText(*tensor));
  return richTip(heading, {tensor->name, quantizationFormula(tensor->quantization), hint});
}

QString groupTip(const Scene& scene, int group, std::string_view hint) {
  return richTip(scene.groups[group].path, {counted(scene.groups[group].operatorCount, "operator"), hint});
}

}  // namespace

QString toolTipAt(const Scene& scene, const SceneHit& hit) {
  if (hit.route >= 0) return tensorTip(scene, scene.tensorOf(hit.route));
  if (hit.box < 0) return {};
  if (const layout::StubTag* tag = scene.tag(hit.box)) {
    if (tag->edges.size() == 1)
      return tensorTip(scene, scene.tensorOf(tag->edges.front()), "Click to go to the other end");
    return richTip(counted(tag->edges.size(), "long edge"), {"Click to choose where to go"});
  }
  const SceneNode& node = scene.nodes[hit.box];
  if (node.isPill())
    return tensorTip(scene, TensorId(node.id), node.kind == SceneNode::Kind::Input ? "An input" : "An output");
  if (node.kind == SceneNode::Kind::Group) return groupTip(scene, node.id, "Double-click to expand");
  if (hit.row >= 0)
    if (const CardRow row = scene.card(hit.box).rows[hit.row]; row.kind == CardRow::Kind::Operand)
      return tensorTip(scene, scene.flow.storedForm(row.tensor));
  const Operator& op = scene.flow.subgraph().operators[OperatorId(node.id)];
  const size_t folded = scene.operatorsOfNode[hit.box].size() - 1;
  return richTip(fmt::format("Operator {}: {}", node.id, op.type()),
                 {operatorName(scene.flow.subgraph(), op), opSpec(op.type()).help,
                  folded > 0 ? counted(folded, "operator") + " folded in" : ""});
}

QString railToolTip(const Scene& scene, int group) { return groupTip(scene, group, "Click to collapse"); }

QString nodeTitle(const Scene& scene, int index) {
  const SceneNode& node = scene.nodes[index];
  if (node.isPill()) return QString::fromStdString(pillText(scene.flow, TensorId(node.id)));
  if (node.kind == SceneNode::Kind::Group)
    return QString::fromStdString(elidedToWidth(scene.groups[node.id].path, TextStyle::Body, 400));
  const Operator& op = scene.flow.subgraph().operators[OperatorId(node.id)];
  const std::string_view name = operatorName(scene.flow.subgraph(), op);
  return QString::fromStdString(elidedToWidth(
      fmt::format("{} {}{}{}", op.type(), node.id, name.empty() ? "" : ": ", name), TextStyle::Body, 400));
}

}  // namespace flatlens
