#include "core/base/files.h"
#include "core/base/mapped_files.h"
#include "core/base/text.h"
#include "core/samples/npy.h"
#include "views/inspector/shown_values.h"

namespace flatlens {
namespace {

/// Streamed, since the text is ten times the size of the tensor.
void saveCsv(const QString& path, const ShownValues& values, const Progress& progress) {
  constexpr size_t chunkBytes = 1 << 20;
  const Array& stored = values.stored();
  const int64_t width = stored.rank() < 2 ? 1 : stored.shape().back();
  StagedFile file({path.toStdString()});
  std::string chunk;
  for (int64_t i = 0; i < stored.size(); ++i) {
    chunk += spreadsheetCell(values, i);
    chunk += (i + 1) % width == 0 ? '\n' : ',';
    if (chunk.size() < chunkBytes && i + 1 < stored.size()) continue;
    file.write(chunk);
    chunk.clear();
    progress.report(static_cast<double>(i) / stored.size());
  }
  requireUnchanged(stored.bytes().text());
  file.commit();
}

}  // namespace

std::string spreadsheetCell(const ShownValues& values, int64_t index) {
  std::string text = values.exactText(index);
  if (values.stored().type() != ElementType::String) return text;
  text = printableLines(text);
  std::string quoted = text.find_first_of("=+-@\t") == 0 ? "\"'" : "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

void saveTensor(const QString& path, const ShownValues& values, const Progress& progress) {
  if (path.endsWith(".csv", Qt::CaseInsensitive)) return saveCsv(path, values, progress);
  const Bytes content = writeNpy(values.toArray());
  requireUnchanged(values.stored().bytes().text());
  writeFile(path.toStdString(), {&content, 1}, progress);
}

}  // namespace flatlens
