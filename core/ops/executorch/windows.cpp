#include "core/ops/executorch/windows.h"

namespace flatlens::et {
namespace {

constexpr double validPadding = 1;

void requirePictures(const Composer& c, Term x, Term filter) {
  require(c.rank(x) == 4 && c.rank(filter) == 4, "flatlens convolves over one or two axes only");
}

/// The indices that one window covers along an axis.
struct Reach {
  int64_t first, end, withPadding;
};

std::vector<Reach> reachesOf(const Pooling& pooling, int axis, int64_t size) {
  const int64_t stride = pooling.stride[axis], dilation = pooling.dilation[axis], before = pooling.before[axis];
  const int64_t span = (pooling.size[axis] - 1) * dilation + 1, room = size + before + pooling.after[axis] - span;
  require(pooling.size[axis] > 0 && before < span && pooling.after[axis] < span && room >= 0 &&
              span <= 2 * size + 1024 && size < 1 << 24,
          "its window does not fit the input");
  int64_t count = (room + (pooling.roundsUp ? stride - 1 : 0)) / stride + 1;
  if (pooling.roundsUp && (count - 1) * stride >= size + before) --count;
  std::vector<Reach> reaches;
  for (int64_t start = -before; std::ssize(reaches) < count; start += stride)
    reaches.push_back({start < 0 ? (start % dilation + dilation) % dilation : start, std::min(start + span, size),
                       std::min(start + span, size + pooling.after[axis]) - start});
  return reaches;
}

struct PoolWalk {
  Pooling pooling;
  Pooling::Of result;
  std::vector<Reach> rows, columns;
  int64_t planes, height, width, depth;

  template <typename T, typename Out>
  Out window(const T* plane, const Reach& row, const Reach& column) const {
    T largest =
        std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::min();
    int64_t place = row.first * width + column.first, count = 0;
    float sum = 0;
    for (int64_t y = row.first; y < row.end; y += pooling.dilation[0])
      for (int64_t x = column.first; x < column.end; x += pooling.dilation[1], ++count) {
        const T value = plane[(y * width + x) * depth];
        sum += value;
        if (value <= largest) continue;
        largest = std::isnan(static_cast<float>(largest)) ? largest : value;
        place = y * width + x;
      }
    if (result == Pooling::Of::Largest) return static_cast<Out>(largest);
    if (result == Pooling::Of::PlaceOfLargest) return static_cast<Out>(place);
    if (result == Pooling::Of::MeanWithPadding) count = row.withPadding * column.withPadding;
    return static_cast<Out>(sum / static_cast<float>(pooling.divisor != 0 ? pooling.divisor : count));
  }

  template <typename T, typename Out>
  void run(std::span<const T> input, std::span<Out> output) const {
    Out* next = output.data();
    for (int64_t plane = 0; plane < planes; ++plane)
      for (const Reach& row : rows)
        for (const Reach& column : columns)
          for (int64_t k = 0; k < depth; ++k)
            *next++ = window<T, Out>(input.data() + plane * height * width * depth + k, row, column);
  }
};

}  // namespace

void Window::check() const {
  for (const Pair& pair : {stride, dilation})
    require(std::ranges::min(pair) > 0 && std::ranges::max(pair) <= INT16_MAX, "a stride or dilation is out of range");
  for (const Pair& pair : {before, after})
    require(std::ranges::min(pair) >= 0 && std::ranges::max(pair) <= INT16_MAX, "a padding is out of range");
}

Term convolved(Composer& c, Term x, Term filter, Term bias, const Window& w, bool isDepthwise) {
  w.check();
  requirePictures(c, x, filter);
  x = c.padded(x, {{}, {w.before[0], w.after[0]}, {w.before[1], w.after[1]}, {}});
  return c.apply(isDepthwise ? "DEPTHWISE_CONV_2D" : "CONV_2D", {x, filter, bias},
                 {{"padding", validPadding},
                  {"stride_h", w.stride[0]},
                  {"stride_w", w.stride[1]},
                  {"dilation_h_factor", w.dilation[0]},
                  {"dilation_w_factor", w.dilation[1]}},
                 &c.op.declaredOutput(0));
}

Term deconvolved(Composer& c, Term x, Term filter, Term bias, const Window& w, Window::Pair extra) {
  w.check();
  requirePictures(c, x, filter);
  require(w.dilation == Window::Pair{1, 1}, "flatlens has no kernel for a dilated transposed convolution");
  const Shape input = c.shape(x), weights = c.shape(filter);
  Integers whole{input[0], 0, 0, weights[0]};
  for (const int i : {0, 1}) {
    require(extra[i] >= 0 && extra[i] < w.stride[i], "its output's padding is not below its stride");
    whole[i + 1] = (input[i + 1] - 1) * w.stride[i] + weights[i + 1] + extra[i];
  }
  Term y = c.apply("TRANSPOSE_CONV", {c.indices(whole), filter, x, bias},
                   {{"padding", validPadding}, {"stride_h", w.stride[0]}, {"stride_w", w.stride[1]}},
                   &c.op.declaredOutput(0));
  for (const int i : {0, 1}) y = c.narrowed(y, i + 1, w.before[i], whole[i + 1] - w.before[i] - w.after[i]);
  return y;
}

Term pooled(Composer& c, Term x, int heightAxis, const Pooling& pooling, Pooling::Of result) {
  pooling.check();
  toShape({pooling.size[0], pooling.size[1]});
  Shape shape = c.shape(x);
  require(heightAxis >= 0 && heightAxis + 1 < c.rank(x), "{} is no picture", shapeText(shape));
  const bool averages = result == Pooling::Of::Mean || result == Pooling::Of::MeanWithPadding;
  require(c.type(x) == ElementType::Float32 || (!averages && byteTypes.contains(c.type(x))),
          "the type {} is not supported here", c.type(x));
  const PoolWalk walk{pooling,
                      result,
                      reachesOf(pooling, 0, shape[heightAxis]),
                      reachesOf(pooling, 1, shape[heightAxis + 1]),
                      axesCount(shape, 0, heightAxis),
                      shape[heightAxis],
                      shape[heightAxis + 1],
                      axesCount(shape, heightAxis + 2)};
  shape[heightAxis] = toDimension(std::ssize(walk.rows));
  shape[heightAxis + 1] = toDimension(std::ssize(walk.columns));
  const ArrayType type{result == Pooling::Of::PlaceOfLargest ? ElementType::Int64 : c.type(x), shape};
  return c.compute(type, {x}, [=](const std::vector<ArrayPtr>& inputs) {
    Array output = Array::uninitialized(type);
    dispatch<float, int8_t, uint8_t>(inputs[0]->type(), [&]<typename T>() {
      if (result == Pooling::Of::PlaceOfLargest)
        walk.run(inputs[0]->values<T>(), output.writable<int64_t>());
      else
        walk.run(inputs[0]->values<T>(), output.writable<T>());
    });
    return output;
  });
}

}  // namespace flatlens::et
