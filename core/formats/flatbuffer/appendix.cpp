#include "core/formats/flatbuffer/appendix.h"

#include "core/base/zip_offsets.h"

namespace flatlens {
namespace {

/// XNNPACK reads this far past the last buffer.
constexpr size_t bytesPastBuffers = 16;

bool isPadding(std::string_view bytes) { return bytes.find_first_not_of('\0') == std::string_view::npos; }

Bytes zeroBytes(size_t count) { return Bytes::copyOf(std::string(count, '\0')); }

}  // namespace

Bytes AppendixReader::claim(uint64_t offset, uint64_t size) {
  require(file_.contains(offset, size), "{} bytes at offset {} lie past the end at {}; the file may be cut short", size,
          offset, file_.size());
  claimed_.emplace_back(offset, offset + size);
  return file_.slice(offset, size);
}

void AppendixReader::findArchive(Appendix& appendix) {
  const std::optional<ZipPlace> zip = findZip(file_);
  // A zip inside a buffer is that buffer's content.
  if (!zip || zip->begin < start_ ||
      std::ranges::any_of(claimed_, [&](const auto& range) { return range.second > zip->begin; }))
    return;
  claim(zip->begin, file_.size() - zip->begin);
  appendix.archive = zipMovedTo(file_, *zip, 0);
  appendix.archiveIsRelative = zip->origin != 0;
}

void AppendixReader::finish(Appendix& appendix) {
  uint64_t lastEnd = 0;
  for (const auto& range : claimed_) lastEnd = std::max(lastEnd, range.second);
  findArchive(appendix);
  claimed_.emplace_back(file_.size(), file_.size());
  std::ranges::sort(claimed_);
  uint64_t position = start_;
  for (const auto& [begin, end] : claimed_) {
    const Bytes gap = begin > position ? file_.slice(position, begin - position) : Bytes();
    // The writer makes these zeros anew, so they would pile up if they were kept.
    const size_t zeros = position == lastEnd ? bytesPastBuffers : position == start_ ? -start_ % 4 : 0;
    if (!isPadding(gap.text()))
      appendix.unclaimed.push_back(gap.from(isPadding(gap.text().substr(0, zeros)) ? zeros : 0));
    position = std::max(position, end);
  }
}

void AppendixWriter::append(const Bytes& bytes) {
  pieces_.push_back(bytes);
  end_ += bytes.size();
}

uint64_t AppendixWriter::place(const Bytes& bytes, uint64_t alignment) {
  const auto [entry, isNew] = placed_.try_emplace({bytes.data(), bytes.size()});
  if (isNew) {
    append(zeroBytes((alignment - end_ % alignment) % alignment));
    entry->second = end_;
    append(bytes);
  }
  return entry->second;
}

std::vector<Bytes> AppendixWriter::finish(const Appendix& appendix) {
  if (!empty()) append(zeroBytes(bytesPastBuffers));
  for (const Bytes& bytes : appendix.unclaimed) append(bytes);
  if (!appendix.archive.empty()) {
    const std::optional<ZipPlace> zip = findZip(appendix.archive);
    require(zip.has_value(), "the packed files are not a zip archive");
    append(zipMovedTo(appendix.archive, *zip, appendix.archiveIsRelative ? 0 : end_));
  }
  return std::move(pieces_);
}

}  // namespace flatlens
