#include "core/base/zip_tape.h"

#include "core/base/error.h"
#include "core/base/mapped_files.h"

namespace flatlens {

ZipTape::ZipTape(const std::vector<Bytes>& content, Bytes& lastRead, uint64_t writeAt, time_t modified)
    : lastRead_(lastRead), writeAt_(writeAt), writeEnd_(writeAt), modified_(modified) {
  for (const Bytes& piece : content) content_[std::exchange(size_, size_ + piece.size())] = piece;
}

zip_source_t* ZipTape::newSource() {
  const auto callback = [](void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) -> zip_int64_t {
    auto& tape = *static_cast<ZipTape*>(self);
    try {
      return tape.serve(data, size, command);
    } catch (const std::exception&) {
      zip_error_set(&tape.error_, ZIP_ER_MEMORY, 0);
      return -1;
    }
  };
  return zip_source_function_create(callback, this, nullptr);
}

zip_int64_t ZipTape::serve(void* data, uint64_t size, zip_source_cmd_t command) {
  const auto seek = [&](uint64_t& position, uint64_t end) {
    const zip_int64_t target = zip_source_seek_compute_offset(position, end, data, size, &error_);
    if (target >= 0) position = target;
    return target < 0 ? -1 : 0;
  };
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, size);
    case ZIP_SOURCE_OPEN: return readAt_ = 0;
    case ZIP_SOURCE_READ: return read(data, size);
    case ZIP_SOURCE_SEEK: return seek(readAt_, size_);
    case ZIP_SOURCE_TELL: return readAt_;
    case ZIP_SOURCE_WRITE: write({static_cast<const char*>(data), size}); return size;
    case ZIP_SOURCE_SEEK_WRITE: return seek(writeAt_, writeEnd_);
    case ZIP_SOURCE_TELL_WRITE: return writeAt_;
    case ZIP_SOURCE_STAT:
      *static_cast<zip_stat_t*>(data) = {.valid = ZIP_STAT_SIZE | ZIP_STAT_MTIME, .size = size_, .mtime = modified_};
      return sizeof(zip_stat_t);
    default: return 0;
  }
}

zip_int64_t ZipTape::read(void* data, uint64_t size) {
  if (readAt_ >= size_) return 0;
  const auto& [position, piece] = *std::prev(content_.upper_bound(readAt_));
  lastRead_ = piece.from(readAt_ - position);
  size = std::min(size, lastRead_.size());
  std::memcpy(data, lastRead_.data(), size);
  readAt_ += size;
  return size;
}

/// libzip writes a header again once it knows the checksum, in the same short pieces.
void ZipTape::write(std::string_view data) {
  constexpr uint64_t shortestSlice = 4096, longestSlice = 8 << 20;
  if (data.empty()) return;
  const uint64_t done = writeAt_ - runAt_;
  const bool isSlice = data.size() >= shortestSlice && lastRead_.text().starts_with(data);
  if (isSlice && done < longestSlice && run_.contains(done, data.size()) && run_.data() + done == lastRead_.data()) {
    written_[runAt_] = run_.slice(0, done + data.size());
  } else {
    if (!run_.empty()) forEachChunk(written_[runAt_], [](std::string_view) {});  // hands its pages back
    run_ = isSlice ? lastRead_ : Bytes();
    runAt_ = writeAt_;
    written_[runAt_] = isSlice ? run_.slice(0, data.size()) : Bytes::copyOf(data);
  }
  writeAt_ += data.size();
  writeEnd_ = std::max(writeEnd_, writeAt_);
}

std::vector<Bytes> ZipTape::written() const {
  std::vector<Bytes> pieces;
  for (uint64_t end = 0; const auto& [position, piece] : written_) {
    require(pieces.empty() || position == end, "cannot write the zip archive: a header changed its size");
    end = position + pieces.emplace_back(piece).size();
  }
  return pieces;
}

}  // namespace flatlens
