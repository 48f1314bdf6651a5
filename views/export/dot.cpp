#include "core/base/text.h"
#include "core/model/references.h"
#include "views/export/drawing_job.h"

namespace flatlens {
namespace {

/// For the inside of quotes. Graphviz reads backslashes and entities there, and takes only so long a string.
std::string dotText(std::string_view text) {
  constexpr size_t longest = 500;
  std::string escaped;
  for (const char letter : printable(text.substr(0, longest))) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter;
    if (letter == '&') escaped += "amp;";
  }
  return text.size() > longest ? escaped + "…" : escaped;
}

std::string dotColour(const QColor& colour) { return '"' + colour.name().toStdString() + '"'; }

/// The window's cards and edges, with the layout left to Graphviz.
class DotSubgraph {
 public:
  DotSubgraph(std::string& dot, const Dataflow& flow, const GraphTheme& theme)
      : dot_(dot), flow_(flow), subgraph_(flow.subgraph()), theme_(theme) {}

  void write() {
    for (const TensorId input : subgraph_.inputs)
      if (!flow_.connections().producer(input)) writePill("input", input);
    for (const OperatorId op : subgraph_.order)
      if (!flow_.isFolded(op)) writeCard(op);
    for (const TensorId output : subgraph_.outputs) writePill("output", output);
    for (const OperatorId op : subgraph_.order)
      for (const TensorId input : subgraph_.operators[op].inputs) writeEdge(input, nodeId("op", op.value));
    for (const TensorId output : subgraph_.outputs) writeEdge(output, nodeId("output", shownIndex(output)));
  }

 private:
  std::string nodeId(std::string_view kind, int index) const {
    return fmt::format("\"{}:{}:{}\"", kind, flow_.id().value, index);
  }

  void writePill(std::string_view side, TensorId id) {
    const Tensor* tensor = subgraph_.tensors.find(id);
    dot_ += fmt::format("  {} [label=\"{}\", fillcolor={}, fontcolor={}];\n", nodeId(side, shownIndex(id)),
                        dotText(tensor && !tensor->name.empty() ? tensor->name : pillText(flow_, id)),
                        dotColour(theme_.pill), dotColour(theme_.text));
  }

  void writeCard(OperatorId id) {
    const Operator& op = subgraph_.operators[id];
    const Card card = operatorCard(flow_, id);
    std::string label = dotText(op.type()) + " #" + dotText(card.corner);
    for (const CardRow& row : card.rows)
      label += "\\n" + dotText(row.value.empty() ? row.label : row.label + ": " + row.value);
    if (!card.footer.empty()) label += "\\n" + dotText(card.footer);
    dot_ +=
        fmt::format("  {} [label=\"{}\", fillcolor={}, tensor_name=\"{}\"];\n", nodeId("op", id.value), label,
                    dotColour(theme_.categoryColour(opSpec(op.type()).category)), dotText(operatorName(subgraph_, op)));
  }

  void writeEdge(TensorId tensor, const std::string& to) {
    if (!flow_.travels(tensor)) return;
    const OperatorId producer = flow_.connections().producer(tensor);
    dot_ += fmt::format("  {} -> {} [label=\" {}\", tensor={}];\n",
                        producer ? nodeId("op", producer.value) : nodeId("input", shownIndex(tensor)), to,
                        dotText(edgeLabel(flow_, tensor)), nodeId("t", shownIndex(tensor)));
  }

  std::string& dot_;
  const Dataflow& flow_;
  const Subgraph& subgraph_;
  const GraphTheme& theme_;
};

}  // namespace

ExportedFiles dotFile(DrawingJob& job) {
  const GraphTheme& theme = GraphTheme::of(job.style.dark);
  std::string dot = fmt::format(
      "digraph model {{\n"
      "graph [bgcolor={0}, color={1}, fontcolor={2}, {6}, fontsize=12, ranksep=0.3];\n"
      "node [shape=box, style=\"filled,rounded\", penwidth=0, height=0.3, fontcolor={3}, {6}, fontsize=10];\n"
      "edge [color={4}, fontcolor={5}, arrowsize=0.6, {6}, fontsize=9];\n",
      dotColour(theme.canvas), dotColour(theme.cardBorder), dotColour(theme.text), dotColour(theme.headerText),
      dotColour(theme.edge), dotColour(theme.edgeText), "fontname=\"Inter,Arial,sans-serif\"");
  const std::vector<SubgraphId> subgraphs = job.subject.subgraphs();
  for (const SubgraphId id : subgraphs) {
    job.subject.progress().throwIfCancelled();
    const Dataflow flow(job.subject.model(), id, job.style.scene.foldConstants);
    if (subgraphs.size() > 1)
      dot += fmt::format("subgraph cluster_{0} {{\n  label=\"{0}: {1}\";\n", id.value, dotText(flow.subgraph().name));
    DotSubgraph(dot, flow, theme).write();
    if (subgraphs.size() > 1) dot += "}\n";
  }
  return {exportedText(".dot", dot + "}\n")};
}

}  // namespace flatlens
