#pragma once

#include "core/data/tensor_fit.h"

namespace flatlens {

/// The numbers of a CSV or plain text, row by row, as a FLOAT64 list.
///
/// Cells are split at semicolons, else tabs, else commas, else spaces; where commas do not split they are decimal
/// commas. Quotes, brackets, comments, blank lines and rows of text before the numbers are passed over. Anything
/// else that is not a number fails, naming its line.
FittedValue parseNumberTable(std::string_view text);

/// Lines for a STRING tensor, else numbers. For a quantized tensor they are real numbers unless `asStored`.
FittedValue fitText(std::string_view text, const Tensor& tensor, bool asStored);

}  // namespace flatlens
