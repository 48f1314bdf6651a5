// The report for people.

#include "core/tools/diff/report.h"

#include <map>

#include "core/base/text.h"
#include "core/model/references.h"

namespace flatlens {
namespace {

using Row = std::vector<std::string>;

std::string tensorLabel(const Comparison& comparison, const TensorError& tensor) {
  return entityReference(tensor.subject()) + " " + entityTitle(comparison.model(SideB), tensor.subject());
}

std::string changeCounts(const Report& report) {
  std::array<int64_t, changeKindNames.size()> counts{};
  const std::vector<const Change*> changes = report.changes();
  for (const Change* change : changes) ++counts[static_cast<size_t>(change->kind)];
  std::vector<std::string> parts;
  for (size_t kind = 0; kind < counts.size(); ++kind)
    if (counts[kind] > 0) parts.push_back(fmt::format("{} {}", counts[kind], changeKindNames[kind]));
  const size_t ignored = report.comparison.changes.size() - changes.size();
  return (changes.empty() ? "No changes"
                          : fmt::format("{}: {}", counted(changes.size(), "change"), fmt::join(parts, ", "))) +
         (ignored > 0 ? fmt::format(" ({} ignored).", ignored) : ".");
}

ReportTable changesTable(const Report& report, size_t mostRows) {
  ReportTable table{"Changes", {{"kind", "A", "B", "what", "change"}}};
  std::array<size_t, changeKindNames.size()> shown{};
  for (const Change* change : report.changes()) {
    if (!change->routine.empty() && !report.listsRoutine) continue;
    if (shown[static_cast<size_t>(change->kind)]++ >= mostRows)
      ++table.rowsLeftOut;
    else
      table.rows.push_back({std::string(kindName(change->kind)), entityReference(change->where[SideA]),
                            entityReference(change->where[SideB]), report.comparison.title(*change),
                            changeText(*change)});
  }
  return table;
}

void addErrorTables(std::vector<ReportTable>& tables, const Comparison& comparison, const NumericComparison& numbers,
                    size_t mostRows) {
  ReportTable outputs{"Outputs", {{"SQNR", "cosine", "largest error", "saturated", "output of B"}}};
  for (const TensorError& tensor : numbers.tensors) {
    if (!tensor.isOutput) continue;
    Row row = errorCells(tensor.accumulated);
    row.push_back(entityReference(tensor.tensors[SideB]) + " " +
                  entityTitle(comparison.model(SideB), tensor.tensors[SideB]));
    outputs.rows.push_back(std::move(row));
  }
  ReportTable operators{"Operators by their own error",
                        {{"local SQNR", "cosine", "largest error", "saturated", "accumulated", "operator of B"}}};
  for (const size_t index : numbers.ranking) {
    const TensorError& tensor = numbers.tensors[index];
    Row row = errorCells(tensor.local);
    row.insert(row.end(), {sqnrText(tensor.accumulated.sqnr()), tensorLabel(comparison, tensor)});
    operators.rows.push_back(std::move(row));
  }
  for (ReportTable* table : {&outputs, &operators}) {
    table->rowsLeftOut = static_cast<int64_t>(table->rows.size() - 1 - std::min(table->rows.size() - 1, mostRows));
    table->rows.resize(table->rows.size() - table->rowsLeftOut);
    tables.push_back(std::move(*table));
  }
}

void appendAligned(std::string& text, const std::vector<Row>& rows) {
  // A few long names must not push every other row's last column off the screen.
  constexpr size_t widestColumn = 44;
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows)
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], std::min(row[i].size(), widestColumn));
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) text += fmt::format("  {:<{}}", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
}

}  // namespace

std::vector<const Change*> Report::changes() const {
  std::vector<const Change*> shown;
  for (const Change& change : comparison.changes)
    if (!ignored[static_cast<size_t>(change.kind)]) shown.push_back(&change);
  return shown;
}

bool Report::hasFinding() const { return !changes().empty() || (numbers && !numbers->withinLimits.value_or(true)); }

