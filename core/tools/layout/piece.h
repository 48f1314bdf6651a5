#pragma once

#include <cstdint>

// What flatlens and its layout worker say to each other, in native byte order. A request is a PieceHeader, its
// vertices row by row, and its links. The answer is one int32 for each vertex: its x.
namespace flatlens::layout {

struct PieceHeader {
  int32_t vertexCount = 0;
  int32_t linkCount = 0;
  int32_t pinnedCount = 0;  ///< so many of the first vertices must keep their order
};

struct PieceVertex {
  int32_t row = 0;
  int32_t width = 0;
};

/// From one row to the next. The heavier it is, the straighter.
struct PieceLink {
  int32_t from = 0;
  int32_t to = 0;
  int32_t weight = 0;
};

/// Graphviz 2.42 counts its passes in a static byte, and crashes when that wraps: at about 85 layouts.
inline constexpr int piecesPerWorker = 50;

}  // namespace flatlens::layout
