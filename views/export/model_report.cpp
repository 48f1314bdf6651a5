#include "core/base/text.h"
#include "core/model/real_values.h"
#include "core/model/references.h"
#include "core/tools/export/model_tables.h"
#include "views/export/drawing_job.h"
#include "views/export/html_page.h"

namespace flatlens {
namespace {

/// Past this a browser scrolls too slowly, so groups are collapsed as the window has them at first.
constexpr size_t mostOperatorsExpanded = 6000;

class ModelReport {
 public:
  explicit ModelReport(DrawingJob& job) : job_(job), subject_(job.subject), model_(*subject_.model()) {}

  std::string write() {
    addSection("summary", "Summary", summary());
    addSection("graph", "Graph", graph());
    addSection("problems", "Problems", problems());
    if (!subject_.part()) addSection("fit", "Will it fit?", fitSection(model_, subject_.fit()));
    addSection("operators", "Operators", entityTable<OperatorRef>(operatorTable(subject_), "operator-table"));
    addSection("tensors", "Tensors", entityTable<TensorRef>(tensorTable(subject_), "tensor-table"));
    return htmlPage(subject_.name(), htmlHeader(subject_.name(), sections_) + body_,
                    {.dark = job_.style.dark, .scripted = true});
  }

 private:
  void addSection(const std::string& id, const std::string& name, const std::string& content) {
    sections_.emplace_back(id, name);
    body_ += fmt::format("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, name, content);
  }

  std::string figures() {
    int64_t operators = 0;
    for (const SubgraphId id : subject_.subgraphs()) operators += std::ssize(model_.subgraphs[id].order);
    Footprint total;
    if (subject_.part()) {
      for (const SubgraphFootprint& subgraph : measureFootprint(model_).subgraphs)
        if (subgraph.id == subject_.part()->subgraph) total = subgraph.total;
    } else {
      total = subject_.fit().footprint.total;
    }
    std::vector<std::pair<std::string, std::string>> figures{
        {groupedDigits(operators), "operators in " + counted(subject_.subgraphs().size(), "subgraph")},
        {groupedDigits(total.parameters), "parameters"},
        {byteSizeText(total.weightBytes), "of weights"}};
    if (model_.dialect().declaresShapes)
      figures.emplace_back(groupedDigits(total.multiplyAccumulates), "multiply-accumulates");
    if (!subject_.part() && subject_.fit().file)
      figures.emplace(figures.begin(), byteSizeText(subject_.fit().file->bytes),
                      fmt::format("{} file", model_.format->name));
    return htmlFigures(figures);
  }

  std::string summary() {
    using enum ExportTable::Kind;
    std::string html = figures();
    if (const std::optional<ExportPart>& part = subject_.part())
      html += fmt::format("<p>This report covers {}{} only. That of the whole model also tells whether it fits.</p>\n",
                          part->operators.empty() ? "" : "some operators of ",
                          escapedHtml(describe(model_, part->subgraph)));
    if (!model_.description.empty()) html += fmt::format("<p>{}</p>\n", escapedHtml(model_.description));
    if (subject_.subgraphs().empty()) return html;
    const SubgraphId first = subject_.subgraphs().front();
    const Subgraph& subgraph = model_.subgraphs[first];
    ExportTable ports{
        {{"", "Port"}, {"", "Tensor", Reference}, {"", "Name", LongText}, {"", "Type"}, {"", "Quantization"}}};
    for (const auto& [side, ids] : {std::pair("input", &subgraph.inputs), {"output", &subgraph.outputs}})
      for (const TensorId id : *ids)
        if (const Tensor* tensor = subgraph.tensors.find(id))
          ports.rows.push_back({side, referenceText(TensorRef{first, id}), tensor->name,
                                declaredArrayText(model_, *tensor), quantizationFormula(tensor->quantization)});
    html += htmlTable(ports, {.id = "port-table"});
    std::vector<std::string> signatures, metadata;
    for (const Signature& signature : model_.signatures) signatures.push_back(escapedHtml(signature.key));
    for (const Metadata& entry : model_.metadata) metadata.push_back(escapedHtml(entry.name));
    for (const auto& [caption, names] : {std::pair("Signatures", &signatures), {"Metadata", &metadata}})
      if (!names->empty()) html += fmt::format("<p class=\"faint\">{}: {}</p>\n", caption, fmt::join(*names, ", "));
    return html;
  }

  std::string graph() {
    std::string choices, drawings, notes;
    for (const SubgraphId id : subject_.subgraphs()) {
      subject_.progress().throwIfCancelled();
      const bool isHuge = model_.subgraphs[id].order.size() > mostOperatorsExpanded;
      const ScenePtr scene = isHuge ? job_.layOut(id, {job_.style.scene.foldConstants, std::nullopt}) : job_.scene(id);
      const std::string name = escapedHtml(describe(model_, id));
      if (isHuge && !scene->collapsed.empty())
        notes += fmt::format("<p class=\"faint\">The groups of {} are collapsed, as it has over {} operators.</p>\n",
                             name, groupedDigits(mostOperatorsExpanded));
      GraphMarks marks;
      for (const Problem& problem : subject_.problems())
        if (owningSubgraph(problem.where) == id) markProblem(marks, problem);
      const ScenePage light(scene, false, job_.style.colouring, marks);
      const ScenePage dark(scene, true, job_.style.colouring, marks);
      choices += fmt::format("<option value=\"{}\">{}</option>", id.value, name);
      drawings += fmt::format(
          "<div class=\"drawing\" id=\"sg:{}\"{}><div class=\"light\">{}</div><div class=\"dark\">{}</div></div>\n",
          id.value, pages_.empty() ? "" : " hidden", light.svgElement(), dark.svgElement());
      pages_.emplace(id, light);
    }
    if (pages_.empty()) return "<p>The model has no subgraph.</p>\n";
    return fmt::format(R"(<div class="tools"><select id="subgraph" aria-label="Subgraph"{}>{}</select>
<input id="search" type="search" placeholder="Find an operator or a tensor" aria-label="Find">
<button id="previous" aria-label="Previous match">↑</button><button id="next" aria-label="Next match">↓</button>
<span id="matches" class="faint" aria-live="polite"></span>
<button id="zoom-out" aria-label="Zoom out">−</button><button id="zoom-actual">100%</button>
<button id="zoom-in" aria-label="Zoom in">+</button><button id="zoom-fit">Fit</button></div>
<div id="stage" tabindex="0">
{}<svg id="overlay"></svg></div>
<dl id="details" hidden></dl>
<p class="faint">Drag to move, Ctrl and the wheel to zoom, and click a card for its details.</p>
{})",
                       pages_.size() > 1 ? "" : " hidden", choices, drawings, notes);
  }

