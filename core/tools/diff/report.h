#pragma once

#include "core/tools/diff/numeric_comparison.h"

namespace flatlens {

/// A comparison as it is to be told.
struct Report {
  const Comparison& comparison;
  const NumericComparison* numbers = nullptr;  ///< null when the models were not run
  ChangeKinds ignored;
  bool listsRoutine = false;  ///< for people too, who otherwise get them counted

  /// Those that are not ignored.
  std::vector<const Change*> changes() const;
  /// A change that is not ignored, or an output past the limits.
  bool hasFinding() const;
};

/// Rows of cells that are safe to print. The first row holds the headings.
struct ReportTable {
  std::string title;
  std::vector<std::vector<std::string>> rows;
  int64_t rowsLeftOut = 0;
};

/// "Quantized to int8; nothing else changed."
std::string reportHeadline(const Report& report);
/// How many routine changes there are of each sort.
ReportTable routineTable(const Report& report);

/// What the text and the HTML report show: a few sentences, then tables.
std::vector<std::string> reportSummary(const Report& report);
/// With at most `mostRows` changes of each kind, and as many operators and outputs.
std::vector<ReportTable> reportTables(const Report& report, size_t mostRows);

/// Parts of these, which the window shows too.
std::vector<std::string> numericSummary(const Comparison& comparison, const NumericComparison& numbers);
ReportTable totalsTable(const Comparison& comparison);
ReportTable blameTable(const Comparison& comparison, const NumericComparison& numbers, size_t mostRows);
inline constexpr std::array<std::string_view, 4> errorHeadings{"SQNR", "cosine", "largest error", "saturated"};
std::vector<std::string> errorCells(const ErrorStats& stats);

std::string textReport(const Report& report, size_t mostRows);
/// One line.
std::string jsonReport(const Report& report);
/// One row for each detail of a change, and after a run one for each tensor.
std::string csvReport(const Report& report);

}  // namespace flatlens
