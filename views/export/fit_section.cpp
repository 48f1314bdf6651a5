#include "core/base/text.h"
#include "core/model/references.h"
#include "views/export/drawing_job.h"
#include "views/export/html_page.h"

namespace flatlens {
namespace {

/// Time runs to the right and offsets upward.
std::string arenaChart(const Model& model, const ArenaPlan& plan) {
  constexpr double left = 70, top = 22, width = 1090, height = 280;
  constexpr int mostTicks = 10;
  const auto steps = static_cast<int>(plan.steps.size());
  const auto x = [&](double step) { return left + width * step / steps; };
  const auto y = [&](double offset) { return top + height * (1 - offset / static_cast<double>(plan.bytes)); };
  std::string svg =
      R"(<svg id="arena" viewBox="0 0 1180 345" role="img" aria-label="Lifetimes and offsets of activations">)";
  for (int quarter = 0; quarter <= 4; ++quarter) {
    const int64_t offset = plan.bytes / 4 * quarter;
    svg += fmt::format(R"(<path d="M{0} {1:.1f}h{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
                       left, y(offset), width, left - 8, byteSizeText(offset));
  }
  for (int step = 0; step < steps; step += (steps + mostTicks - 1) / mostTicks) {
    const ArenaStep& at = plan.steps[step];
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(step + 0.5), top + height + 16,
                       at.op            ? referenceText(OperatorRef{at.subgraph, at.op})
                       : at.beforeStart ? "start"
                                        : "inputs");
  }
  const std::string_view outline = steps > 400 ? " style=\"stroke: none\"" : "";
  svg += fmt::format("\n<g{}>", outline);
  for (const ArenaBlock& block : plan.blocks) {
    const bool atPeak = block.firstStep <= plan.peakStep && plan.peakStep <= block.lastStep;
    svg += fmt::format(R"(<rect data-ref="{}"{} x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}">)"
                       "<title>{}: {} at offset {}</title></rect>\n",
                       locationText(block.owner()), atPeak ? " class=\"peak\"" : "", x(block.firstStep),
                       y(block.offset + block.bytes), std::max(0.5, x(block.lastStep + 1) - x(block.firstStep)),
                       std::max(1.0, y(block.offset) - y(block.offset + block.bytes)),
                       escapedHtml(describe(model, block)), byteSizeText(block.bytes), groupedDigits(block.offset));
  }
  svg += fmt::format(R"(</g><text x="{:.1f}" y="{}" text-anchor="middle">peak ▾</text>)", x(plan.peakStep + 0.5) - 12,
                     top - 6);
  return svg + fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">order of execution</text></svg>)",
                           left + width / 2, top + height + 36);
}

std::string arenaHtml(const Model& model, const FitReport& fit) {
  std::string html = "<h3>Activation memory</h3>\n";
  if (!fit.arena) return html + fmt::format("<p>There is no plan: {}</p>\n", escapedHtml(fit.whyNoArena));
  const ArenaPlan& plan = *fit.arena;
  html += fmt::format(
      "<p>TFLite Micro needs {} bytes: {} for activations and scratch, {} for variables, and {} for its records and "
      "its kernels. {}</p>\n",
      groupedDigits(plan.requiredBytes), groupedDigits(plan.bytes), groupedDigits(plan.variableBytes),
      groupedDigits(plan.recordBytes + plan.kernelBytes), escapedHtml(arenaCaveat(plan)));
  for (const std::string& note : plan.notes) html += fmt::format("<p>{}</p>\n", escapedHtml(note));
  if (plan.bytes == 0) return html;
  return html + arenaChart(model, plan) +
         fmt::format(
             "\n<p class=\"faint\">Each block is a tensor; click it to find it in the graph. Those in orange make the "
             "peak of {} at {}.</p>\n",
             byteSizeText(plan.peakLiveBytes), escapedHtml(describe(model, plan.steps[plan.peakStep])));
}

