#pragma once

#include <cstdint>

/// Every limit past which flatlens refuses. docs/limits.md lists them for users.
namespace flatlens::limits {

/// Larger files are mapped instead of read. A mapped file that is rewritten in place kills the process.
inline constexpr uint64_t largestFileReadWhole = uint64_t{256} << 20;

/// A flatbuffer may point at the same bytes many times. Reading stops once it has visited this multiple of its size.
inline constexpr uint64_t flatbufferExpansion = 64;
inline constexpr int tableNesting = 32;
inline constexpr uint64_t archiveBytes = uint64_t{4} << 30;

inline constexpr int rank = 16;
inline constexpr uint64_t tensorBytes = uint64_t{4} << 30;

inline constexpr int callDepth = 128;
/// The default for all loop rounds of one invocation together; `run --max-iterations` changes it.
inline constexpr uint64_t loopRounds = 10'000'000;

}  // namespace flatlens::limits
