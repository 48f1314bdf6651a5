#include "core/samples/row_source.h"

#include "core/base/file_window.h"
#include "core/base/text.h"
#include "core/samples/csv_rows.h"
#include "core/samples/npy.h"
#include "core/samples/number_table.h"

namespace flatlens {
namespace {

/// A table in blocks of whole lines, of which the last few stay parsed.
class TableBlocks {
 public:
  explicit TableBlocks(const std::string& path) : file_(path) {
    constexpr uint64_t blockBytes = 1 << 20;
    // Only UTF-8 can be cut at a byte that ends a line.
    const bool isWide =
        file_.read(0, 4).text().find_first_of(std::string_view("\0\xfe\xff", 3)) != std::string_view::npos;
    for (uint64_t offset = 0, line = 1; offset < file_.size();) {
      uint64_t length = file_.size() - offset;
      const Bytes start = file_.read(offset, 2 * blockBytes);
      if (const size_t end = start.text().rfind('\n', blockBytes);
          !isWide && length > 2 * blockBytes && end != std::string_view::npos)
        length = end + 1;
      blocks_.push_back({offset, length, rows});
      within(line == 1 ? path : fmt::format("{}, counting from line {}", path, line), [&] { measure(blocks_.back()); });
      line += std::ranges::count(start.text().substr(0, length), '\n');
      offset += length;
    }
  }

  Array read(int64_t first, int64_t count) {
    std::vector<double> numbers;
    const std::scoped_lock lock(mutex_);
    for (int64_t row = first; row < first + count; ++row) {
      const auto block = std::ranges::upper_bound(blocks_, row, {}, &Block::firstRow) - 1;
      if (!parsed_.contains(block->offset)) {
        if (parsed_.size() > 2) parsed_.erase(parsed_.begin());
        parsed_[block->offset] = parseNumberTable(textOf(*block)).numbers;
      }
      const std::vector<double>& all = parsed_[block->offset];
      require((row - block->firstRow + 1) * columns <= std::ssize(all), "the table has changed");
      const auto begin = all.begin() + (row - block->firstRow) * columns;
      numbers.insert(numbers.end(), begin, begin + columns);
    }
    return Array::of({toDimension(numbers.size())}, numbers);
  }

  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<std::string> names;

 private:
  struct Block {
    uint64_t offset;
    uint64_t length;
    int64_t firstRow;
  };

  std::string textOf(const Block& block) const { return decodeText(file_.read(block.offset, block.length)); }

  void measure(const Block& block) {
    const std::string text = textOf(block);
    const NumberTable table = parseNumberTable(text);
    require(block.offset == 0 || !table.hasColumnNames, "it has text among its numbers");
    for (const auto& [line, length] : table.rows) {
      if (rows++ == 0) columns = length;
      require(length == columns, "line {} has {} values, but the first row has {}", line, length, columns);
    }
    if (!table.hasColumnNames || table.rows.empty()) return;
    std::vector<std::string_view> lines = split(text, '\n');
    lines.resize(table.rows.front().first);
    if (const CsvTable head(lines); head.rows.size() > 1) names = head.rows[head.rows.size() - 2].cells;
  }

  FileWindow file_;
  std::vector<Block> blocks_;
  std::mutex mutex_;
  std::map<uint64_t, std::vector<double>> parsed_;
};

}  // namespace

RowSource rowsOfArray(const Array& array) {
  return {array.arrayType(), [array](int64_t first, int64_t count) {
            const int64_t each = array.size() / array.shape().front();
            const Shape flat{toDimension(count * each)};
            if (array.type() != ElementType::String)
              return Array({array.type(), flat}, array.bytes().from(first * each * elementSize(array.type())));
            std::vector<std::string_view> strings;
            for (int64_t i = 0; i < count * each; ++i) strings.push_back(array.string(first * each + i));
            return Array::ofStrings(flat, strings);
          }};
}

RowSource rowsOfNpy(const std::string& path) {
  constexpr uint64_t headerBytes = 1 << 16;
  const auto file = std::make_shared<const FileWindow>(path);
  return within(path, [&]() -> RowSource {
    const auto layout = plainNpyLayout(file->read(0, headerBytes));
    if (!layout || layout->first.shape.empty()) return rowsOfArray(parseNpy(file->read(0, file->size())));
    const auto& [type, offset] = *layout;
    const int64_t each = elementCount(std::span(type.shape).subspan(1)), size = elementSize(type.element);
    require((file->size() - offset) / size >= elementCount(type.shape), "it is cut short: it does not hold {}",
            type.text());
    return {type, [=, element = type.element, start = offset](int64_t first, int64_t count) {
              return Array({element, {toDimension(count * each)}},
                           file->read(start + first * each * size, count * each * size));
            }};
  });
}

RowSource rowsOfTable(const std::string& path) {
  const auto table = std::make_shared<TableBlocks>(path);
  return {{ElementType::Float64, {toDimension(table->rows), toDimension(table->columns)}},
          std::bind_front(&TableBlocks::read, table),
          table->names};
}

}  // namespace flatlens
