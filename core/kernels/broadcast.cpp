#include "core/kernels/broadcast.h"

#include <algorithm>

namespace flatlens {

BroadcastWalk::BroadcastWalk(const Shape& shape, std::span<const Shape> operands) : count_(elementCount(shape)) {
  std::vector<int64_t> passed(operands.size(), 1);
  for (size_t fromEnd = 1; fromEnd <= shape.size() && count_ > 0; ++fromEnd) {
    Axis axis{shape[shape.size() - fromEnd], std::vector<int64_t>(operands.size())};
    if (axis.size == 1) continue;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (fromEnd > operands[i].size() || operands[i][operands[i].size() - fromEnd] == 1) continue;
      axis.strides[i] = passed[i];
      passed[i] *= axis.size;
    }
    const auto alike = [](int64_t a, int64_t b) { return (a == 0) == (b == 0); };
    if (!axes_.empty() && std::ranges::equal(axes_.back().strides, axis.strides, alike))
      axes_.back().size *= axis.size;
    else
      axes_.push_back(std::move(axis));
  }
  if (axes_.empty()) axes_.push_back({1, std::vector<int64_t>(operands.size())});
}

int64_t BroadcastWalk::offset(size_t operand, int64_t index) const {
  int64_t offset = 0;
  for (const Axis& axis : axes_) {
    offset += index % axis.size * axis.strides[operand];
    index /= axis.size;
  }
  return offset;
}

void BroadcastWalk::forEachRun(const std::function<void(int64_t, std::span<const int64_t>)>& visit) const {
  std::vector<int64_t> offsets(axes_[0].strides.size());
  std::vector<int64_t> positions(axes_.size());
  for (int64_t first = 0; first < count_; first += runLength()) {
    visit(first, offsets);
    for (size_t a = 1; a < axes_.size(); ++a) {
      const bool wraps = ++positions[a] == axes_[a].size;
      for (size_t i = 0; i < offsets.size(); ++i) offsets[i] += axes_[a].strides[i] * (wraps ? 1 - axes_[a].size : 1);
      if (!wraps) break;
      positions[a] = 0;
    }
  }
}

}  // namespace flatlens
