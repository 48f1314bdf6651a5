#include "tests/fuzz/fuzzer/dice.h"

#include <cfloat>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace flatlens::fuzz {
namespace {

template <typename T>
std::string bytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

int64_t Dice::integer() {
  if (oneIn(2)) return static_cast<int64_t>(below(12)) - 3;
  if (oneIn(4)) return static_cast<int64_t>(below(140)) - 70;
  const uint64_t near = (uint64_t{1} << pick({7, 8, 15, 16, 30, 31, 31, 31, 31, 32, 62, 63, 63})) - below(2);
  return static_cast<int64_t>(oneIn(3) ? -near : near);
}

int32_t Dice::dimension() {
  if (oneIn(8)) return pick({-1, INT32_MIN, INT32_MAX, INT32_MAX, 1 << 30, 1 << 27});
  return pick({0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 65});
}

float Dice::real() {
  if (oneIn(2)) return std::ldexp(1 + below(8) / 8.0F, static_cast<int>(below(90)) - 45);
  return pick({0.0F, -0.0F, 1.0F, -1.0F, 0.5F, NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, FLT_MIN, FLT_TRUE_MIN,
               0x1p31F, -0x1p31F, 0x1p63F, 1 / 256.0F, 1 / 32768.0F});
}

std::string Dice::element(ElementType type) {
  switch (type) {
    case ElementType::Float32:
    case ElementType::Complex64: return bytesOf(real());
    case ElementType::Float64: return bytesOf(oneIn(8) ? DBL_MAX : static_cast<double>(real()));
    case ElementType::Float16: return bytesOf(pick<uint16_t>({0, 0x3c00, 0x7c00, 0xfc00, 0x7e00, 0x7bff, 0xfbff}));
    default: return bytesOf(integer()).substr(0, elementSize(type) == 0 ? 4 : elementSize(type));
  }
}

ElementType Dice::elementType() {
  using enum ElementType;
  if (oneIn(3)) return static_cast<ElementType>(static_cast<int>(below(32)) - 8);
  return pick({Float32, Int8, UInt8, Int16, Int32, Int64});
}

std::string Dice::scrambled(std::string_view bytes) {
  std::string result(bytes);
  result.resize(bytes.size() + 32);
  result.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(result.data()), bytes.size(), result.size()));
  return result;
}

}  // namespace flatlens::fuzz
