#pragma once

#include <cstdint>
#include <vector>

namespace flatlens {

/// Memory over time. It finds the lowest gap for a block without looking at each block that is alive beside it: a
/// tree over the steps keeps, for each of its spans, the addresses in use as merged ranges.
class GapFinder {
 public:
  explicit GapFinder(int steps);

  /// The lowest offset at which that many bytes are free at all steps from `first` to `last`.
  int64_t lowestGap(int first, int last, int64_t bytes);
  void take(int first, int last, int64_t offset, int64_t bytes);

  /// How many ranges all searches have looked at.
  int64_t effort() const { return effort_; }

 private:
  struct Range {
    int64_t begin;
    int64_t end;
  };
  /// Ascending, and apart.
  using Ranges = std::vector<Range>;

  struct Span {
    Ranges throughout;  ///< of the blocks that were filed under this span, which last for all of it
    Ranges sometime;    ///< of those and the ones filed below it
  };

  /// False when the range was covered already.
  static bool merge(Ranges& ranges, Range range);
  /// Calls `visit` with the fewest spans that make up the steps.
  template <typename Visit>
  void forSpansOf(int first, int last, Visit visit) const;

  size_t leaves_;
  std::vector<Span> spans_;  ///< the halves of span i are 2i and 2i + 1
  std::vector<const Ranges*> obstacles_;
  int64_t effort_ = 0;
};

}  // namespace flatlens
