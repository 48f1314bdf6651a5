#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace flatlens {

/// An immutable slice that keeps its heap block or file mapping alive. Copies share the bytes.
class Bytes {
 public:
  /// Blocks from `allocate` start on this boundary and are followed by as many spare bytes, for SIMD loads.
  static constexpr size_t alignment = 64;

  Bytes() = default;
  Bytes(std::shared_ptr<const uint8_t> data, size_t size) : data_(std::move(data)), size_(size) {}

  /// An uninitialised block, which its creator fills through `writable` before sharing it.
  static Bytes allocate(size_t size);
  /// Likewise, but zeroed. Fresh pages take no memory until they are written.
  static Bytes zeros(size_t size);
  static Bytes copyOf(const void* data, size_t size);
  static Bytes copyOf(std::string_view text) { return copyOf(text.data(), text.size()); }
  template <typename T>
  static Bytes copyOf(const std::vector<T>& items) {
    return copyOf(items.data(), items.size() * sizeof(T));
  }

  const uint8_t* data() const { return data_.get(); }
  uint8_t* writable() { return const_cast<uint8_t*>(data_.get()); }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool isUnshared() const { return data_.use_count() == 1; }
  std::span<const uint8_t> span() const { return {data(), size_}; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data()), size_}; }

  bool contains(uint64_t offset, uint64_t size) const { return offset <= size_ && size <= size_ - offset; }
  /// Fails when the range is not inside.
  Bytes slice(uint64_t offset, uint64_t size) const;
  Bytes from(uint64_t offset) const { return slice(offset, size_ - offset); }

  /// The value at a possibly unaligned offset. Fails when it is not inside.
  template <typename T>
  T load(uint64_t offset) const {
    if (!contains(offset, sizeof(T))) failOutside(offset, sizeof(T));
    T value;
    std::memcpy(&value, data() + offset, sizeof(T));
    return value;
  }

  template <typename T>
  std::vector<T> toVector() const {
    std::vector<T> items(size_ / sizeof(T));
    if (!items.empty()) std::memcpy(items.data(), data(), items.size() * sizeof(T));
    return items;
  }

  /// Compares content.
  bool operator==(const Bytes& other) const;

 private:
  [[noreturn]] void failOutside(uint64_t offset, uint64_t size) const;

  std::shared_ptr<const uint8_t> data_;
  size_t size_ = 0;
};

}  // namespace flatlens