std::string filePartsHtml(const FileParts& file) {
  ExportTable table{{{"", "Part"}, {"", "Size", ExportTable::Kind::ByteSize}, {"", "Share"}}};
  for (const FilePart& part : file.parts)
    table.rows.push_back({std::string(part.label), std::to_string(part.bytes), ""});
  const auto bar = [&](size_t row, size_t column) {
    const double percent = 100.0 * static_cast<double>(file.parts[row].bytes) / static_cast<double>(file.bytes);
    return column == 2 ? fmt::format(R"(<i class="bar" style="width: {:.0f}px"></i>{:.1f}%)", percent * 3, percent)
                       : "";
  };
  return "<h3>Where the file's bytes go</h3>\n" + htmlTable(table, {.cellMarkup = bar}) +
         (file.externalBytes > 0
              ? fmt::format("<p>Another {} of weights lie in other files.</p>\n", byteSizeText(file.externalBytes))
              : "");
}

std::string groupsHtml(const ModelFootprint& footprint) {
  using enum ExportTable::Kind;
  ExportTable table{{{"", "Subgraph", Reference},
                     {"", "Group", LongText},
                     {"", "Operators", Number},
                     {"", "Parameters", Number},
                     {"", "Weights", ByteSize},
                     {"", "Outputs", ByteSize},
                     {"", "MACs", Number}}};
  for (const SubgraphFootprint& subgraph : footprint.subgraphs) {
    const auto add = [&](const std::string& name, size_t operators, const Footprint& cost) {
      table.rows.push_back({locationText(subgraph.id), name, std::to_string(operators), std::to_string(cost.parameters),
                            std::to_string(cost.weightBytes), std::to_string(cost.outputBytes),
                            std::to_string(cost.multiplyAccumulates)});
    };
    add("(all)", subgraph.operators.size(), subgraph.total);
    for (const GroupFootprint& group : subgraph.groups) add(group.path, group.operatorCount, group.footprint);
  }
  return table.rows.size() < 2 ? "" : "<h3>Cost by group</h3>\n" + htmlTable(table, {.id = "group-table"});
}

std::string runtimesHtml(const FitReport& fit) {
  using enum ExportTable::Kind;
  ExportTable table{
      {{"", "Operator"}, {"", "Version", Number}, {"", "Uses", Number}, {"", "Since runtime"}, {"", "Micro kernel"}}};
  for (const OperatorUse& use : fit.runtime.operators)
    table.rows.push_back(
        {use.type, std::to_string(use.version), std::to_string(use.count), use.since, use.inMicro ? "yes" : "no"});
  std::string html = "<h3>Operators and runtimes</h3>\n" + htmlTable(table, {.id = "version-table"});
  if (!fit.runtime.declaredRuntime.empty())
    html += fmt::format("<p>The file itself asks for runtime {}.</p>\n", escapedHtml(fit.runtime.declaredRuntime));
  html += "<h3>TFLite Micro</h3>\n";
  if (!fit.microProblems.empty()) html += problemsHtml(fit.microProblems, "micro-table");
  html += "<pre>";
  for (const std::string_view line : split(trimmed(fit.resolverSource), '\n')) html += escapedHtml(line) + '\n';
  return html + "</pre>\n";
}

}  // namespace

std::string fitSection(const Model& model, const FitReport& fit) {
  const bool hasRuntime = model.dialect().hasTargets;
  std::vector<std::pair<std::string, std::string>> figures;
  if (fit.arena)
    figures.emplace_back(byteSizeText(fit.arena->requiredBytes),
                         fit.arena->isExact() ? "of arena" : "of arena, at least");
  if (hasRuntime) {
    figures.emplace_back(oldestRuntimeText(fit.runtime), "oldest runtime");
    figures.emplace_back(countErrors(fit.microProblems) == 0 ? "No obstacle found" : "Cannot run", "on TFLite Micro");
  }
  return htmlFigures(figures) + arenaHtml(model, fit) + (fit.file ? filePartsHtml(*fit.file) : "") +
         (hasRuntime ? groupsHtml(fit.footprint) + runtimesHtml(fit) : "");
}

}  // namespace flatlens
