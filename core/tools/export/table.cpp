#include "core/tools/export/table.h"

#include "core/base/csv.h"

namespace flatlens {

std::string tableCsv(const ExportTable& table) {
  std::string csv;
  for (const ExportTable::Column& column : table.columns) csv += column.key + ',';
  csv.back() = '\n';
  for (const std::vector<std::string>& row : table.rows) {
    for (const std::string& cell : row) csv += csvText(cell) + ',';
    csv.back() = '\n';
  }
  return csv;
}

}  // namespace flatlens
