#include "core/tensor/array.h"

#include <limits>
#include <mutex>

#include "core/base/limits.h"

namespace flatlens {
namespace {

size_t checkedByteCount(const ArrayType& type, size_t bytesPerElement) {
  require(bytesPerElement > 0, "values of type {} are not supported here", type.element);
  require(type.shape.size() <= limits::rank, "rank {} is past the limit of {}", type.shape.size(), limits::rank);
  const uint64_t bytes = elementCount(type.shape) * bytesPerElement;
  if (bytes > limits::tensorBytes)
    fail("{} needs {} bytes, past the limit of {} for one tensor", type.text(), bytes, limits::tensorBytes);
  return bytes;
}

/// Strings are a count, count + 1 offsets, and the text. Returns the length of all that.
size_t checkedStringBytes(const Bytes& bytes, int64_t count) {
  const int32_t stored = bytes.load<int32_t>(0);
  require(stored == count, "the data holds {} strings but the shape needs {}", stored, count);
  int64_t end = 4 * (count + 2);
  for (int64_t i = 0; i <= count; ++i) {
    const int32_t offset = bytes.load<int32_t>(4 * (i + 1));
    require(offset >= end && bytes.contains(offset, 0), "the offset of string {} is damaged", i);
    end = offset;
  }
  return end;
}

}  // namespace

Array::Array(ArrayType type, const Bytes& bytes) : type_(std::move(type)), size_(elementCount(type_.shape)) {
  if (type_.element == ElementType::String) {
    bytes_ = bytes.slice(0, checkedStringBytes(bytes, size_));
    return;
  }
  const size_t size = elementSize(type_.element);
  const size_t needed = checkedByteCount(type_, size);
  if (bytes.size() < needed) fail("{} needs {} bytes but has {}", type_.text(), needed, bytes.size());
  const bool aligned = reinterpret_cast<uintptr_t>(bytes.data()) % std::min<size_t>(size, 8) == 0;
  bytes_ = aligned && needed > 0 ? bytes.slice(0, needed) : Bytes::copyOf(bytes.data(), needed);
  // A C++ bool must be 0 or 1, whatever the file holds.
  if (type_.element == ElementType::Bool && std::ranges::any_of(bytes_.span(), [](uint8_t byte) { return byte > 1; })) {
    bytes_ = Bytes::allocate(needed);
    for (size_t i = 0; i < needed; ++i) bytes_.writable()[i] = bytes.data()[i] != 0;
  }
}

Array Array::uninitialized(ArrayType type) { return allocated(std::move(type), Bytes::allocate); }

Array Array::allocated(ArrayType type, Bytes (*allocate)(size_t)) {
  Array array;
  array.bytes_ = allocate(checkedByteCount(type, elementSize(type.element)));
  array.size_ = elementCount(type.shape);
  array.type_ = std::move(type);
  array.isAllocated_ = true;
  return array;
}

struct Array::Packed {
  Bytes stored;
  std::once_flag once;
  Bytes unpacked;
};

Array Array::ofPacked(ArrayType type, const Bytes& packed) {
  const uint64_t needed = (checkedByteCount(type, 1) * storedBits(type.element) + 7) / 8;
  if (packed.size() < needed) fail("{} needs {} bytes but has {}", type.text(), needed, packed.size());
  Array array;
  array.size_ = elementCount(type.shape);
  array.type_ = std::move(type);
  array.packed_ = std::make_shared<Packed>(packed.slice(0, needed));
  return array;
}

const Bytes* Array::packedBytes() const { return packed_ ? &packed_->stored : nullptr; }

Array Array::unpackedRun(int64_t first, int64_t count) const {
  require(first >= 0 && first + count <= size_, "{} has no {} elements from {} on", type_.text(), count, first);
  Array run;
  run.type_ = {type(), {static_cast<int32_t>(count)}};
  run.size_ = count;
  run.bytes_ = Bytes::allocate(count);
  const int bits = storedBits(type()), signBit = integerRange(type()).min < 0 ? 1 << (bits - 1) : 0;
  const uint8_t* packed = packed_->stored.data();
  uint8_t* unpacked = run.writableBytes();
  for (int64_t i = first; i < first + count; ++i) {
    const int field = (packed[i * bits / 8] >> (i * bits % 8)) & ((1 << bits) - 1);
    *unpacked++ = static_cast<uint8_t>((field ^ signBit) - signBit);
  }
  return run;
}

const Bytes& Array::unpackedBytes() const {
  std::call_once(packed_->once, [&] { packed_->unpacked = unpackedRun(0, size_).bytes_; });
  return packed_->unpacked;
}

Array Array::zeros(ArrayType type) {
  if (type.element == ElementType::String) {
    const std::vector<std::string_view> blanks(checkedByteCount(type, sizeof(std::string_view)) /
                                               sizeof(std::string_view));
    return ofStrings(std::move(type.shape), blanks);
  }
  return allocated(std::move(type), Bytes::zeros);
}

Array Array::ofStrings(Shape shape, std::span<const std::string_view> strings) {
  const size_t headerBytes = 4 * (strings.size() + 2);
  size_t total = headerBytes;
  for (const std::string_view text : strings) total += text.size();
  require(total <= std::numeric_limits<int32_t>::max(), "{} bytes of strings do not fit in one tensor", total);

  Bytes bytes = Bytes::allocate(total);
  auto* header = reinterpret_cast<int32_t*>(bytes.writable());
  *header++ = static_cast<int32_t>(strings.size());
  size_t end = headerBytes;
  for (const std::string_view text : strings) {
    *header++ = static_cast<int32_t>(end);
    std::ranges::copy(text, bytes.writable() + end);
    end += text.size();
  }
  *header = static_cast<int32_t>(end);
  return {{ElementType::String, std::move(shape)}, bytes};
}

Array Array::ofStrings(Shape shape, std::span<const std::string> strings) {
  return ofStrings(std::move(shape), std::vector<std::string_view>(strings.begin(), strings.end()));
}

std::vector<std::string_view> Array::strings() const {
  requireMemoryType(ElementType::String);
  std::vector<std::string_view> all(size_);
  for (int64_t i = 0; i < size_; ++i) all[i] = string(i);
  return all;
}

std::string_view Array::string(int64_t index) const {
  requireMemoryType(ElementType::String);
  const int32_t begin = bytes().load<int32_t>(4 * (index + 1));
  return bytes_.text().substr(begin, bytes().load<int32_t>(4 * (index + 2)) - begin);
}

std::vector<int64_t> Array::integers() const {
  require(isInteger(memoryType(type())), "expected whole numbers but found {}", type());
  return dispatchInteger(type(), [&]<typename T>() {
    const std::span<const T> stored = values<T>();
    return std::vector<int64_t>(stored.begin(), stored.end());
  });
}

double Array::number(int64_t index) const {
  return dispatchReal(type(), [&]<typename T>() { return toDouble(bytes().load<T>(index * sizeof(T))); });
}

std::string Array::elementText(int64_t index) const {
  switch (memoryType(type())) {
    case ElementType::String: return std::string(string(index));
    case ElementType::Bool: return number(index) != 0 ? "true" : "false";
    case ElementType::Float64: return fmt::format("{}", number(index));
    case ElementType::Complex64:
    case ElementType::Complex128:
      return dispatch<std::complex<float>, std::complex<double>>(type(), [&]<typename T>() {
        const T value = bytes().load<T>(index * sizeof(T));
        return fmt::format("{}{:+}i", value.real(), value.imag());
      });
    default:
      if (isFloat(type())) return fmt::format("{}", static_cast<float>(number(index)));
      return dispatchInteger(type(), [&]<typename T>() { return std::to_string(bytes().load<T>(index * sizeof(T))); });
  }
}

Array Array::reshaped(Shape shape) const {
  if (elementCount(shape) != size_) fail("{} cannot take the shape {}", type_.text(), shapeText(shape));
  require(shape.size() <= limits::rank, "rank {} is past the limit of {}", shape.size(), limits::rank);
  Array result = *this;
  result.type_.shape = std::move(shape);
  return result;
}

Array Array::clone() const {
  Array result = *this;
  result.bytes_ = Bytes::copyOf(bytes().data(), bytes().size());
  result.packed_ = nullptr;
  result.isAllocated_ = true;
  return result;
}

}  // namespace flatlens
