#include "core/edit/resize/reshape_sizes.h"

#include <algorithm>

#include "core/ops/strided_view.h"

namespace flatlens {
namespace {

/// The shortest runs of input and output axes that hold the same elements.
struct AxisGroup {
  size_t inputBegin, inputEnd, outputBegin, outputEnd;
};

/// An input axis of size 1 that grows pairs with an output axis of size 1 if one is there; other such axes are skipped.
std::vector<AxisGroup> axisGroups(const Shape& input, const Shape& newInput, const Shape& output) {
  std::vector<AxisGroup> groups;
  for (size_t in = 0, out = 0; in < input.size();) {
    if (input[in] == 1) {
      const bool paired = out < output.size() && output[out] == 1;
      if (paired || newInput[in] != 1) groups.push_back({in, in + 1, out, out + paired});
      ++in;
      out += paired;
      continue;
    }
    while (output[out] == 1) ++out;
    AxisGroup group{in, in + 1, out, out + 1};
    for (int64_t left = input[in], right = output[out]; left != right;) {
      if (left < right)
        left *= input[group.inputEnd++];
      else
        right *= output[group.outputEnd++];
    }
    groups.push_back(group);
    in = group.inputEnd;
    out = group.outputEnd;
  }
  return groups;
}

/// Output axes at either end that are cut from unchanged input axes cannot be the one that grows.
std::optional<size_t> growingAxis(const Shape& input, const Shape& newInput, const Shape& output, AxisGroup group) {
  int64_t leading = 1;
  int64_t trailing = 1;
  for (size_t axis = group.inputBegin; input[axis] == newInput[axis]; ++axis) leading *= input[axis];
  for (size_t axis = group.inputEnd - 1; input[axis] == newInput[axis]; --axis) trailing *= input[axis];
  size_t begin = group.outputBegin;
  size_t end = group.outputEnd;
  for (; end - begin > 1 && leading % output[begin] == 0; ++begin) leading /= output[begin];
  for (; end - begin > 1 && trailing % output[end - 1] == 0; --end) trailing /= output[end - 1];
  return end - begin == 1 ? std::optional(begin) : std::nullopt;
}

}  // namespace

std::optional<BatchPlace> batchAfterReshape(const Shape& input, BatchPlace place, int64_t batch, const Shape& output,
                                            size_t openAxis) {
  if (elementCount(input) == 0) return std::nullopt;
  const int64_t outside = axesCount(input, 0, place.axis) * place.outerFactor;
  std::vector<BatchPlace> candidates;
  for (size_t axis = 0; axis < output.size(); ++axis) {
    const int64_t before = axesCount(output, 0, axis);
    if (outside % before == 0 && output[axis] % (outside / before * batch) == 0)
      candidates.push_back({axis, outside / before});
  }
  const auto first = [&](auto test) {
    const auto found = std::ranges::find_if(candidates, test);
    return found == candidates.end() ? std::nullopt : std::optional(*found);
  };
  const auto isAlone = [&](BatchPlace candidate) { return output[candidate.axis] == batch; };
  if (const auto same = first([&](BatchPlace candidate) { return isAlone(candidate) && candidate.axis == place.axis; }))
    return same;
  if (const auto alone = first(isAlone)) return alone;
  if (const auto open = first([&](BatchPlace candidate) { return candidate.axis == openAxis; })) return open;
  // A batch of 1 between two axes joins the one that it is merged with, which the last axis, of features, rarely is.
  if (candidates.size() == 2 && outside > 1 && candidates[1].axis + 1 == output.size() && output.back() == input.back())
    candidates.pop_back();
  return candidates.size() == 1 || (!candidates.empty() && outside == 1) ? std::optional(candidates[0]) : std::nullopt;
}

std::optional<Shape> shapeAfterReshape(const Shape& input, const Shape& newInput, const Shape& output,
                                       size_t openAxis) {
  if (input.size() != newInput.size() || elementCount(input) == 0 || elementCount(input) != elementCount(output))
    return std::nullopt;
  Shape shape = output;
  for (const AxisGroup& group : axisGroups(input, newInput, output)) {
    if (std::equal(input.begin() + group.inputBegin, input.begin() + group.inputEnd,
                   newInput.begin() + group.inputBegin))
      continue;
    const bool unpaired = group.outputBegin == group.outputEnd;
    const bool isOpen =
        openAxis < output.size() && (unpaired || (openAxis >= group.outputBegin && openAxis < group.outputEnd));
    const std::optional<size_t> axis = isOpen     ? openAxis
                                       : unpaired ? std::nullopt
                                                  : growingAxis(input, newInput, output, group);
    if (!axis) return std::nullopt;
    const int64_t grown = shape[*axis] * axesCount(newInput, group.inputBegin, group.inputEnd);
    const int64_t former = axesCount(input, group.inputBegin, group.inputEnd);
    if (grown % former != 0) return std::nullopt;
    shape[*axis] = toDimension(grown / former);
  }
  return shape;
}

}  // namespace flatlens
