#include "views/diff/html_report.h"

#include <set>

#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

#include "core/base/text.h"
#include "views/diff/diff_marks.h"
#include "views/diff/error_chart.h"
#include "views/export/html_page.h"
#include "views/export/scene_page.h"

namespace flatlens {
namespace {

constexpr size_t mostHtmlRows = 500;
constexpr int mostHtmlGraphs = 20;

/// Without the XML declaration, which has no place inside HTML.
std::string_view svgElement(std::string_view file) { return file.substr(file.find("<svg")); }

void appendHtmlTable(std::string& html, const ReportTable& table) {
  ExportTable cells{.rows = {table.rows.begin() + 1, table.rows.end()}};
  for (const std::string& heading : table.rows.front()) {
    const bool wraps = cells.columns.size() + 2 >= table.rows.front().size();
    cells.columns.push_back(
        {"", heading.empty() ? " " : heading, wraps ? ExportTable::Kind::LongText : ExportTable::Kind::Text});
  }
  html += fmt::format("<h2>{}</h2>\n{}", table.title, htmlTable(cells));
  if (table.rowsLeftOut > 0)
    html += fmt::format("<p>And {} more, which the JSON and CSV reports list.</p>\n", table.rowsLeftOut);
}

void appendHtmlChart(std::string& html, const NumericComparison& numbers, const QPalette& palette) {
  const QRect area(0, 0, 1000, 260);
  QBuffer buffer;
  QSvgGenerator generator;
  generator.setOutputDevice(&buffer);
  generator.setResolution(96);
  generator.setSize(area.size());
  generator.setViewBox(area);
  generator.setTitle("Error by layer");
  QPainter painter(&generator);
  painter.setFont(QFont("sans-serif", 9));
  paintErrorChart(painter, area, numbers, palette);
  painter.end();
  html +=
      fmt::format("<h2>Error by layer</h2>\n<div class=\"chart\">{}</div>\n", svgElement(buffer.data().toStdString()));
}

void appendHtmlGraphs(std::string& html, const Report& report, const QPalette& palette, const Progress& progress) {
  const Comparison& comparison = report.comparison;
  const ChangeKinds unmarked = unmarkedKinds(report);
  Both<std::set<SubgraphId>> changed;
  for (const Change* change : Report{comparison, nullptr, unmarked}.changes())
    changed[change->side()].insert(owningSubgraph(change->where[change->side()]));
  std::string legend;
  for (const auto& [status, word] : {std::pair(OperatorStatus::Added, "added"),
                                     {OperatorStatus::Removed, "removed"},
                                     {OperatorStatus::Changed, "changed"}}) {
    const OperatorTint tint = statusTint(status, palette);
    legend += fmt::format("<b style=\"color: {}\">{} {}</b>&emsp;", tint.colour.name().toStdString(),
                          tint.symbol.toStdString(), word);
  }

  int count = 0;
  for (const Both<SubgraphId> pair : subgraphPairs(comparison)) {
    const auto hasChanges = [&](Side side) { return pair[side] && changed[side].contains(pair[side]); };
    if ((count > 0 && !hasChanges(SideA) && !hasChanges(SideB)) || ++count > mostHtmlGraphs) continue;
    const Side side = pair[SideB] ? SideB : SideA;
    const Model& model = comparison.model(side);
    const DiffDrawing drawing(
        comparison, pair,
        {.ignored = unmarked, .collapseUnchanged = model.subgraphs[pair[side]].order.size() > mostOperatorsShownWhole});
    const ScenePtr scene = buildScene(drawing.model(), drawing.subgraph(), {.collapsed = std::nullopt}, {}, progress);
    const ScenePage page(scene, false, {}, diffMarks(drawing, report.numbers, palette));
    html += fmt::format("<h2>Graph of {}</h2>\n<p>{}</p>\n<div class=\"graph\">{}</div>\n",
                        escapedHtml(entityTitle(model, pair[side])), legend, page.svgElement());
  }
  if (count > mostHtmlGraphs)
    html += fmt::format("<p>Not drawn: {}.</p>\n", counted(count - mostHtmlGraphs, "more changed subgraph"));
}

}  // namespace

std::string htmlReport(const Report& report, const Progress& progress) {
  const QPalette light(Qt::white);
  const auto name = [&](Side side) { return report.comparison.sides[side].name; };
  std::string html = fmt::format("<h1>Comparison of two models</h1>\n<p><b>A</b> {}<br><b>B</b> {}</p>\n<ul>\n",
                                 escapedHtml(name(SideA)), escapedHtml(name(SideB)));
  for (const std::string& line : reportSummary(report)) html += fmt::format("<li>{}</li>\n", escapedHtml(line));
  html += "</ul>\n";
  if (report.numbers) appendHtmlChart(html, *report.numbers, light);
  appendHtmlGraphs(html, report, light, progress);
  for (const ReportTable& table : reportTables(report, mostHtmlRows)) appendHtmlTable(html, table);
  return htmlPage(name(SideA) + " → " + name(SideB), html);
}

}  // namespace flatlens
