#pragma once

#include <cstdint>

namespace flatlens {

/// The form of an operator on a list of tensors.
enum class ListStep : uint8_t { Reserve, FromTensor, Set, Get, Stack };

}  // namespace flatlens
