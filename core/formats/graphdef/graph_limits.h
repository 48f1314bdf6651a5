#pragma once

#include <cstdint>

/// The limits on TensorFlow graphs. docs/graphdef.md lists them for users.
namespace flatlens::limits {

inline constexpr int protobufNesting = 100;
/// For all the constants of a file that repeat their last value instead of listing every element.
inline constexpr uint64_t repeatedConstantBytes = uint64_t{1} << 30;
/// For all the nodes of a file, not counting the first output of each.
inline constexpr int64_t furtherNodeOutputs = 1'000'000;

}  // namespace flatlens::limits
