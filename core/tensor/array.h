#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/bytes.h"
#include "core/tensor/native_types.h"
#include "core/tensor/shape.h"

namespace flatlens {

/// A tensor's value: dense, row-major, aligned for its elements and laid out as `memoryType` says. Strings are in
/// TFLite's layout. Copies share the elements, which only their creator writes, before sharing them.
class Array {
 public:
  /// Fails when `bytes` is too short for the type or its strings are damaged; surplus bytes are cut off.
  Array(ArrayType type, const Bytes& bytes);

  /// These fail past `limits::rank` or `limits::tensorBytes`.
  static Array uninitialized(ArrayType type);
  static Array zeros(ArrayType type);
  /// From elements of 2 or 4 bits, which fill each byte from its low bits. They are unpacked when first asked for.
  static Array ofPacked(ArrayType type, const Bytes& packed);
  static Array ofStrings(Shape shape, std::span<const std::string_view> strings);
  static Array ofStrings(Shape shape, std::span<const std::string> strings);

  template <typename T>
  static Array of(Shape shape, const std::vector<T>& values) {
    Array array = uninitialized({elementTypeOf<T>(), std::move(shape)});
    require(array.size() == std::ssize(values), "{} values do not fill {}", values.size(), array.arrayType().text());
    std::copy(values.begin(), values.end(), array.writable<T>().begin());
    return array;
  }

  const ArrayType& arrayType() const { return type_; }
  ElementType type() const { return type_.element; }
  const Shape& shape() const { return type_.shape; }
  int rank() const { return static_cast<int>(type_.shape.size()); }
  int64_t size() const { return size_; }
  const Bytes& bytes() const { return packed_ ? unpackedBytes() : bytes_; }
  /// The file's bytes, for an array from `ofPacked`; otherwise null.
  const Bytes* packedBytes() const;
  /// Some consecutive elements of such an array, which costs no more than those.
  Array unpackedRun(int64_t first, int64_t count) const;
  /// Whether its elements are in a block of their own that nothing else refers to, and so may be written again.
  bool holdsBytesAlone() const { return isAllocated_ && bytes_.isUnshared(); }

  /// Fails unless T is the array's memory type.
  template <typename T>
  std::span<const T> values() const {
    requireMemoryType(elementTypeOf<T>());
    return {reinterpret_cast<const T*>(bytes().data()), static_cast<size_t>(size_)};
  }

  template <typename T>
  std::span<T> writable() {
    requireMemoryType(elementTypeOf<T>());
    return {reinterpret_cast<T*>(writableBytes()), static_cast<size_t>(size_)};
  }
  uint8_t* writableBytes() {
    if (magnitudeBound_) magnitudeBound_.reset();
    return bytes_.writable();
  }

  /// A finite number that no element exceeds in magnitude, where its creator knew one. It spares readers a look at all.
  std::optional<float> magnitudeBound() const { return magnitudeBound_; }
  void setMagnitudeBound(float bound) { magnitudeBound_ = bound; }

  /// Views into this array's bytes.
  std::vector<std::string_view> strings() const;
  std::string_view string(int64_t index) const;
  /// The elements of any integer type, widened.
  std::vector<int64_t> integers() const;
  /// One element of any real or boolean type, as stored: quantization is not applied.
  double number(int64_t index) const;
  /// One element of any type, with enough digits to be exact.
  std::string elementText(int64_t index) const;

  /// Shares the elements. Fails when their number differs.
  Array reshaped(Shape shape) const;
  /// A copy with elements of its own, for writing.
  Array clone() const;

  /// Equal in type, shape and every bit.
  bool operator==(const Array& other) const { return type_ == other.type_ && bytes() == other.bytes(); }

 private:
  struct Packed;

  Array() = default;
  static Array allocated(ArrayType type, Bytes (*allocate)(size_t));
  const Bytes& unpackedBytes() const;
  void requireMemoryType(ElementType expected) const {
    require(memoryType(type_.element) == expected, "expected {} but found {}", expected, type_.element);
  }

  ArrayType type_;
  int64_t size_ = 0;
  Bytes bytes_;
  std::shared_ptr<Packed> packed_;
  bool isAllocated_ = false;
  std::optional<float> magnitudeBound_;
};

using ArrayPtr = std::shared_ptr<const Array>;

inline ArrayPtr share(Array array) { return std::make_shared<const Array>(std::move(array)); }

}  // namespace flatlens
