#pragma once

#include <random>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/tensor/shape.h"

namespace flatlens::fuzz {

/// Random choices, and values that code tends to be wrong about.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  size_t below(size_t count) { return count == 0 ? 0 : engine_() % count; }
  bool oneIn(size_t count) { return below(count) == 0; }

  /// Fails when there is nothing to pick, which ends that mutation.
  template <typename Items>
  decltype(auto) pick(Items&& items) {
    require(!std::empty(items), "there is nothing to pick");
    return *std::next(std::begin(items), below(std::size(items)));
  }
  template <typename T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  int64_t integer();
  /// Small or far too large, since sizes in between only take time.
  int32_t dimension();
  float real();
  /// One element's bytes.
  std::string element(ElementType type);
  ElementType elementType();
  /// libFuzzer's own mutations, which know what the code compared the bytes with.
  std::string scrambled(std::string_view bytes);

 private:
  std::mt19937_64 engine_;
};

}  // namespace flatlens::fuzz
