#pragma once

#include <cstdint>

/// Every limit past which flatlens refuses. docs/reference/limits.md lists them for users.
namespace flatlens::limits {

/// Larger files are mapped instead of read. A mapped file that is rewritten in place kills the process.
inline constexpr uint64_t largestFileReadWhole = uint64_t{256} << 20;

/// A flatbuffer may point at the same bytes many times. Reading stops once it has visited this multiple of its size.
inline constexpr uint64_t flatbufferExpansion = 64;
inline constexpr int tableNesting = 32;

inline constexpr uint64_t archiveBytes = uint64_t{4} << 30;
/// These count the bundles inside a bundle too.
inline constexpr uint64_t bundleMembers = 100'000;
inline constexpr int bundleNesting = 4;
/// The largest model that is written as a C array or as JSON, which take five or six times its size.
inline constexpr uint64_t modelBytesAsText = uint64_t{512} << 20;

inline constexpr int protobufNesting = 100;
/// For all the constants of a file that repeat their last value instead of listing every element.
inline constexpr uint64_t repeatedConstantBytes = uint64_t{1} << 30;
/// For all the nodes of a file, not counting the first output of each.
inline constexpr int64_t furtherNodeOutputs = 1'000'000;
/// With every call of a function counted as all its nodes.
inline constexpr int64_t convertedNodes = 1'000'000;
/// Of calls, branches and loops in a graph that is converted.
inline constexpr int graphNesting = 64;
/// For all the constants that a conversion computes.
inline constexpr uint64_t foldedBytes = uint64_t{8} << 30;
/// The time steps of a GRU that a conversion writes out one by one.
inline constexpr int unrolledSteps = 1024;

/// The instructions, values and arguments of an ExecuTorch program, each time that one is used.
inline constexpr uint64_t programItems = 20'000'000;

inline constexpr int rank = 16;
inline constexpr uint64_t tensorBytes = uint64_t{4} << 30;

inline constexpr int callDepth = 128;
/// Calls with no loop round between them. Subgraphs that each call the next twice would otherwise never finish.
inline constexpr uint64_t callsInARow = 1'000'000;
/// The most files that one model may run, directly or through others.
inline constexpr uint64_t calledModels = 256;
/// The default for all loop rounds of one invocation together; `run --max-iterations` changes it.
inline constexpr uint64_t loopRounds = 10'000'000;
inline constexpr int32_t resourceVariables = 1 << 16;
/// Their number grows exponentially with SKIP_GRAM's options.
inline constexpr int64_t skipGramsTried = 1 << 22;
inline constexpr uint64_t skipGramBytes = 1 << 26;
inline constexpr int filterBands = 4096;

/// The inputs or the outputs that an edit gives one operator.
inline constexpr uint64_t editedOperands = 4096;

/// For an arena plan. Calls multiply steps and operands: a small file can describe more than could ever be walked.
inline constexpr int64_t plannedSteps = 1'000'000;
inline constexpr int64_t plannedOperands = 50'000'000;
/// Low enough that no sum over a file's tensors overflows.
inline constexpr int64_t plannedTensorBytes = int64_t{1} << 36;
/// Ranges looked at in all searches for a gap: a few seconds.
inline constexpr int64_t planningEffort = 200'000'000;

/// Of one subgraph, as PNG tiles or as PDF pages.
inline constexpr uint64_t tiles = 2000;

}  // namespace flatlens::limits
