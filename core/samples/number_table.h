#pragma once

#include "core/samples/tensor_values.h"

namespace flatlens {

struct NumberTable {
  std::vector<double> numbers;                   ///< row by row
  std::vector<std::pair<size_t, int64_t>> rows;  ///< each one's line and length
  bool hasColumnNames = false;
  std::vector<std::string> notes;
};

/// The numbers of a CSV, of plain text or of a list in brackets. A comma that does not split is a decimal comma.
/// Comments, blank lines and rows of text before the numbers are passed over. Anything else that is not a number
/// fails, naming its line.
NumberTable parseNumberTable(std::string_view text);

/// Lines for a STRING tensor, else numbers. For a quantized tensor they are real numbers unless `asStored`.
/// Fails where the rows of a table would not stay rows of the tensor.
ConvertedValue valueFromText(std::string_view text, const Tensor& tensor, bool asStored);

}  // namespace flatlens
