#include "views/diff/html_report.h"

#include <set>

#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

#include "core/base/text.h"
#include "views/diff/diff_marks.h"
#include "views/diff/error_chart.h"
#include "views/document/plain_text.h"
#include "views/graph/graph_export.h"

namespace flatlens {
namespace {

constexpr size_t mostHtmlRows = 500;
constexpr int mostHtmlGraphs = 20;
constexpr size_t mostOperatorsDrawnWhole = 60;

constexpr std::string_view htmlHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
body { font: 14px/1.45 Inter, system-ui, sans-serif; color: #1f2328; background: #fff; margin: 2em auto; padding: 0 1.5em; max-width: 80em }
h1 { font-size: 1.5em; overflow-wrap: anywhere }
h2 { font-size: 1.15em; margin: 1.8em 0 .5em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .25em 1.2em .25em 0; border-bottom: 1px solid #e2e5e9; white-space: nowrap }
th { color: #59636e; font-weight: 600 }
td:nth-last-child(-n+2) { white-space: normal; overflow-wrap: anywhere; min-width: 7em }
.graph { max-height: 85vh; overflow: auto; border: 1px solid #e2e5e9; border-radius: 6px; text-align: center; background: {canvas} }
.chart svg { max-width: 100%; height: auto }
</style>
)";

std::string escapedHtml(std::string_view text) { return toQt(text).toHtmlEscaped().toStdString(); }

/// Without the XML declaration, which has no place inside HTML.
std::string_view svgElement(std::string_view file) { return file.substr(file.find("<svg")); }

void appendHtmlTable(std::string& html, const ReportTable& table) {
  html += fmt::format("<h2>{}</h2>\n<table>\n", table.title);
  for (const std::vector<std::string>& row : table.rows) {
    html += "<tr>";
    for (const std::string& cell : row)
      html += fmt::format("<{0}>{1}</{0}>", &row == &table.rows.front() ? "th" : "td", escapedHtml(cell));
    html += "</tr>\n";
  }
  html += "</table>\n";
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
    changed[change->side()].insert(subgraphOfEntity(change->where[change->side()]));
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
        {.ignored = unmarked, .collapseUnchanged = model.subgraphs[pair[side]].order.size() > mostOperatorsDrawnWhole});
    const ScenePtr scene = buildScene(drawing.model(), drawing.subgraph(), {.collapsed = std::nullopt}, {}, progress);
    const Bytes svg = markedSceneSvg(*scene, GraphTheme::of(false), diffMarks(drawing, report.numbers, palette));
    html += fmt::format("<h2>Graph of {}</h2>\n<p>{}</p>\n<div class=\"graph\">{}</div>\n",
                        escapedHtml(entityTitle(model, pair[side])), legend, svgElement(svg.text()));
  }
  if (count > mostHtmlGraphs)
    html += fmt::format("<p>Not drawn: {}.</p>\n", counted(count - mostHtmlGraphs, "more changed subgraph"));
}

}  // namespace

std::string htmlReport(const Report& report, const Progress& progress) {
  const QPalette light(Qt::white);
  const auto name = [&](Side side) { return escapedHtml(printable(report.comparison.sides[side].name)); };
  std::string html = toQt(htmlHead).replace("{canvas}", GraphTheme::of(false).canvas.name()).toStdString();
  html += fmt::format(
      "<title>{0} → {1}</title></head>\n<body>\n<h1>Comparison of two models</h1>\n<p><b>A</b> {0}<br><b>B</b> "
      "{1}</p>\n<ul>\n",
      name(SideA), name(SideB));
  for (const std::string& line : reportSummary(report)) html += fmt::format("<li>{}</li>\n", escapedHtml(line));
  html += "</ul>\n";
  if (report.numbers) appendHtmlChart(html, *report.numbers, light);
  appendHtmlGraphs(html, report, light, progress);
  for (const ReportTable& table : reportTables(report, mostHtmlRows)) appendHtmlTable(html, table);
  return html + "</body></html>\n";
}

}  // namespace flatlens
