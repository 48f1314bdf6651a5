#include "core/data/number_table.h"

#include <charconv>

#include "core/base/text.h"

namespace flatlens {
namespace {

struct TextRow {
  size_t line;
  std::string_view text;
};

std::vector<TextRow> meaningfulRows(std::string_view text) {
  std::vector<TextRow> rows;
  size_t line = 0;
  for (std::string_view row : split(text, '\n')) {
    ++line;
    row = trimmed(row);
    if (!row.starts_with('#') && row.find_first_not_of(" \t,;\"[]{}") != std::string_view::npos)
      rows.push_back({line, row});
  }
  return rows;
}

char separatorOf(std::string_view row) {
  for (const char candidate : {';', '\t'})
    if (row.find(candidate) != std::string_view::npos) return candidate;
  return ',';
}

/// A separator inside quotes is part of its cell. Empty cells at the row's ends are dropped.
std::vector<std::string> cellsOf(std::string_view row, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char letter : row) {
    if (letter == '"')
      quoted = !quoted;
    else if (letter == separator && !quoted)
      cells.emplace_back();
    else if (std::string_view("[]{}").find(letter) == std::string_view::npos)
      cells.back() += letter;
  }
  const auto isFilled = [](const std::string& cell) { return !trimmed(cell).empty(); };
  while (!cells.empty() && !isFilled(cells.back())) cells.pop_back();
  cells.erase(cells.begin(), std::ranges::find_if(cells, isFilled));
  if (cells.size() != 1) return cells;
  std::vector<std::string> words;
  for (const std::string_view word : split(trimmed(cells[0]), ' '))
    if (!word.empty()) words.emplace_back(word);
  return words;
}

std::optional<double> cellNumber(std::string_view cell) {
  constexpr std::string_view typographicMinus = "\u2212";
  std::string text(trimmed(cell));
  if (text.starts_with(typographicMinus)) text.replace(0, typographicMinus.size(), "-");
  if (text.starts_with('+')) text.erase(0, 1);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Column names, or a title such as "Recorded in 2024".
bool isHeading(std::string_view row) {
  const std::vector<std::string> cells = cellsOf(row, separatorOf(row));
  const auto isNumber = [](const std::string& cell) { return cellNumber(cell).has_value(); };
  const bool sentence = row.substr(0, row.find_last_not_of(",;\t") + 1).find_first_of(",;\t") == std::string_view::npos;
  return sentence ? cells.empty() || !isNumber(cells.front()) : std::ranges::none_of(cells, isNumber);
}

}  // namespace

FittedValue parseNumberTable(std::string_view text) {
  const std::vector<TextRow> rows = meaningfulRows(text);
  const auto first = std::ranges::find_if_not(rows, isHeading, &TextRow::text);
  require(first != rows.end(), "it holds no numbers");
  const char separator = separatorOf(first->text);
  std::vector<double> numbers;
  bool decimalPoints = false;
  std::optional<size_t> decimalCommaLine;
  for (const TextRow& row : std::span(first, rows.end())) {
    for (const std::string& cell : cellsOf(row.text, separator)) {
      require(!trimmed(cell).empty(), "line {} has an empty cell", row.line);
      const std::optional<double> number = cellNumber(cell);
      if (!number) fail("line {}: '{}' is not a number", row.line, printable(trimmed(cell).substr(0, 40)));
      numbers.push_back(*number);
      decimalPoints |= cell.find('.') != std::string::npos;
      if (!decimalCommaLine && cell.find(',') != std::string::npos) decimalCommaLine = row.line;
    }
  }
  require(!decimalCommaLine || !decimalPoints,
          "line {} has a comma in a number while others have a point; write numbers without thousands separators",
          decimalCommaLine.value_or(0));
  FittedValue table{Array::of({toDimension(numbers.size())}, numbers)};
  if (first != rows.begin()) table.notes.push_back(fmt::format("numbers start on line {}", first->line));
  if (decimalCommaLine) table.notes.emplace_back("commas read as decimal commas");
  return table;
}

FittedValue fitText(std::string_view text, const Tensor& tensor, bool asStored) {
  if (tensor.type == ElementType::String) {
    if (text.ends_with('\n')) text.remove_suffix(1);
    const std::vector<std::string_view> lines = split(text, '\n');
    return {Array::ofStrings(shapeHolding(tensor, std::ssize(lines)), lines)};
  }
  const FittedValue table = parseNumberTable(text);
  Tensor target = tensor;
  if (asStored) target.quantization = {};
  return fromRealNumbers(table.value.reshaped(shapeHolding(tensor, table.value.size())), target).after(table.notes);
}

}  // namespace flatlens
