#include <algorithm>

#include "core/tools/layout/stages.h"

namespace flatlens::layout {
namespace {

// In vertices. dot's time grows much faster than a piece does.
constexpr int largestPiece = 400;
constexpr int usualPiece = 160;
constexpr int lookAheadVertices = 60;
constexpr size_t widestSeam = 40;
/// In rows: how far a band looks past its end, and over what distance a waist is the narrowest.
constexpr int neighbourhood = 4;

/// It depends on nearby rows alone, so an edit moves no cut that is further away.
bool isWaist(const IndexLists& rows, int row) {
  for (int distance = 1; distance <= neighbourhood; ++distance) {
    if (row - distance < 0 || rows[row - distance].size() <= rows[row].size()) return false;
    if (row + distance < rows.size() && rows[row + distance].size() < rows[row].size()) return false;
  }
  return true;
}

/// dot would spend its time on wires that only pass by, or on crossings that no order removes.
bool isTangled(const Layers& layers, const Band& band) {
  constexpr int verticesPerBox = 6;
  int boxes = 0;
  for (int row = band.top; row <= band.horizon; ++row)
    for (const int vertex : layers.rows[row]) boxes += !layers.isPassage(vertex);
  return layers.rows.itemCount(band.top, band.horizon) > verticesPerBox * boxes;
}

bool fitsDot(const Layers& layers, const Band& band) {
  size_t links = 0;
  for (int row = band.top; row < band.horizon; ++row)
    for (const int vertex : layers.rows[row]) links += layers.below[vertex].size();
  return layers.rows.itemCount(band.top, band.horizon) <= largestPiece && links <= size_t{2} * largestPiece;
}

void cutStretch(const Layers& layers, int first, int last, std::vector<Band>& bands) {
  if (const Band whole{first, last, last}; fitsDot(layers, whole)) {
    bands.push_back(whole);
    return;
  }
  const IndexLists& rows = layers.rows;
  for (int top = first, row = first; row <= last; ++row) {
    const bool isSeam =
        row > top && rows[row].size() <= widestSeam && (isWaist(rows, row) || rows.itemCount(top, row) >= usualPiece);
    if (!isSeam && row < last) continue;
    Band band{top, row, row};
    while (band.horizon < std::min(last, row + neighbourhood) &&
           rows.itemCount(row + 1, band.horizon + 1) <= lookAheadVertices)
      ++band.horizon;
    band.suitsDot = fitsDot(layers, band) && !isTangled(layers, band);
    bands.push_back(band);
    top = row;
  }
}

}  // namespace

std::vector<Band> cutBands(const Layers& layers) {
  std::vector<Band> bands;
  const int lastRow = layers.rows.size() - 1;
  // Nothing above a row of one vertex has a bearing on anything below it.
  for (int first = 0, row = std::min(1, lastRow); row <= lastRow; ++row) {
    if (layers.rows[row].size() > 1 && row < lastRow) continue;
    if (layers.rows.itemCount(first, row) > row - first + 1) cutStretch(layers, first, row, bands);
    first = row;
  }
  return bands;
}

}  // namespace flatlens::layout
