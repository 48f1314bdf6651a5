#include "app/cli/output.h"

#include <fmt/format.h>

#include "core/base/text.h"

namespace flatlens::cli {

void printJson(const Json& json) {
  fmt::print("{}\n", printableJson(json.dump(-1, ' ', false, Json::error_handler_t::replace)));
  std::fflush(stdout);
}

void printMessage(std::string_view message) {
  std::fflush(stdout);
  // fmt would throw when standard error is closed, and this is what reports exceptions.
  const std::string line = fmt::format("flatlens: {}\n", printableLines(message));
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void printTable(const Rows& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const auto& row : rows) {
    std::string line = "  ";
    for (size_t column = 0; column < row.size(); ++column) line += fmt::format("{:<{}}  ", row[column], widths[column]);
    fmt::print("{}\n", printable(line.substr(0, line.find_last_not_of(' ') + 1)));
  }
}

void printSection(std::string_view title, const Rows& rows) {
  if (rows.empty()) return;
  fmt::print("\n{}\n", title);
  printTable(rows);
}

}  // namespace flatlens::cli
