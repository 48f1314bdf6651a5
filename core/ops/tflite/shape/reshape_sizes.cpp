#include "core/ops/tflite/shape/reshape_sizes.h"

#include <numeric>

#include "core/kernels/strided_view.h"
#include "core/ops/resizing.h"
#include "core/ops/tflite/shape/selections.h"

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

/// The order of axes that gives `output` by moving the axis `unit`, of size 1, past others; or none.
std::vector<int32_t> unitAxisMove(const Shape& input, size_t unit, const Shape& output) {
  if (input.size() != output.size() || input[unit] != 1) return {};
  for (size_t place = 0; place < output.size(); ++place) {
    std::vector<int32_t> order(input.size());
    std::iota(order.begin(), order.end(), 0);
    order.erase(order.begin() + unit);
    order.insert(order.begin() + place, static_cast<int32_t>(unit));
    if (std::ranges::equal(order, output, {}, [&](int32_t axis) { return input[axis]; }))
      return axesCount(output, 0, place) == axesCount(input, 0, unit) ? std::vector<int32_t>() : order;
  }
  return {};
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

void resizeReshape(Resizing& r) {
  const bool byInput = r.hasInput(1) && r.shape(1).size() == 1;
  const auto requested = byInput ? r.integers(1) : r.op().options.integers("new_shape");
  if (!requested || !r.isResized(0)) return;
  const size_t openAxis = std::ranges::find(*requested, -1) - requested->begin();
  std::optional<Shape> target;
  if (!r.batch) {
    target = shapeAfterReshape(r.formerShape(0), r.shape(0), r.formerOutput(), openAxis);
  } else if (const auto from = r.batchPlace(0)) {
    const std::vector<int32_t> order = unitAxisMove(r.formerShape(0), from->axis, r.formerOutput());
    if (r.batch->reading != BatchChange::Reading::Merged && !order.empty()) {
      r.note("it moved the batch past other axes, so it becomes a TRANSPOSE");
      r.placeBatch({static_cast<size_t>(std::ranges::find(order, from->axis) - order.begin())});
      return r.become("TRANSPOSE", Array::of({toDimension(std::ssize(order))}, order));
    }
    auto place = batchAfterReshape(r.formerShape(0), *from, r.batch->from, r.formerOutput(), openAxis);
    if (r.batch->reading == BatchChange::Reading::TimeMajor && from->axis == 0 && r.formerShape(0)[0] == 1 &&
        r.formerOutput() == withAxis(r.formerShape(0), 0, 1))
      place = {1};
    if (place) {
      target = r.formerOutput();
      (*target)[place->axis] = toDimension(int64_t{(*target)[place->axis]} / r.batch->from * r.batch->to);
      r.placeBatch(*place);
    }
  }
  require(target && target->size() == requested->size(), "it made {} of {}, which does not tell what to make of {}",
          shapeText(r.formerOutput()), shapeText(r.formerShape(0)), shapeText(r.shape(0)));
  std::vector<int64_t> sizes(target->begin(), target->end());
  if (openAxis < sizes.size()) sizes[openAxis] = -1;
  if (sizes == *requested) return;
  if (byInput)
    r.setIntegers(1, sizes);
  else
    r.note(fmt::format("its new_shape [{}] becomes [{}]", fmt::join(*requested, ","), fmt::join(sizes, ",")));
  if (r.op().options.is("ReshapeOptions") && !r.op().options.integers("new_shape").empty())
    r.options().setIntegers("new_shape", sizes);
}

}  // namespace flatlens