  std::string problems() {
    if (!model_.dialect().canBeChecked)
      return fmt::format("<p>A {} is checked once it is converted.</p>\n", model_.format->noun);
    if (subject_.problems().empty()) return "<p>No errors and no warnings.</p>\n";
    return problemsHtml(subject_.problems(), "problem-table");
  }

  /// Each row tells the script where its entity is drawn. The first columns are the reference and its two numbers.
  template <typename Ref>
  std::string entityTable(const ExportTable& table, const std::string& id) {
    const auto attributes = [&](size_t row) {
      const std::vector<std::string>& cells = table.rows[row];
      const Ref ref{SubgraphId(parseInteger(cells[1])), decltype(Ref::id)(parseInteger(cells[2]))};
      const ScenePage& page = pages_.at(ref.subgraph);
      const int node = nodeShowing(page.scene(), ref);
      if (node < 0) return fmt::format(" id=\"{}\"", cells[0]);
      const QRect box = page.scene().rect(node).translated(-page.area().topLeft()).toRect();
      return fmt::format(R"( id="{}" data-box="{} {} {} {}")", cells[0], box.x(), box.y(), box.width(), box.height());
    };
    return htmlTable(table, {.id = id, .rowAttributes = attributes});
  }

  DrawingJob& job_;
  ExportSubject& subject_;
  const Model& model_;
  std::map<SubgraphId, ScenePage> pages_;
  std::vector<std::pair<std::string, std::string>> sections_;
  std::string body_;
};

}  // namespace

ExportedFiles reportFile(DrawingJob& job) { return {exportedText(".html", ModelReport(job).write())}; }

std::string problemsHtml(const std::vector<Problem>& problems, const std::string& id) {
  using enum ExportTable::Kind;
  ExportTable table{{{"", "Severity"}, {"", "Where", Reference}, {"", "Problem", LongText}, {"", "Code"}}};
  for (const Problem& problem : problems)
    table.rows.push_back({std::string(severityName(problem.severity)), locationText(problem.where), problem.message,
                          std::string(problem.code)});
  return htmlTable(table, {.id = id, .rowAttributes = [&](size_t row) {
                             return fmt::format(" class=\"{}\"", table.rows[row].front());
                           }});
}

}  // namespace flatlens