std::vector<std::string> numericSummary(const Comparison& comparison, const NumericComparison& numbers) {
  std::vector<std::string> lines;
  const auto [ofA, ofB] = numbers.targets;
  lines.push_back(
      fmt::format("Compared {} on {}.", counted(numbers.tensors.size(), "tensor"), counted(numbers.samples, "sample")));
  lines.push_back(ofA == ofB ? fmt::format("Both ran on the target {}.", ofA->name)
                             : fmt::format("A ran on the target {}, and B on {}.", ofA->name, ofB->name));
  if (numbers.rescaledTensors > 0)
    lines.push_back(fmt::format(
        "In {}, B scales the channels otherwise and its next layers undo that. A's values are scaled alike.",
        counted(numbers.rescaledTensors, "tensor")));
  if (!numbers.ranking.empty()) {
    const TensorError& worst = numbers.tensors[numbers.ranking.front()];
    lines.push_back(
        fmt::format("Most error of its own: {}, {}.", tensorLabel(comparison, worst), sqnrText(worst.local.sqnr())));
  }
  if (!numbers.blame.empty())
    lines.push_back(fmt::format("Most harm to the outputs: {}, by {}, {}.",
                                describe(comparison.model(SideB), numbers.blame[0].where), numbers.blame[0].cause,
                                sqnrText(numbers.blame[0].outputSqnr)));
  if (numbers.firstDivergence) {
    const TensorError& first = numbers.tensors[*numbers.firstDivergence];
    lines.push_back(
        fmt::format("First divergence: {}, {}.", tensorLabel(comparison, first), sqnrText(first.accumulated.sqnr())));
  } else {
    lines.emplace_back("No tensor diverges.");
  }
  for (const TopAgreement& agreement : numbers.agreements)
    lines.push_back(fmt::format("Top-1 agreement of {}: {} of {}.",
                                entityTitle(comparison.model(SideB), agreement.outputs[SideB]), agreement.agreeing,
                                numbers.samples));
  if (numbers.uncomparedOutputs > 0)
    lines.push_back(fmt::format("{} of A could not be compared: B has none of that shape.",
                                counted(numbers.uncomparedOutputs, "output")));
  if (numbers.withinLimits)
    lines.emplace_back(*numbers.withinLimits ? "The outputs are within the limits."
                                             : "The outputs are not within the limits.");
  return lines;
}

ReportTable totalsTable(const Comparison& comparison) {
  ReportTable table{"Totals", {{"", "A", "B", "change"}}};
  const auto add = [&](const std::string& name, int64_t a, int64_t b) {
    const std::string share = a > 0 ? fmt::format(" ({:+.1f}%)", 100.0 * (b - a) / a) : "";
    const std::string change = a == b ? "" : (b > a ? "+" : "") + groupedDigits(b - a) + share;
    table.rows.push_back({name, groupedDigits(a), groupedDigits(b), change});
  };
  const auto& [a, b] = comparison.totals;
  if (const auto& [sideA, sideB] = comparison.sides; !sideA.file.empty() && !sideB.file.empty())
    add("file bytes", sideA.file.size(), sideB.file.size());
  add("weight bytes", a.weightBytes, b.weightBytes);
  add("operators", a.operators, b.operators);
  if (a.multiplyAccumulates && b.multiplyAccumulates)
    add("multiply-accumulates", *a.multiplyAccumulates, *b.multiplyAccumulates);
  return table;
}

std::vector<std::string> errorCells(const ErrorStats& stats) {
  return {sqnrText(stats.sqnr()), fmt::format("{:.6f}", stats.cosine()), fmt::format("{:.4g}", stats.largest),
          fmt::format("{:.1f}%", 100 * stats.saturation())};
}

