#include "core/data/number_table.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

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
  for (const std::string_view row : split(text, '\n')) {
    ++line;
    if (!trimmed(row).starts_with('#') && row.find_first_not_of(" \t\r,;\"[]{}") != std::string_view::npos)
      rows.push_back({line, row});
  }
  return rows;
}

char separatorOf(std::string_view row) {
  for (const char candidate : {';', '\t'})
    if (trimmed(row).find(candidate) != std::string_view::npos) return candidate;
  return ',';
}

bool isFilled(const std::string& cell) { return !trimmed(cell).empty(); }

/// A separator inside quotes is part of its cell.
std::vector<std::string> allCellsOf(std::string_view row, char separator) {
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
  return cells;
}

/// Empty cells at the row's ends are dropped.
std::vector<std::string> cellsOf(std::string_view row, char separator) {
  std::vector<std::string> cells = allCellsOf(row, separator);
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

/// An empty cell at a row's end is a margin, unless a row of the same width has a number there. The last row may be
/// short.
void refuseGapsAtRowEnds(std::span<const TextRow> rows, char separator) {
  struct Margins {
    size_t width;
    ptrdiff_t left;
    ptrdiff_t right;
  };
  std::vector<Margins> margins;
  std::map<size_t, Margins> narrowest;
  for (const TextRow& row : rows) {
    const std::vector<std::string> cells = allCellsOf(row.text, separator);
    const Margins& own =
        margins.emplace_back(Margins{cells.size(), std::ranges::find_if(cells, isFilled) - cells.begin(),
                                     std::find_if(cells.rbegin(), cells.rend(), isFilled) - cells.rbegin()});
    Margins& least = narrowest.try_emplace(own.width, own).first->second;
    least = {own.width, std::min(least.left, own.left), std::min(least.right, own.right)};
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const Margins& least = narrowest.at(margins[i].width);
    require(margins[i].left == least.left && (margins[i].right == least.right || i + 1 == rows.size()),
            "line {} has an empty cell", rows[i].line);
  }
}

/// "1,500" among whole numbers.
bool looksLikeThousands(std::string_view cell) {
  cell = trimmed(cell);
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && cell.front() != '0';
}

bool marksMissingValue(const std::string& cell) {
  static const std::set<std::string> marks{"na", "n/a", "#n/a", "null", "none"};
  return marks.contains(lowerCase(trimmed(cell)));
}

/// Column names, or a title such as "Recorded in 2024".
bool isHeading(std::string_view row) {
  row = trimmed(row);
  const std::vector<std::string> cells = cellsOf(row, separatorOf(row));
  if (!cells.empty() && marksMissingValue(cells.front())) return false;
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
  // A printed list breaks its lines anywhere.
  if (std::string_view(first->text.begin(), text.end()).find_first_of("]}") == std::string_view::npos)
    refuseGapsAtRowEnds({first, rows.end()}, separator);
  std::vector<double> numbers;
  size_t withCommas = 0, likeThousands = 0;
  bool decimalPoints = false;
  std::optional<size_t> decimalCommaLine;
  for (const TextRow& row : std::span(first, rows.end())) {
    for (const std::string& cell : cellsOf(row.text, separator)) {
      require(!trimmed(cell).empty(), "line {} has an empty cell", row.line);
      const std::optional<double> number = cellNumber(cell);
      if (!number) fail("line {}: '{}' is not a number", row.line, printable(trimmed(cell).substr(0, 40)));
      numbers.push_back(*number);
      decimalPoints |= cell.find('.') != std::string::npos;
      if (cell.find(',') == std::string::npos) continue;
      ++withCommas;
      likeThousands += looksLikeThousands(cell);
      if (!decimalCommaLine) decimalCommaLine = row.line;
    }
  }
  require(!decimalCommaLine || !decimalPoints,
          "line {} has a comma in a number while others have a point; write numbers without thousands separators",
          decimalCommaLine.value_or(0));
  // Semicolons part the cells only where the comma is the decimal sign.
  require(separator == ';' || withCommas == 0 || likeThousands < withCommas || withCommas == numbers.size(),
          "line {} has a comma that may mark thousands or decimals; write numbers without thousands separators, and "
          "decimals with a point",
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
