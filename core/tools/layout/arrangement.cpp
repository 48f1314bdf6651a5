#include <algorithm>
#include <cstring>
#include <tuple>

#include "core/tools/layout/dot_client.h"
#include "core/tools/layout/piece.h"
#include "core/tools/layout/stages.h"

namespace flatlens::layout {
namespace {

template <typename T>
void appendBytes(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

class Arranger {
 public:
  Arranger(Layers& layers, const Settings& settings, const Progress& progress)
      : layers_(layers), dot_(settings, progress), number_(layers.rowOf.size()) {
    result_.offsets.resize(layers.rowOf.size());
  }

  void arrange(const Band& band) {
    if (band.suitsDot && arrangeByDot(band)) return;
    result_.failedPieces += band.suitsDot;
    arrangePlainly(band);
  }

  Arrangement take() { return std::move(result_); }

 private:
  /// The first row is nobody's bottom row.
  static int firstFreeRow(const Band& band) { return band.top == 0 ? 0 : band.top + 1; }

  int weight(int upper, int lower) const {
    if (layers_.isOnSpine(upper) && layers_.isOnSpine(lower)) return 400;
    if (layers_.isPassage(upper) && layers_.isPassage(lower)) return 32;
    return layers_.isPassage(upper) || layers_.isPassage(lower) ? 4 : 8;
  }

  /// It holds no name and no absolute index, so repeated blocks give equal requests.
  std::string request(const Band& band) {
    PieceHeader header{.pinnedCount = band.top == 0 ? 0 : static_cast<int32_t>(layers_.rows[band.top].size())};
    std::string bytes(sizeof header, '\0');
    for (int row = band.top; row <= band.horizon; ++row) {
      for (const int vertex : layers_.rows[row]) {
        number_[vertex] = header.vertexCount++;
        appendBytes(bytes, PieceVertex{row - band.top, static_cast<int32_t>(layers_.paddedWidth(vertex))});
      }
    }
    for (int row = band.top; row < band.horizon; ++row) {
      for (const int upper : layers_.rows[row]) {
        for (const int lower : layers_.below[upper]) {
          appendBytes(bytes, PieceLink{number_[upper], number_[lower], weight(upper, lower)});
          ++header.linkCount;
        }
      }
    }
    std::memcpy(bytes.data(), &header, sizeof header);
    return bytes;
  }

  bool arrangeByDot(const Band& band) {
    const auto answer = dot_.ask(request(band), layers_.rows.itemCount(band.top, band.horizon));
    if (!answer) return false;
    const auto offset = [&](int vertex) {
      return static_cast<float>((*answer)[number_[vertex]]) -
             static_cast<float>((*answer)[number_[layers_.spine[layers_.rowOf[vertex]]]]);
    };
    // dot picks sides at random. Where we are free to, wires go left of the spine, away from its labels.
    int wiresOnTheRight = 0;
    if (band.top == 0 || layers_.rows[band.top].size() == 1)
      for (int row = band.top; row <= band.bottom; ++row)
        for (const int vertex : layers_.rows[row])
          if (layers_.isPassage(vertex)) wiresOnTheRight += offset(vertex) > 0 ? 1 : -1;
    const float side = wiresOnTheRight > 0 ? -1 : 1;
    for (int row = firstFreeRow(band); row <= band.bottom; ++row) {
      for (const int vertex : layers_.rows[row]) result_.offsets[vertex] = side * offset(vertex);
      std::ranges::sort(layers_.rows[row], {}, [&](int vertex) { return std::pair(*result_.offsets[vertex], vertex); });
    }
    return true;
  }

  /// Sorts each row by where its neighbours are, sweeping down and up.
  void arrangePlainly(const Band& band) {
    constexpr int roundTrips = 2;
    for (int row = band.top; row <= band.horizon; ++row) numberRow(row);
    for (int trip = 0;; ++trip) {
      for (int row = band.top + 1; row <= band.horizon; ++row) sortByNeighbours(row, layers_.above);
      if (trip == roundTrips) return;
      for (int row = band.horizon - 1; row >= firstFreeRow(band); --row) sortByNeighbours(row, layers_.below);
    }
  }

  void numberRow(int row) {
    int place = 0;
    for (const int vertex : layers_.rows[row]) number_[vertex] = place++;
  }

  /// A vertex without neighbours on that side stays beside the one on its left.
  void sortByNeighbours(int row, const IndexLists& neighbours) {
    keyed_.clear();
    double key = -1;
    for (const int vertex : layers_.rows[row]) {
      double sum = 0;
      for (const int neighbour : neighbours[vertex]) sum += number_[neighbour];
      if (!neighbours[vertex].empty()) key = sum / static_cast<double>(neighbours[vertex].size());
      keyed_.emplace_back(key, number_[vertex], vertex);
    }
    std::ranges::sort(keyed_);
    std::ranges::transform(keyed_, layers_.rows[row].begin(), [](const auto& entry) { return std::get<2>(entry); });
    numberRow(row);
  }

  Layers& layers_;
  DotClient dot_;
  Arrangement result_;
  std::vector<int> number_;  ///< by vertex: in the current request, or in its row
  std::vector<std::tuple<double, int, int>> keyed_;
};

}  // namespace

Arrangement arrangeRows(Layers& layers, const Settings& settings, const Progress& progress) {
  Arranger arranger(layers, settings, progress);
  for (const Band& band : cutBands(layers)) {
    progress.report(static_cast<double>(band.top) / layers.rows.size());
    arranger.arrange(band);
  }
  return arranger.take();
}

}  // namespace flatlens::layout
