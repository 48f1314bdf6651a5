#include "core/base/files.h"

#include <algorithm>

#include <QFile>
#include <QFileInfo>
#include <QSaveFile>
#include <QTextStream>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace flatlens {

Bytes readFile(const std::string& path) {
  const auto file = std::make_shared<QFile>(QString::fromStdString(path));
  const auto check = [&](bool done) {
    if (!done) fail("cannot read {}: {}", path, file->errorString().toStdString());
  };
  require(!QFileInfo(*file).isDir(), "cannot read {}: it is a folder", path);
  check(file->open(QIODevice::ReadOnly));
  if (const uint64_t size = file->size(); size > limits::largestFileReadWhole) {
    const uint8_t* mapping = file->map(0, file->size());
    check(mapping != nullptr);
    return {std::shared_ptr<const uint8_t>(file, mapping), size};
  }
  const auto content = std::make_shared<const QByteArray>(file->readAll());
  check(file->error() == QFile::NoError);
  return {std::shared_ptr<const uint8_t>(content, reinterpret_cast<const uint8_t*>(content->constData())),
          static_cast<size_t>(content->size())};
}

std::string decodeText(const Bytes& bytes) {
  QTextStream stream(QByteArray::fromRawData(bytes.text().data(), bytes.size()));
  return stream.readAll().replace("\r\n", "\n").replace('\r', '\n').toStdString();
}

void writeFile(const std::string& path, std::span<const Bytes> pieces, const Progress& progress) {
  constexpr size_t chunkBytes = size_t{8} << 20;
  QSaveFile file(QString::fromStdString(path));
  const auto check = [&](bool done) {
    if (!done) fail("cannot write {}: {}", path, file.errorString().toStdString());
  };
  check(file.open(QIODevice::WriteOnly));
  double total = 0;
  double written = 0;
  for (const Bytes& piece : pieces) total += piece.size();
  for (const Bytes& piece : pieces) {
    for (size_t offset = 0; offset < piece.size(); offset += chunkBytes) {
      const std::string_view chunk = piece.text().substr(offset, chunkBytes);
      check(file.write(chunk.data(), chunk.size()) == static_cast<qint64>(chunk.size()));
      written += chunk.size();
      progress.report(written / total);
    }
  }
  // Qt 6.4's commit renames the file even when its last buffered bytes could not be written.
  check(file.flush());
  check(file.commit());
}

void writeFile(const std::string& path, const Bytes& content) { writeFile(path, std::span(&content, 1)); }

}  // namespace flatlens
