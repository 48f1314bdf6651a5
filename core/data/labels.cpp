#include "core/data/labels.h"

#include <cmath>
#include <numeric>

#include <QRegularExpression>

#include "core/base/text.h"

namespace flatlens {
namespace {

/// A spreadsheet quotes a cell that has a comma or a quote.
std::string unquoted(QString label) {
  if (label.size() >= 2 && label.startsWith('"') && label.endsWith('"'))
    label = label.sliced(1, label.size() - 2).replace("\"\"", "\"");
  return label.toStdString();
}

/// Nothing unless every line is numbered, in rising order from 0, or from 1 with fewer gaps than labels: "1 cent",
/// "5 cents" and "20 cents" are names.
std::optional<std::vector<std::string>> numberedLabels(std::span<const std::string> lines) {
  static const QRegularExpression numbered(R"re(^"?(\d{1,6})"?\s*(?|([,;])\s*(.+?)\2*|([\s:])\s*(.+))$)re");
  std::vector<std::string> labels;
  for (const std::string& line : lines) {
    if (line.find_first_not_of(",;") == std::string::npos) continue;
    const QRegularExpressionMatch match = numbered.match(QString::fromStdString(line));
    const size_t index = match.captured(1).toUInt();
    if (!match.hasMatch() || index < labels.size() || (labels.empty() && index > 1)) return std::nullopt;
    labels.resize(index);
    labels.push_back(unquoted(match.captured(3)));
  }
  if (labels.size() > 2 * lines.size() + 1 && labels[0].empty()) return std::nullopt;
  return labels;
}

/// Column names over rows that have the same separator after their number.
bool startsWithHeading(const std::vector<std::string>& lines) {
  const size_t separator = lines.size() > 2 ? lines[0].find_first_of(",;\t") : std::string::npos;
  return separator != std::string::npos &&
         lines[1].find(lines[0][separator]) == lines[1].find_first_not_of("\"0123456789");
}

std::vector<std::string> labelsForClasses(std::vector<std::string> labels, size_t classCount) {
  constexpr size_t imageNetClasses = 1000;
  // A blank line is an unnamed class if the count says so, and otherwise just a blank line.
  if (labels.size() != classCount) std::erase(labels, "");
  // Elsewhere a missing line is more likely a mistake than ImageNet's habit of an unlisted background class.
  if (labels.size() == imageNetClasses && classCount == imageNetClasses + 1)
    labels.insert(labels.begin(), "background");
  if (labels.size() == classCount + 1 && QString::fromStdString(labels[0]).contains("background", Qt::CaseInsensitive))
    labels.erase(labels.begin());
  require(labels.empty() || labels.size() == classCount, "there are {} labels for {} classes", labels.size(),
          classCount);
  labels.resize(classCount);
  return labels;
}

}  // namespace

std::vector<std::string> parseLabels(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(trimmed(text), '\n')) lines.emplace_back(trimmed(line));
  if (auto labels = numberedLabels(lines)) return std::move(*labels);
  if (startsWithHeading(lines))
    if (auto labels = numberedLabels(std::span(lines).subspan(1))) return std::move(*labels);
  for (std::string& line : lines) line = unquoted(QString::fromStdString(line));
  return lines;
}

bool looksLikeScores(const RealValues& values) {
  const Array& stored = values.stored();
  return stored.size() > 1 && stored.shape().back() == stored.size() &&
         (isFloat(stored.type()) || values.isQuantized());
}

std::vector<RankedClass> topClasses(const RealValues& scores, const std::vector<std::string>& labels, size_t count) {
  std::vector<double> values(scores.stored().size());
  scores.read(0, values);
  const std::vector<std::string> names = labelsForClasses(labels, values.size());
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
