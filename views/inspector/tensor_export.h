#pragma once

#include "views/inspector/shown_values.h"

namespace flatlens {

/// A number with all its digits, or a quoted string that a spreadsheet will not take for a formula.
std::string spreadsheetCell(const ShownValues& values, int64_t index);

/// Atomically, as CSV when the path ends in ".csv" and else as .npy. A CSV line holds the last axis, except that a
/// tensor of rank 1 has one element a line.
void saveTensor(const QString& path, const ShownValues& values, const Progress& progress = {});

}  // namespace flatlens