std::string reportHeadline(const Report& report) {
  constexpr std::array<std::string_view, changeKindNames.size()> nouns{"addition",
                                                                       "removal",
                                                                       "rewired operator",
                                                                       "operator with other options",
                                                                       "tensor of another type",
                                                                       "tensor of another shape",
                                                                       "tensor with other scales",
                                                                       "constant with other values",
                                                                       "new name",
                                                                       "change of the interface",
                                                                       "change of metadata"};
  std::array<uint64_t, changeKindNames.size()> counts{};
  const std::vector<const Change*> changes = report.changes();
  for (const Change* change : changes) counts[static_cast<size_t>(change->kind)] += change->routine.empty();
  std::vector<std::string> parts;
  for (size_t kind = 0; kind < counts.size(); ++kind) {
    // The plural goes on the noun, which stands before its qualifier.
    const size_t end = std::min({nouns[kind].find(" with"), nouns[kind].find(" of"), nouns[kind].size()});
    if (counts[kind] > 0)
      parts.push_back(counted(counts[kind], nouns[kind].substr(0, end)) + std::string(nouns[kind].substr(end)));
  }
  const std::string& quantization = report.comparison.quantization;
  if (changes.empty())
    return report.comparison.changes.empty() ? "The models are the same." : "Only what is ignored changed.";
  if (quantization.empty()) return fmt::format("B has {}.", fmt::join(parts, ", "));
  return parts.empty() ? quantization + "; nothing else changed."
                       : fmt::format("{}; besides that, B has {}.", quantization, fmt::join(parts, ", "));
}

ReportTable routineTable(const Report& report) {
  std::map<std::string_view, int64_t> counts;
  for (const Change* change : report.changes())
    if (!change->routine.empty()) ++counts[change->routine];
  ReportTable table{"What quantizing brings", {{"count", "changes"}}};
  for (const auto& [sort, count] : counts) table.rows.push_back({groupedDigits(count), std::string(sort)});
  return table;
}

std::vector<std::string> reportSummary(const Report& report) {
  const Comparison& comparison = report.comparison;
  std::vector<std::string> lines{
      reportHeadline(report), changeCounts(report),
      fmt::format("Matched {} of {} in A and {} in B{}.", counted(comparison.matchedOperators, "operator"),
                  comparison.totals[SideA].operators, comparison.totals[SideB].operators,
                  comparison.reordered ? "; they run in another order" : "")};
  if (!comparison.model(SideA).unknownContent.empty() || !comparison.model(SideB).unknownContent.empty())
    lines.emplace_back("Some fields are newer than flatlens; their values are not compared.");
  if (report.numbers) std::ranges::move(numericSummary(comparison, *report.numbers), std::back_inserter(lines));
  return lines;
}

ReportTable blameTable(const Comparison& comparison, const NumericComparison& numbers, size_t mostRows) {
  ReportTable table{"What each rounding in B alone does to the outputs",
                    {{"SQNR", "cause", "tensor", "the edit that mends it"}}};
  for (const Blame& blame : numbers.blame)
    if (table.rows.size() > mostRows)
      ++table.rowsLeftOut;
    else
      table.rows.push_back({sqnrText(blame.outputSqnr), std::string(blame.cause),
                            describe(comparison.model(SideB), blame.where),
                            blame.fix.empty() ? "quantize" : fmt::to_string(fmt::join(blame.fix, " "))});
  return table;
}

std::vector<ReportTable> reportTables(const Report& report, size_t mostRows) {
  std::vector<ReportTable> tables{totalsTable(report.comparison)};
  if (report.numbers) tables.push_back(blameTable(report.comparison, *report.numbers, mostRows));
  if (report.numbers) addErrorTables(tables, report.comparison, *report.numbers, mostRows);
  tables.push_back(routineTable(report));
  tables.push_back(changesTable(report, mostRows));
  std::erase_if(tables, [](const ReportTable& table) { return table.rows.size() == 1; });
  return tables;
}

std::string textReport(const Report& report, size_t mostRows) {
  std::string text =
      fmt::format("A: {}\nB: {}\n\n{}\n", printable(report.comparison.sides[SideA].name),
                  printable(report.comparison.sides[SideB].name), fmt::join(reportSummary(report), "\n"));
  for (const ReportTable& table : reportTables(report, mostRows)) {
    text += fmt::format("\n{}\n", table.title);
    appendAligned(text, table.rows);
    if (table.rowsLeftOut > 0) text += fmt::format("  and {} more; --all lists them\n", table.rowsLeftOut);
  }
  return text;
}

}  // namespace flatlens
