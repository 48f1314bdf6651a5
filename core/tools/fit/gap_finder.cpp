#include "core/tools/fit/gap_finder.h"

#include <algorithm>
#include <bit>

namespace flatlens {

GapFinder::GapFinder(int steps) : leaves_(std::bit_ceil(static_cast<size_t>(steps))), spans_(2 * leaves_) {}

template <typename Visit>
void GapFinder::forSpansOf(int first, int last, Visit visit) const {
  for (size_t low = leaves_ + first, high = leaves_ + last + 1; low < high; low /= 2, high /= 2) {
    if (low % 2 == 1) visit(low++);
    if (high % 2 == 1) visit(--high);
  }
}

bool GapFinder::merge(Ranges& ranges, Range range) {
  const auto from = std::ranges::lower_bound(ranges, range.begin, {}, &Range::end);
  if (from == ranges.end() || from->begin > range.end) {
    ranges.insert(from, range);
    return true;
  }
  if (from->begin <= range.begin && from->end >= range.end) return false;
  const auto to = std::ranges::upper_bound(from, ranges.end(), range.end, {}, &Range::begin);
  *from = {std::min(from->begin, range.begin), std::max(std::prev(to)->end, range.end)};
  ranges.erase(from + 1, to);
  return true;
}

int64_t GapFinder::lowestGap(int first, int last, int64_t bytes) {
  obstacles_.clear();
  const auto avoid = [&](const Ranges& ranges) {
    if (!ranges.empty()) obstacles_.push_back(&ranges);
  };
  forSpansOf(first, last, [&](size_t span) { avoid(spans_[span].sometime); });
  for (size_t low = (leaves_ + first) / 2, high = (leaves_ + last) / 2; low > 0; low /= 2, high /= 2) {
    avoid(spans_[low].throughout);
    if (high != low) avoid(spans_[high].throughout);
  }

  // Goes round the lists until none of them has moved the block.
  int64_t offset = 0;
  for (size_t i = 0, passed = 0; passed < obstacles_.size(); i = (i + 1) % obstacles_.size(), ++passed) {
    const Ranges& ranges = *obstacles_[i];
    ++effort_;
    for (auto range = std::ranges::upper_bound(ranges, offset, {}, &Range::end);
         range != ranges.end() && range->begin < offset + bytes; ++range) {
      offset = range->end;
      passed = 0;
      ++effort_;
    }
  }
  return offset;
}

void GapFinder::take(int first, int last, int64_t offset, int64_t bytes) {
  const Range range{offset, offset + bytes};
  forSpansOf(first, last, [&](size_t span) {
    // A search reads `throughout` only of the spans above the leaves.
    if (span < leaves_) merge(spans_[span].throughout, range);
    while (span > 0 && merge(spans_[span].sometime, range)) span /= 2;
  });
}

}  // namespace flatlens
