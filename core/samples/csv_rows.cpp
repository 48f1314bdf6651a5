#include "core/samples/csv_rows.h"

#include <algorithm>
#include <array>
#include <memory>

#include <csv.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace flatlens {
namespace {

char separatorOf(std::span<const std::string_view> lines) {
  constexpr std::string_view candidates = ";\t,";
  std::array<size_t, candidates.size()> counts{};
  const auto count = [&](std::string_view line) {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += line.find(candidates[i]) != std::string_view::npos;
  };
  std::string_view lastText;
  for (const std::string_view line : lines) {
    const size_t start = line.find_first_not_of(" \t,;\"+-.");
    if (start == std::string_view::npos) continue;
    const bool numeric = line[start] >= '0' && line[start] <= '9';
    if (numeric) count(trimmed(line));
    lastText = numeric ? "" : trimmed(line);
  }
  count(lastText);
  const auto* most = std::ranges::max_element(counts);
  return *most > 0 ? candidates[most - counts.data()] : ' ';
}

}  // namespace

CsvTable::CsvTable(std::span<const std::string_view> lines) : separator(separatorOf(lines)), rows(1) {
  const auto addCell = [](void* text, size_t size, void* self) {
    auto& table = *static_cast<CsvTable*>(self);
    const std::string_view cell = trimmed({static_cast<const char*>(text), size});
    if (!cell.empty() || table.separator != ' ') table.rows.back().cells.emplace_back(cell);
  };
  const auto endRow = [](int, void* self) { static_cast<CsvTable*>(self)->rows.emplace_back(); };
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> freeing(&parser, csv_free);
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, size_t{1} << 16);
  for (size_t number = 0; const std::string_view line : lines) {
    rows.back().line = ++number;
    for (const std::string_view piece : {line, std::string_view("\n")})
      csv_parse(&parser, piece.data(), piece.size(), addCell, endRow, this);
  }
  csv_fini(&parser, addCell, endRow, this);
  require(csv_error(&parser) == CSV_SUCCESS, "{}", csv_strerror(csv_error(&parser)));

  ptrdiff_t margin = PTRDIFF_MAX;
  for (CsvRow& row : rows) {
    row.width = row.cells.size();
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty())
      margin = std::min(margin, std::ranges::find_if_not(row.cells, &std::string::empty) - row.cells.begin());
  }
  std::erase_if(rows, [](const CsvRow& row) { return row.cells.empty(); });
  for (CsvRow& row : rows) {
    row.cells.erase(row.cells.begin(), row.cells.begin() + margin);
    row.width -= margin;
  }
}

}  // namespace flatlens
