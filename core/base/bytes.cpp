#include "core/base/bytes.h"

#include <cstdlib>

#include "core/base/error.h"

namespace flatlens {
namespace {

/// Aligning by hand keeps small blocks on malloc's fast path, which aligned_alloc leaves.
Bytes alignedBlock(size_t size, bool zeroed) {
  size_t room = size + 2 * Bytes::alignment;
  void* start = room < size ? nullptr : zeroed ? std::calloc(room, 1) : std::malloc(room);
  require(start != nullptr, "out of memory: {} bytes are needed", size);
  const std::shared_ptr<void> block(start, std::free);
  std::align(Bytes::alignment, size, start, room);
  return {std::shared_ptr<const uint8_t>(block, static_cast<const uint8_t*>(start)), size};
}

}  // namespace

Bytes Bytes::allocate(size_t size) { return alignedBlock(size, false); }

Bytes Bytes::zeros(size_t size) { return alignedBlock(size, true); }

Bytes Bytes::copyOf(const void* data, size_t size) {
  Bytes copy = allocate(size);
  if (size > 0) std::memcpy(copy.writable(), data, size);
  return copy;
}

Bytes Bytes::slice(uint64_t offset, uint64_t size) const {
  if (!contains(offset, size)) failOutside(offset, size);
  return {std::shared_ptr<const uint8_t>(data_, data() + offset), size};
}

bool Bytes::operator==(const Bytes& other) const {
  return size_ == other.size_ && (data() == other.data() || text() == other.text());
}

void Bytes::failOutside(uint64_t offset, uint64_t size) const {
  fail("{} bytes at offset {} lie outside the {} bytes there are", size, offset, size_);
}

}  // namespace flatlens
