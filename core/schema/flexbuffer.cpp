#include "core/schema/flexbuffer.h"

#include "core/base/limits.h"

namespace flatlens {
namespace {

// The library's verifier passes keys that never end and lists that hold themselves, and refuses a string that is
// shared many times.
class FlexVerifier {
 public:
  explicit FlexVerifier(const Bytes& bytes) : bytes_(bytes), budget_(bytes.size() * limits::flatbufferExpansion) {}

  /// The last two bytes are the root's type and width.
  bool rootIsSound() {
    if (bytes_.size() < 3) return false;
    const uint64_t typeAt = bytes_.size() - 2;
    const uint64_t width = bytes_.data()[typeAt + 1];
    return isWidth(width) && width <= typeAt && valueIsSound(typeAt - width, width, bytes_.data()[typeAt], 0);
  }

 private:
  static bool isWidth(uint64_t width) { return width == 1 || width == 2 || width == 4 || width == 8; }

  uint64_t number(uint64_t at, uint64_t width) const { return flexbuffers::ReadUInt64(bytes_.data() + at, width); }

  bool spend(uint64_t bytes) {
    if (bytes > budget_) return false;
    budget_ -= bytes;
    return true;
  }

  /// The slot lies inside the bytes. It holds the value, or the distance back to it.
  bool valueIsSound(uint64_t slot, uint64_t slotWidth, uint8_t packedType, int depth) {
    constexpr int deepest = 2 * limits::tableNesting;
    const auto type = static_cast<flexbuffers::Type>(packedType >> 2);
    const uint64_t width = uint64_t{1} << (packedType & 3);
    if (flexbuffers::IsInline(type)) return true;
    if (depth > deepest || number(slot, slotWidth) > slot) return false;
    const uint64_t at = slot - number(slot, slotWidth);
    if (at % width != 0) return false;
    if (type == flexbuffers::FBT_KEY) {
      const size_t end = bytes_.text().find('\0', at);
      return end != std::string_view::npos && spend(end - at + 1);
    }
    if (type >= flexbuffers::FBT_INDIRECT_INT && type <= flexbuffers::FBT_INDIRECT_FLOAT)
      return bytes_.contains(at, width);
    if (flexbuffers::IsFixedTypedVector(type)) {
      uint8_t count = 0;
      flexbuffers::ToFixedTypedVectorElementType(type, &count);
      return bytes_.contains(at, count * width);
    }
    return sizedIsSound(at, width, type, depth);
  }

  /// Text and lists have their length in front.
  bool sizedIsSound(uint64_t at, uint64_t width, flexbuffers::Type type, int depth) {
    if (at < width) return false;
    const uint64_t count = number(at - width, width);
    if (count > bytes_.size() || !spend(count + 1)) return false;
    if (type == flexbuffers::FBT_BLOB) return bytes_.contains(at, count);
    if (type == flexbuffers::FBT_STRING) return bytes_.contains(at, count + 1) && bytes_.data()[at + count] == 0;

    const bool mixed = type == flexbuffers::FBT_VECTOR || type == flexbuffers::FBT_MAP;
    if (!(mixed || flexbuffers::IsTypedVector(type)) || !bytes_.contains(at, count * (width + mixed))) return false;
    const bool holdsKeys = type == flexbuffers::FBT_VECTOR_KEY || type == flexbuffers::FBT_VECTOR_STRING_DEPRECATED;
    for (uint64_t i = 0; i < count && (mixed || holdsKeys); ++i) {
      const uint8_t itemType = mixed ? bytes_.data()[at + count * width + i] : flexbuffers::FBT_KEY << 2;
      if (!valueIsSound(at + i * width, width, itemType, depth + 1)) return false;
    }
    return type != flexbuffers::FBT_MAP || keysAreSound(at, width, depth);
  }

  /// In front of a map's length are the distance back to its keys, and their width.
  bool keysAreSound(uint64_t map, uint64_t width, int depth) {
    if (map < 3 * width) return false;
    const uint64_t slot = map - 3 * width;
    const uint64_t keyWidth = number(slot + width, width);
    return isWidth(keyWidth) && number(slot, width) <= slot &&
           sizedIsSound(slot - number(slot, width), keyWidth, flexbuffers::FBT_VECTOR_KEY, depth);
  }

  const Bytes& bytes_;
  uint64_t budget_;
};

}  // namespace

std::optional<flexbuffers::Reference> verifiedFlexRoot(const Bytes& bytes) {
  if (!FlexVerifier(bytes).rootIsSound()) return std::nullopt;
  return flexbuffers::GetRoot(bytes.data(), bytes.size());
}

int64_t flexInteger(const flexbuffers::Reference& value) {
  return !value.IsFloat() || std::abs(value.AsDouble()) < 0x1p63 ? value.AsInt64() : INT64_MIN;
}

}  // namespace flatlens
