#include "core/tensor/ggml_blocks.h"

#include "core/tensor/mx_blocks.h"

namespace flatlens {
namespace {

constexpr int ggmlBlockElements = 32;

/// A block is a float16 scale, in the _1 types a second float16, and the codes.
struct GgmlLayout {
  bool hasNibbles;
  int headerBytes;

  explicit GgmlLayout(ElementType type)
      : hasNibbles(type == ElementType::GgmlQ4_0 || type == ElementType::GgmlQ4_1),
        headerBytes(type == ElementType::GgmlQ4_1 || type == ElementType::GgmlQ8_1 ? 4 : 2) {}

  uint64_t blockBytes() const { return headerBytes + (hasNibbles ? ggmlBlockElements / 2 : ggmlBlockElements); }
};

}  // namespace

bool isGgml(ElementType type) { return type >= ElementType::GgmlQ8_1 && type <= ElementType::GgmlQ4_0; }

ElementType valueType(ElementType declared) {
  if (declared == ElementType::Variant) return ElementType::String;  // a list of tensors, as text
  return isGgml(declared) || isMx(declared) ? ElementType::Float32 : declared;
}

uint64_t ggmlByteCount(const ArrayType& type) {
  if (type.shape.empty() || type.shape.back() % ggmlBlockElements != 0)
    fail("the last axis of {} is not a multiple of {}", type.text(), ggmlBlockElements);
  return elementCount(type.shape) / ggmlBlockElements * GgmlLayout(type.element).blockBytes();
}

Array decodeGgml(const ArrayType& type, const Bytes& data) {
  const uint64_t needed = ggmlByteCount(type);
  if (data.size() < needed) fail("{} needs {} bytes but has {}", type.text(), needed, data.size());
  const GgmlLayout layout(type.element);
  Array array = Array::uninitialized({ElementType::Float32, type.shape});
  float* out = array.writable<float>().data();
  for (uint64_t block = 0; block < needed; block += layout.blockBytes()) {
    const auto scale = static_cast<float>(data.load<Half>(block));
    const uint8_t* codes = data.data() + block + layout.headerBytes;
    for (int i = 0; i < ggmlBlockElements; ++i) {
      // The low nibbles are the block's first half. The second float16 of Q8_1 is a sum that only products use.
      const int code = layout.hasNibbles ? codes[i % 16] >> (i / 16 * 4) & 15 : (codes[i] ^ 128) - 128;
      const float value = scale * static_cast<float>(type.element == ElementType::GgmlQ4_0 ? code - 8 : code);
      *out++ = type.element == ElementType::GgmlQ4_1 ? value + static_cast<float>(data.load<Half>(block + 2)) : value;
    }
  }
  return array;
}

}  // namespace flatlens
