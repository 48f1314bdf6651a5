#pragma once

#include <cstdint>

#include "core/base/error.h"

namespace flatlens {

/// Ends a conversion at once, where any other failure only marks its node.
class PastConversionLimit : public Error {
 public:
  using Error::Error;
};

/// docs/graphdef.md lists these for users.
namespace limits {

/// With every call of a function counted as all its nodes.
inline constexpr int64_t convertedNodes = 1'000'000;
/// Of calls, branches and loops.
inline constexpr int graphNesting = 64;
/// For all the constants that a conversion computes.
inline constexpr uint64_t foldedBytes = uint64_t{8} << 30;

}  // namespace limits
}  // namespace flatlens
