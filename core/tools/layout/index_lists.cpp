#include "core/tools/layout/index_lists.h"

#include <numeric>

namespace flatlens {

IndexLists::IndexLists(size_t listCount, std::span<const Entry> entries)
    : starts_(listCount + 1), items_(entries.size()) {
  for (const auto& [list, item] : entries) ++starts_[list + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<int> next = starts_;
  for (const auto& [list, item] : entries) items_[next[list]++] = item;
}

}  // namespace flatlens
