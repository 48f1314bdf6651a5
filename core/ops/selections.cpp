#include "core/ops/selections.h"

#include "core/ops/expectations.h"

namespace flatlens {
namespace {

/// STRIDED_SLICE's entries: one for each term of a Python subscript.
class Subscript {
 public:
  Subscript(const OpContext& c, ViewNeed need) : c_(c), need_(need), length_(c.shapeOfRank(1, 1)[0]) {
    for (const int input : {1, 2, 3}) {
      expectIntegers(c, input);
      expectShape(c, input, {length_});
    }
  }

  int length() const { return length_; }
  bool has(std::string_view mask, int term) const { return term < 32 && (c_.options().integer(mask) >> term & 1) != 0; }
  bool isEllipsis(int term) const { return has("ellipsis_mask", term); }
  bool isNewAxis(int term) const { return has("new_axis_mask", term) && !isEllipsis(term); }

  /// Applies a term to an axis of the input, and adds what remains of it to the view.
  void select(int term, int32_t size, int64_t stride, StridedView& view) const {
    const int64_t step = entry(3, term);
    require(step != 0, "its stride {} is zero", term);
    const int64_t low = step > 0 ? 0 : -1;
    const int64_t high = low + size;
    const auto clamped = [&](int64_t index) { return std::clamp(index < 0 ? index + size : index, low, high); };
    const bool shrinks = has("shrink_axis_mask", term);
    const bool endIsOffset = c_.options().flag("offset") && !has("end_mask", term);
    const bool skipsBegin = need_ == ViewNeed::ShapeOnly && !c_.isConstant(1) && (shrinks || endIsOffset);
    const int64_t begin = has("begin_mask", term) || skipsBegin ? (step > 0 ? low : high) : clamped(entry(1, term));
    view.first += begin * stride;
    if (shrinks) {
      require(begin >= 0 && begin < size, "its begin {} is outside an axis of size {}", term, size);
      return;
    }
    int64_t end = step > 0 ? high : low;
    if (!has("end_mask", term)) end = clamped(entry(2, term) + (endIsOffset ? begin : 0));
    const int64_t count = std::max<int64_t>((end - begin + step + (step > 0 ? -1 : 1)) / step, 0);
    view.appendAxis(toDimension(count), count > 1 ? stride * step : 0);
  }

 private:
  /// Numbers past any axis's size all mean the same, so they are cut short of overflowing.
  int64_t entry(int input, int term) const {
    return static_cast<int64_t>(std::clamp(c_.value(input).number(term), -0x1p40, 0x1p40));
  }

  const OpContext& c_;
  ViewNeed need_;
  int32_t length_;
};

}  // namespace

StridedView sliceView(const OpContext& c, ViewNeed need) {
  const int rank = c.rank(0);
  expectIntegers(c, 1);
  expectShape(c, 1, {rank});
  const std::vector<int64_t> sizes = integersOfShape(c, 2, {rank});
  const bool skipsBegin = need == ViewNeed::ShapeOnly && !c.isConstant(1) && std::ranges::count(sizes, -1) == 0;
  const std::vector<int64_t> begins = skipsBegin ? std::vector<int64_t>(rank) : c.integers(1);
  StridedView view(c.shape(0));
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t room = view.shape[axis] - begins[axis];
    require(begins[axis] >= 0 && room >= 0 && sizes[axis] >= -1 && sizes[axis] <= room,
            "a slice of size {} from {} does not fit axis {} of size {}", sizes[axis], begins[axis], axis,
            view.shape[axis]);
    view.narrow(axis, begins[axis], sizes[axis] == -1 ? room : sizes[axis]);
  }
  return view;
}

StridedView stridedSliceView(const OpContext& c, ViewNeed need) {
  const Subscript subscript(c, need);
  const StridedView input(c.shape(0));
  const int rank = c.rank(0);
  int unnamedAxes = rank;
  int ellipses = 0;
  for (int term = 0; term < subscript.length(); ++term) {
    ellipses += subscript.isEllipsis(term);
    unnamedAxes -= !subscript.isEllipsis(term) && !subscript.isNewAxis(term);
  }
  require(ellipses <= 1, "its ellipsis_mask has more than one bit set");

  StridedView view;
  int axis = 0;
  const auto keepUpTo = [&](int end) {
    for (; axis < end; ++axis) view.appendAxis(input.shape[axis], input.strides[axis]);
  };
  for (int term = 0; term < subscript.length(); ++term) {
    if (subscript.isEllipsis(term)) {
      keepUpTo(axis + unnamedAxes);
    } else if (subscript.isNewAxis(term)) {
      view.appendAxis(1, 0);
    } else if (axis < rank) {
      subscript.select(term, input.shape[axis], input.strides[axis], view);
      ++axis;
    }
  }
  keepUpTo(rank);
  return view;
}

