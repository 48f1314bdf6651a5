#pragma once

#include <span>
#include <string>
#include <vector>

namespace flatlens {

struct CsvRow {
  size_t line = 0;                 ///< where it ends, from 1
  std::vector<std::string> cells;  ///< without quotes and surrounding blanks, and without empty ones at the end
  size_t width = 0;                ///< with those
};

/// The rows that are not empty, without empty columns at the left. Cells are split at whichever of semicolon, tab and
/// comma is in most of the lines that start with a number or come last, and without any at runs of spaces.
struct CsvTable {
  explicit CsvTable(std::span<const std::string_view> lines);

  char separator = ' ';
  std::vector<CsvRow> rows;
};

}  // namespace flatlens
