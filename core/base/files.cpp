#include "core/base/files.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <list>
#include <map>
#include <mutex>

#include <QFile>
#include <QFileInfo>
#include <QSaveFile>
#include <QTextStream>

#include <sys/mman.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace flatlens {
namespace {

/// Dropping pages is harmless in a mapped file and wipes any other memory, so the mappings are listed.
class Mappings {
 public:
  static Mappings& instance() {
    static auto* const mappings = new Mappings;  // outlives every model
    return *mappings;
  }

  Bytes adopt(const std::shared_ptr<QFile>& file, const uint8_t* start, size_t size) {
    const std::scoped_lock lock(mutex_);
    sizes_[reinterpret_cast<uintptr_t>(start)] = size;
    const auto forget = [this, file](const uint8_t* address) {
      const std::scoped_lock forgetting(mutex_);
      sizes_.erase(reinterpret_cast<uintptr_t>(address));
    };
    return {std::shared_ptr<const uint8_t>(start, forget), size};
  }

  void dropPages(std::string_view range) {
    const auto address = reinterpret_cast<uintptr_t>(range.data());
    const std::scoped_lock lock(mutex_);
    auto mapping = sizes_.upper_bound(address);
    if (mapping == sizes_.begin()) return;
    --mapping;
    if (address + range.size() > mapping->first + mapping->second) return;
    const size_t lead = address % sysconf(_SC_PAGESIZE);
    madvise(const_cast<char*>(range.data() - lead), lead + range.size(), MADV_DONTNEED);
  }

 private:
  std::mutex mutex_;
  std::map<uintptr_t, size_t> sizes_;
};

/// Qt would open a file of another name.
QString qtPath(const std::string& path) {
  QString converted = QString::fromStdString(path);
  require(converted.toStdString() == path, "the path {} is not UTF-8", converted.toStdString());
  return converted;
}

void checkWriting(const QSaveFile& file, bool done) {
  if (!done) fail("cannot write {}: {}", file.fileName().toStdString(), file.errorString().toStdString());
}

}  // namespace

void forEachChunk(const Bytes& bytes, const std::function<void(std::string_view chunk)>& visit) {
  constexpr size_t chunkBytes = size_t{8} << 20;
  for (size_t offset = 0; offset < bytes.size(); offset += chunkBytes) {
    const std::string_view chunk = bytes.text().substr(offset, chunkBytes);
    visit(chunk);
    Mappings::instance().dropPages(chunk);
  }
}

Bytes readFile(const std::string& path) {
  const auto file = std::make_shared<QFile>(qtPath(path));
  const auto check = [&](bool done) {
    if (!done) fail("cannot read {}: {}", path, file->errorString().toStdString());
  };
  require(!QFileInfo(*file).isDir(), "cannot read {}: it is a folder", path);
  check(file->open(QIODevice::ReadOnly));
  if (const uint64_t size = file->size(); size > limits::largestFileReadWhole) {
    const uint8_t* mapping = file->map(0, file->size());
    check(mapping != nullptr);
    return Mappings::instance().adopt(file, mapping, size);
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

void writeFiles(std::span<const FileContent> files, const Progress& progress) {
  double total = 0;
  double written = 0;
  for (const FileContent& content : files)
    for (const Bytes& piece : content.pieces) total += piece.size();
  std::list<QSaveFile> staged;
  for (const FileContent& content : files) {
    QSaveFile& file = staged.emplace_back(qtPath(content.path));
    std::error_code absent;
    require(!std::filesystem::is_other(content.path, absent), "cannot write {}: it is a device or a pipe",
            content.path);
    checkWriting(file, file.open(QIODevice::WriteOnly));
    for (const Bytes& piece : content.pieces) {
      forEachChunk(piece, [&](std::string_view chunk) {
        checkWriting(file, file.write(chunk.data(), chunk.size()) == static_cast<qint64>(chunk.size()));
        written += chunk.size();
        progress.report(written / total);
      });
    }
    // Qt 6.4's commit renames the file even when its last buffered bytes could not be written.
    checkWriting(file, file.flush());
  }
  for (QSaveFile& file : staged) checkWriting(file, file.commit());
}

void writeFile(const std::string& path, std::span<const Bytes> pieces, const Progress& progress) {
  writeFiles(std::array{FileContent{path, pieces}}, progress);
}

void writeFile(const std::string& path, const Bytes& content) { writeFile(path, std::span(&content, 1)); }

}  // namespace flatlens
