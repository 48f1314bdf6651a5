#pragma once

#include <string>
#include <vector>

namespace flatlens {

/// What CSV files and HTML pages both list. Cells hold text as the model has it, and numbers in plain digits.
struct ExportTable {
  enum class Kind : uint8_t { Text, LongText, Number, ByteSize, Reference };

  struct Column {
    std::string key;    ///< the heading in CSV
    std::string title;  ///< the heading on a page; without one, the column is left out there
    Kind kind = Kind::Text;
  };

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

/// UTF-8, with a line of headings.
std::string tableCsv(const ExportTable& table);

}  // namespace flatlens