StridedView broadcastView(const Shape& input, const Shape& stretched) {
  const StridedView whole(input);
  StridedView view;
  int64_t axis = std::ssize(input) - std::ssize(stretched);
  for (const int32_t size : stretched) {
    view.appendAxis(size, axis >= 0 && input[axis] == size ? whole.strides[axis] : 0);
    ++axis;
  }
  return view;
}

std::vector<AxisPadding> edgePaddings(const OpContext& c, int input, int axes) {
  const std::vector<int64_t> pairs = integersOfShape(c, input, {axes, 2});
  require(std::ranges::all_of(pairs, [](int64_t size) { return size >= 0; }), "the margins [{}] must not be negative",
          fmt::join(pairs, ","));
  std::vector<AxisPadding> paddings(axes);
  for (int axis = 0; axis < axes; ++axis) paddings[axis] = {pairs[2 * axis], pairs[2 * axis + 1]};
  return paddings;
}

std::vector<AxisPadding> spatialPaddings(const OpContext& c) {
  const int32_t axes = c.shapeOfRank(1, 1)[0];
  require(axes < c.rank(0), "blocks of {} axes do not fit an input of rank {}", axes, c.rank(0));
  std::vector<AxisPadding> paddings(c.rank(0));
  std::ranges::copy(edgePaddings(c, 2, axes), paddings.begin() + 1);
  return paddings;
}

std::vector<AxisPadding> dilationPaddings(const std::vector<int64_t>& dilations) {
  std::vector<AxisPadding> paddings;
  for (const int64_t dilation : dilations) {
    require(dilation > 0, "a dilation must be positive but is {}", dilation);
    paddings.push_back({.between = dilation - 1});
  }
  return paddings;
}

std::vector<AxisPadding> stablehloPaddings(const OpContext& c) {
  const std::vector<int64_t> before = listOption(c, "edge_padding_low", c.rank(0));
  const std::vector<int64_t> after = listOption(c, "edge_padding_high", c.rank(0));
  const std::vector<int64_t> between = listOption(c, "interior_padding", c.rank(0));
  std::vector<AxisPadding> paddings(c.rank(0));
  for (int axis = 0; axis < c.rank(0); ++axis) paddings[axis] = {before[axis], after[axis], between[axis]};
  return paddings;
}

Shape paddedShape(const Shape& shape, const std::vector<AxisPadding>& paddings) {
  Shape padded = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [before, after, between] = paddings[axis];
    for (const int64_t amount : {before, after, between})
      require(amount >= INT32_MIN && amount <= INT32_MAX, "a padding of {} is too large", amount);
    require(between >= 0, "the padding between elements must not be negative but is {}", between);
    padded[axis] = toDimension(before + shape[axis] + std::max(shape[axis] - 1, 0) * between + after);
  }
  return padded;
}

SlidingWindow slidingWindow(const Shape& input, const std::vector<int64_t>& sizes, const std::vector<int64_t>& strides,
                            const std::vector<int64_t>& dilations) {
  SlidingWindow window{StridedView(input), StridedView(input)};
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    for (const int64_t number : {sizes[axis], strides[axis], dilations[axis]})
      require(number > 0 && number <= INT32_MAX, "{} is not a possible size, stride or dilation of a window", number);
    const int64_t room = input[axis] - ((sizes[axis] - 1) * dilations[axis] + 1);
    window.starts.narrow(axis, 0, room < 0 ? 0 : room / strides[axis] + 1, strides[axis]);
    window.members.narrow(axis, 0, room < 0 ? 0 : sizes[axis], dilations[axis]);
  }
  return window;
}

PaddedWindow stablehloWindow(const OpContext& c) {
  const int rank = c.rank(0);
  std::vector<AxisPadding> paddings = dilationPaddings(listOption(c, "base_dilations", rank, 1));
  const std::vector<int64_t> edges = listOption(c, "padding", 2 * rank, 0);
  for (int axis = 0; axis < rank; ++axis) {
    paddings[axis].before = edges[2 * axis];
    paddings[axis].after = edges[2 * axis + 1];
  }
  return {paddings,
          slidingWindow(paddedShape(c.shape(0), paddings), listOption(c, "window_dimensions", rank),
                        listOption(c, "window_strides", rank, 1), listOption(c, "window_dilations", rank, 1))};
}

}  // namespace flatlens
