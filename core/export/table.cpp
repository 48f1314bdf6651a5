#include "core/export/table.h"

#include <QString>

#include "core/base/csv.h"

namespace flatlens {

std::string tableCsv(const ExportTable& table) {
  std::string csv;
  for (const ExportTable::Column& column : table.columns) csv += column.key + ',';
  csv.back() = '\n';
  for (const std::vector<std::string>& row : table.rows) {
    for (const std::string& cell : row) csv += csvText(validUtf8(cell)) + ',';
    csv.back() = '\n';
  }
  return csv;
}

std::string validUtf8(std::string_view text) { return QString::fromUtf8(text.data(), std::ssize(text)).toStdString(); }

}  // namespace flatlens
