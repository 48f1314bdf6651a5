#include "core/samples/number_table.h"

#include <charconv>
#include <set>

#include "core/base/text.h"
#include "core/samples/csv_rows.h"

namespace flatlens {
namespace {

/// A spreadsheet's errors are in capitals in any language: #DIV/0!, #N/A, #WERT!, #####.
bool isSpreadsheetError(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t,;"));
  return word.size() > 1 && word[0] == '#' && std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
}

std::optional<double> cellNumber(std::string text) {
  constexpr std::string_view typographicMinus = "\u2212";
  if (text.starts_with(typographicMinus)) text.replace(0, typographicMinus.size(), "-");
  if (text.starts_with('+')) text.erase(0, 1);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// A list as Python or C prints it, from its first `opener` on. Lines break anywhere, and brackets end its rows.
std::vector<CsvRow> bracketedRows(std::span<const std::string_view> lines, char opener) {
  std::vector<CsvRow> rows;
  int depth = 0;
  for (size_t number = 0; std::string_view line : lines) {
    ++number;
    if (rows.empty()) line.remove_prefix(std::min(line.find(opener), line.size()));
    while (!line.empty()) {
      const std::string_view word = line.substr(0, line.find_first_of(" \t,;\"[]{}"));
      require(word.empty() || depth > 0, "line {}: '{}' is outside the brackets", number, printable(word));
      if (!word.empty()) rows.back().cells.emplace_back(word);
      const int nesting = (line[0] == '[' || line[0] == '{') - (line[0] == ']' || line[0] == '}');
      if (nesting != 0) rows.push_back({number});
      depth += nesting;
      line.remove_prefix(std::max<size_t>(word.size(), 1));
    }
  }
  std::erase_if(rows, [](const CsvRow& row) { return row.cells.empty(); });
  return rows;
}

/// Column names or a title, but no row of values that are missing or mistyped.
bool isHeading(const CsvRow& row, const CsvTable& table) {
  static const std::set<std::string> missing{"na", "n/a", "null", "none"};
  const std::string& first = row.cells.front();
  if (isSpreadsheetError(first) || missing.contains(lowerCase(first)) || cellNumber(first)) return false;
  if (row.cells.size() == 1 && first.find_first_of("0123456789") == first.find_first_not_of("+-.") && first != "-")
    return false;
  const bool sentence = table.separator == ' ' && row.cells.size() != table.rows.back().cells.size();
  return sentence || std::ranges::none_of(row.cells, [](const auto& cell) { return cellNumber(cell).has_value(); });
}

/// "1,500" among whole numbers.
bool looksLikeThousands(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && cell.front() != '0';
}

void addNumbers(NumberTable& table, std::span<const CsvRow> rows, char separator) {
  require(!rows.empty(), "it holds no numbers");
  size_t withCommas = 0, likeThousands = 0, commaLine = 0, widest = 0;
  bool decimalPoints = false;
  for (const CsvRow& row : rows) widest = std::max(widest, row.cells.size());
  for (const CsvRow& row : rows) {
    const bool endsEarly = row.cells.size() < widest && row.width >= widest && &row != &rows.back();
    require(!endsEarly && std::ranges::count(row.cells, "") == 0, "line {} has an empty cell", row.line);
    table.rows.emplace_back(row.line, row.cells.size());
    for (const std::string& cell : row.cells) {
      const std::optional<double> number = cellNumber(cell);
      if (!number) fail("line {}: '{}' is not a number", row.line, printable(cell.substr(0, 40)));
      table.numbers.push_back(*number);
      decimalPoints |= cell.find('.') != std::string::npos;
      if (cell.find(',') == std::string::npos) continue;
      if (withCommas++ == 0) commaLine = row.line;
      likeThousands += looksLikeThousands(cell);
    }
  }
  if (withCommas == 0) return;
  require(!decimalPoints,
          "line {} has a comma in a number while others have a point; write numbers without thousands separators",
          commaLine);
  // Semicolons part the cells only where the comma is the decimal sign.
  require(separator == ';' || likeThousands < withCommas,
          "line {} has a comma that may mark thousands or decimals; write numbers without thousands separators, and "
          "decimals with a point",
          commaLine);
  table.notes.emplace_back("commas read as decimal commas");
}

/// pandas names columns 0, 1, 2 unless it is told otherwise.
bool startsWithColumnNumbers(const NumberTable& table) {
  const int64_t columns = table.rows.front().second;
  for (int64_t i = 0; i < columns; ++i)
    if (table.numbers[i] != i) return false;
  return !table.hasColumnNames && std::ranges::any_of(table.numbers, [](double x) { return x != std::floor(x); });
}

/// One row or one column is a plain list, which fills any shape.
Shape shapeForTable(const NumberTable& table, Tensor tensor) {
  const auto [firstLine, columns] = table.rows.front();
  const int64_t count = std::ssize(table.numbers), rows = std::ssize(table.rows);
  const auto uneven = std::ranges::find_if(table.rows, [&](auto row) { return row.second != table.rows[0].second; });
  const bool even = uneven == table.rows.end();
  const std::string expected = expectedTypeText(tensor);
  if (even && std::ranges::count(tensor.shapeSignature, -1) > 1 && tensor.shapeSignature.back() < 0 &&
      !tensor.shape.empty())
    tensor.shape.back() = tensor.shapeSignature.back() = toDimension(columns);
  if (count == rows || (rows == 1 && !table.hasColumnNames)) return shapeHolding(tensor, count);
  const bool anyShape = tensor.shape.empty() && !tensor.hasRank;
  if (anyShape && even && rows > 1) return {toDimension(rows), toDimension(columns)};

  const bool fixed = !anyShape && std::ranges::count(tensor.shapeSignature, -1) == 0;
  if (!fixed && !even)
    fail("line {} has {}, but line {} has {}", uneven->first, counted(uneven->second, "value"), firstLine, columns);
  require(fixed || rows == 1 || !startsWithColumnNumbers(table),
          "line {} may number the columns or be a sample; remove it, or put a line of names above it", firstLine);
  Shape shape = within(fmt::format("{} of {}", counted(rows, "row"), counted(columns, "column")),
                       [&] { return shapeHolding(tensor, count); });
  int64_t run = 1, innermost = 1;
  for (size_t axis = shape.size(); axis-- > 0 && run < columns && (rows > 1 || axis > 0 || shape.size() == 1);) {
    run *= shape[axis];
    if (innermost == 1) innermost = run;
  }
  // Values for a fixed shape may be wrapped at any width, short of being its transpose.
  require(run == columns || (fixed && (!even || rows != innermost)),
          "{} of {} columns are not the rows of {}; remove any index or label column, and give one sample a row",
          counted(rows, "row"), columns, expected);
  return shape;
}

}  // namespace

NumberTable parseNumberTable(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  char closer = 0;
  for (std::string_view& line : lines) {
    if (trimmed(line).starts_with('#') && !isSpreadsheetError(trimmed(line))) line = {};
    if (const size_t last = line.find_last_not_of(" \t,;\")"); last != std::string_view::npos) closer = line[last];
  }
  NumberTable table;
  if (closer == ']' || closer == '}') {
    addNumbers(table, bracketedRows(lines, closer == ']' ? '[' : '{'), ',');
    return table;
  }
  const CsvTable csv(lines);
  const auto first = std::ranges::find_if_not(csv.rows, [&](const CsvRow& row) { return isHeading(row, csv); });
  addNumbers(table, {first, csv.rows.end()}, csv.separator);
  if (first == csv.rows.begin()) return table;
  table.hasColumnNames = std::prev(first)->cells.size() == first->cells.size();
  table.notes.push_back(fmt::format("numbers start on line {}", first->line));
  return table;
}

ConvertedValue valueFromText(std::string_view text, const Tensor& tensor, bool asStored) {
  if (tensor.type == ElementType::String) {
    if (text.ends_with('\n')) text.remove_suffix(1);
    const std::vector<std::string_view> lines = split(text, '\n');
    return {Array::ofStrings(shapeHolding(tensor, std::ssize(lines)), lines)};
  }
  const NumberTable table = parseNumberTable(text);
  const Array numbers = Array::of(shapeForTable(table, tensor), table.numbers);
  return (asStored ? fromStoredNumbers(numbers, tensor) : fromRealNumbers(numbers, tensor)).after(table.notes);
}

}  // namespace flatlens
