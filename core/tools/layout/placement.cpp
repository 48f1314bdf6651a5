#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/tools/layout/stages.h"

namespace flatlens::layout {
namespace {

/// Joins vertices into columns that share one x, across seams too, which is what keeps lines from jogging.
/// Columns never cross, so "left of" orders them.
class ColumnFinder {
 public:
  ColumnFinder(const Layers& layers, const Offsets& offsets)
      : layers_(layers), offsets_(offsets), place_(layers.rowOf.size()), head_(layers.rowOf.size()) {
    for (int row = 0; row < layers.rows.size(); ++row)
      for (int place = 0; const int vertex : layers.rows[row]) place_[vertex] = place++;
    std::iota(head_.begin(), head_.end(), 0);
  }

  /// By vertex: the top vertex of its column.
  std::vector<int> run() && {
    for (int row = 1; row < layers_.rows.size(); ++row) {
      joined_.clear();
      join(layers_.spine[row - 1], layers_.spine[row]);
      if (layers_.rows[row].size() == 1) continue;
      for (const Claim claim : {Claim::Wire, Claim::Chain, Claim::AlignedByDot, Claim::Plain})
        for (const int lower : layers_.rows[row])
          for (const int upper : layers_.above[lower])
            if (claimOf(upper, lower) == claim) join(upper, lower);
    }
    return std::move(head_);
  }

 private:
  /// Why a link should be straight, the best reason first.
  enum class Claim : uint8_t { Wire, Chain, AlignedByDot, Plain, None };

  Claim claimOf(int upper, int lower) const {
    if (layers_.isPassage(upper) && layers_.isPassage(lower)) return Claim::Wire;
    if (layers_.below[upper].size() == 1 && layers_.above[lower].size() == 1) return Claim::Chain;
    if (offsets_[upper] && offsets_[lower])
      return std::abs(*offsets_[upper] - *offsets_[lower]) <= 16 ? Claim::AlignedByDot : Claim::None;
    return layers_.isPassage(upper) || layers_.isPassage(lower) ? Claim::None : Claim::Plain;
  }

  void join(int upper, int lower) {
    const std::pair link(place_[upper], place_[lower]);
    const auto next = std::ranges::lower_bound(joined_, link);
    if (next != joined_.end() && (next->first <= link.first || next->second <= link.second)) return;
    if (next != joined_.begin() && (next[-1].first >= link.first || next[-1].second >= link.second)) return;
    joined_.insert(next, link);
    head_[lower] = head_[upper];
  }

  const Layers& layers_;
  const Offsets& offsets_;
  std::vector<int> place_;
  std::vector<int> head_;
  std::vector<std::pair<int, int>> joined_;  ///< places in the two rows at hand, sorted
};

double distanceBetween(const Layers& layers, int left, int right) {
  const double overhang = layers.isPassage(left) ? 0 : layers.boxes[left].overhang;
  return std::ceil((layers.paddedWidth(left) + layers.paddedWidth(right)) / 2 + overhang);
}

}  // namespace

std::vector<double> placeVertices(const Layers& layers, const Offsets& offsets) {
  const std::vector<int> head = ColumnFinder(layers, offsets).run();

  // Each column starts as near the spine as dot had any of its vertices, and is pushed outward from there.
  constexpr double unknown = std::numeric_limits<double>::infinity();
  std::vector<double> distance(head.size(), unknown);
  for (size_t vertex = 0; vertex < head.size(); ++vertex)
    if (offsets[vertex]) distance[head[vertex]] = std::min<double>(distance[head[vertex]], std::abs(*offsets[vertex]));
  std::ranges::replace(distance, unknown, 0.0);

  std::vector<bool> isLeft(head.size());
  std::vector<int> innerNeighbour(head.size()), waitsFor(head.size());
  std::vector<IndexLists::Entry> pushers;
  for (int row = 0; row < layers.rows.size(); ++row) {
    const std::span<const int> vertices = layers.rows[row];
    bool left = true;
    for (size_t place = 0; place + 1 < vertices.size(); ++place) {
      left = left && vertices[place] != layers.spine[row];
      const int inner = vertices[place + left], outer = vertices[place + !left];
      isLeft[outer] = left;
      innerNeighbour[outer] = inner;
      ++waitsFor[head[outer]];
      pushers.emplace_back(head[inner], outer);
    }
  }
  const IndexLists pushedBy(head.size(), pushers);
  for (std::vector<int> settled{head[layers.spine.front()]}; !settled.empty();) {
    const int column = settled.back();
    settled.pop_back();
    for (const int outer : pushedBy[column]) {
      const int inner = innerNeighbour[outer];
      const double room = isLeft[outer] ? distanceBetween(layers, outer, inner) : distanceBetween(layers, inner, outer);
      distance[head[outer]] = std::max(distance[head[outer]], distance[column] + room);
      if (--waitsFor[head[outer]] == 0) settled.push_back(head[outer]);
    }
  }

  std::vector<double> centres(head.size());
  for (size_t vertex = 0; vertex < head.size(); ++vertex)
    centres[vertex] = isLeft[vertex] ? -distance[head[vertex]] : distance[head[vertex]];
  return centres;
}

}  // namespace flatlens::layout
