#include "core/samples/labels.h"

#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "core/samples/csv_rows.h"

namespace flatlens {
namespace {

using Numbered = std::map<size_t, std::string>;

bool isIndex(std::string_view text) {
  return !text.empty() && text.size() <= 9 && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// The column that the heading calls a name, or else the first beside the indices.
size_t nameColumn(const std::vector<std::string>& heading, size_t indices) {
  for (const std::string_view word : {"display", "name", "label", "class"})
    for (size_t column = 0; column < heading.size(); ++column)
      if (column != indices && lowerCase(heading[column]).find(word) != std::string::npos) return column;
  return indices == 0 ? 1 : 0;
}

/// Empty unless the rows, after any headings, have an index in that column.
Numbered indexedRows(const CsvTable& table, size_t indices) {
  const auto indexed = [&](const CsvRow& row) {
    return row.width > 1 && row.cells.size() > indices && isIndex(row.cells[indices]);
  };
  const auto first = std::ranges::find_if(table.rows, indexed);
  if (table.separator == ' ' || table.rows.end() - first < 2 || !std::all_of(first, table.rows.end(), indexed))
    return {};
  const bool hasHeading = first != table.rows.begin() && std::prev(first)->cells.size() >= first->cells.size();
  const size_t names = nameColumn(hasHeading ? std::prev(first)->cells : std::vector<std::string>(), indices);
  Numbered labels;
  for (const CsvRow& row : std::span(first, table.rows.end()))
    require(labels.emplace(parseInteger(row.cells[indices]), names < row.cells.size() ? row.cells[names] : "").second,
            "line {} names class {} a second time", row.line, row.cells[indices]);
  return labels;
}

/// Empty unless each line that is not blank starts with a number of its own, then a blank or a colon.
Numbered numberedLines(const std::vector<std::string>& lines) {
  Numbered labels;
  for (const std::string_view line : lines) {
    if (line.empty()) continue;
    const size_t end = line.find_first_of(" :"), name = line.find_first_not_of(" :", end);
    if (name == std::string_view::npos || !isIndex(line.substr(0, end))) return {};
    if (!labels.emplace(parseInteger(line.substr(0, end)), line.substr(name)).second) return {};
  }
  return labels;
}

bool labelsForClasses(std::vector<std::string>& names, size_t count) {
  constexpr size_t imageNetClasses = 1000;
  // Elsewhere a missing line is more likely a mistake than ImageNet's habit of an unlisted background class.
  if (names.size() == imageNetClasses && count == imageNetClasses + 1) names.insert(names.begin(), "background");
  if (names.size() == count + 1 && lowerCase(names[0]).find("background") != std::string::npos)
    names.erase(names.begin());
  return names.size() == count;
}

}  // namespace

std::vector<std::string> Labels::forClasses(size_t count) const {
  if (empty()) return std::vector<std::string>(count);
  const size_t end = numbered.empty() ? 0 : numbered.rbegin()->first + 1;
  // Counting from 1 names the same classes as the lines do, so the numbers may as well be part of the names.
  const bool fromOne = end == count + 1 && !numbered.contains(0);
  if (end > 0 && end <= count + 1 && !(fromOne && !lines.empty())) {
    std::vector<std::string> names(end - fromOne);
    for (const auto& [index, name] : numbered) names[index - fromOne] = name;
    if (labelsForClasses(names, count)) return names;
  }
  require(!lines.empty(), "the labels are numbered up to {}, but there are {} classes", end - 1, count);
  // A blank line is an unnamed class if the count says so, and otherwise just a blank line.
  std::vector<std::string> names = lines;
  while (names.size() > count && names.back().empty()) names.pop_back();
  if (names.size() != count) std::erase(names, "");
  require(labelsForClasses(names, count), "there are {} labels for {} classes", names.size(), count);
  return names;
}

Labels labelLines(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  Labels labels;
  for (const std::string_view line : split(text, '\n')) labels.lines.emplace_back(trimmed(line));
  return labels;
}

Labels parseLabels(std::string_view text) {
  const CsvTable table(split(text, '\n'));
  for (const size_t column : {0, 1})
    if (Numbered labels = indexedRows(table, column); !labels.empty()) return {{}, std::move(labels)};
  Labels labels = labelLines(text);
  // A spreadsheet quotes a cell that has a comma, and may add empty columns.
  const bool oneColumn = table.separator != ' ' && std::ranges::all_of(table.rows, [&](const CsvRow& row) {
                           return row.cells.size() == 1 && row.width == table.rows[0].width;
                         });
  for (std::string& line : labels.lines) {
    if (line.find_first_not_of(",;\"") == std::string::npos && (oneColumn || line == "\"\"")) line.clear();
    if (!oneColumn && !(line.starts_with('"') && line.ends_with('"'))) continue;
    const CsvTable own(std::array{std::string_view(line)});
    if (own.rows.size() == 1 && own.rows[0].cells.size() == 1) line = own.rows[0].cells[0];
  }
  while (!labels.lines.empty() && labels.lines.back().empty()) labels.lines.pop_back();
  labels.numbered = numberedLines(labels.lines);
  const auto hasColon = [](std::string_view line) {
    return line.empty() || line.substr(line.find_first_of(" :")).starts_with(": ");
  };
  if (!labels.numbered.empty() && std::ranges::all_of(labels.lines, hasColon)) labels.lines.clear();
  return labels;
}

bool looksLikeScores(const RealValues& values) {
  const Array& stored = values.stored();
  return stored.size() > 1 && stored.shape().back() == stored.size() &&
         (isFloat(stored.type()) || values.isQuantized());
}

std::vector<RankedClass> topClasses(const RealValues& scores, const Labels& labels, size_t count) {
  std::vector<double> values(scores.stored().size());
  scores.read(0, values);
  const std::vector<std::string> names = labels.forClasses(values.size());
  std::vector<int64_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int64_t i) { return std::isnan(values[i]) ? -INFINITY : values[i]; });
  std::vector<RankedClass> ranked;
  for (const int64_t index : std::span(order).first(std::min(count, order.size())))
    ranked.push_back({index, values[index], names[index]});
  return ranked;
}

}  // namespace flatlens
