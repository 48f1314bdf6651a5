#include "core/ops/tflite/shape/selections.h"

#include "core/kernels/moving.h"
#include "core/kernels/shape_math.h"
#include "core/kernels/strided_view.h"
#include "core/ops/expectations.h"
#include "core/ops/kernel_call.h"

namespace flatlens {

Evaluate takingView(StridedView view) {
  return [view = std::move(view)](KernelCall& call) {
    call.setOutput(0, takeView(call.value(0), view, call.outputShape()));
  };
}

Array storedZero(const KernelSetup& setup) {
  const ElementType type = setup.outputType();
  Array zero = Array::zeros({type, {}});
  if (!isInteger(type) || elementSize(type) > 2) return zero;
  const int32_t point = setup.outputQuantization().zeroPoint();
  const IntegerRange range = integerRange(type);
  require(point >= range.min && point <= range.max, "its output's zero point {} is not an {}", point, type);
  dispatchInteger(type, [&]<typename T>() { zero.writable<T>()[0] = static_cast<T>(point); });
  return zero;
}

Shape withAxis(Shape shape, int64_t axis, int32_t size) {
  shape.insert(shape.begin() + resolveAxis(axis, static_cast<int>(shape.size()) + 1), size);
  return shape;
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
