// Circle's own operators, with the arithmetic of ONE's runtimes.

#include <cmath>
#include <numeric>

#include "core/kernels/math/broadcast.h"
#include "core/kernels/math/fused_activation.h"
#include "core/kernels/reference/families.h"
#include "core/ops/circle_options.h"

namespace flatlens {
namespace {

using Floats = std::span<const float>;

float ofChannel(Floats values, size_t channel) { return values[values.size() == 1 ? 0 : channel]; }

float dotProduct(Floats a, Floats b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F); }

/// `weights` has a row as long as `x` for each result. The bias may be empty.
std::vector<float> weighted(Floats weights, Floats x, size_t rows, Floats bias = {}) {
  std::vector<float> result(rows);
  for (size_t row = 0; row < rows; ++row)
    result[row] = dotProduct(x, weights.subspan(row * x.size(), x.size())) + (bias.empty() ? 0 : bias[row]);
  return result;
}

/// Stretches two inputs, from `first` on, to the output, with each block of the last `innerAxes` as one element.
BroadcastWalk blockWalk(const KernelSetup& op, int first, int innerAxes) {
  const auto outer = [&](const Shape& shape) { return Shape(shape.begin(), shape.end() - innerAxes); };
  const std::vector<Shape> operands{outer(op.shape(first)), outer(op.shape(first + 1))};
  return {outer(op.outputShape()), operands};
}

void instanceNorm(KernelCall& call) {
  const Shape& shape = call.shapeOfRank(0, 4);
  const Floats in = call.input<float>(0);
  const std::span<float> out = call.output<float>();
  const Clamp<float> clamp = floatClamp(fusedActivation(call.options()));
  const size_t channels = shape[3];
  const double pixels = static_cast<double>(shape[1]) * shape[2];
  const size_t imageSize = channels * shape[1] * shape[2];
  for (size_t image = 0; image < in.size(); image += imageSize)
    for (size_t channel = 0; channel < channels; ++channel) {
      const size_t end = image + imageSize;
      double sum = 0;
      for (size_t i = image + channel; i < end; i += channels) sum += in[i];
      const double mean = sum / pixels;
      double squares = 0;
      for (size_t i = image + channel; i < end; i += channels) squares += (in[i] - mean) * (in[i] - mean);
      const double gain =
          ofChannel(call.input<float>(1), channel) / std::sqrt(squares / pixels + call.options().real("epsilon"));
      const double beta = ofChannel(call.input<float>(2), channel);
      for (size_t i = image + channel; i < end; i += channels)
        out[i] = clamp(static_cast<float>((in[i] - mean) * gain + beta));
    }
}

void rmsNorm(KernelCall& call) {
  const Floats in = call.input<float>(0);
  const Floats gamma = call.input<float>(1);
  const std::span<float> out = call.output<float>();
  const float epsilon = call.options().real("epsilon");
  const size_t depth = call.shape(0).back();
  for (size_t first = 0; first < in.size(); first += depth) {
    const Floats row = in.subspan(first, depth);
    double squares = 0;
    for (const double value : row) squares += value * value;
    const double root = std::sqrt(squares / static_cast<double>(depth) + epsilon);
    for (size_t i = 0; i < depth; ++i) out[first + i] = static_cast<float>(ofChannel(gamma, i) * (row[i] / root));
  }
}

void rotateHalves(std::span<float> row, Floats sin, Floats cos) {
  const size_t half = row.size() / 2;
  for (size_t i = 0; i < half; ++i) {
    const float a = row[i];
    const float b = row[half + i];
    row[i] = a * cos[i] - b * sin[i];
    row[half + i] = a * sin[half + i] + b * cos[half + i];
  }
}

void rope(KernelCall& call) {
  require(call.options().integer("mode") == 0, "ONE defines no arithmetic for its mode {}",
          call.options().enumName("mode"));
  const std::span<float> out = call.output<float>();
  std::ranges::copy(call.input<float>(0), out.begin());
  const int64_t depth = call.shape(0).back();
  const BroadcastWalk walk = blockWalk(call, 1, 1);
  for (int64_t row = 0; row * depth < std::ssize(out); ++row) {
    const auto tableRow = [&](int table) {
      return call.input<float>(table).subspan(walk.offset(table - 1, row) * depth, depth);
    };
    rotateHalves(out.subspan(row * depth, depth), tableRow(1), tableRow(2));
  }
}

/// The gates are update, reset and candidate. The reset gate acts after the recurrent product and its bias.
void gru(KernelCall& call) {
  const std::span<float> out = call.output<float>();
  if (out.empty()) return;
  const size_t steps = call.shape(0)[0];
  const size_t batches = call.shape(0)[1];
  const size_t features = call.shape(0)[2];
  const size_t units = call.shape(5)[1];
  const bool keepsSteps = call.options().flag("return_sequences");
  const Floats initial = call.input<float>(5);
  std::vector<float> states(initial.begin(), initial.end());
  const auto logistic = [](float x) { return 1 / (1 + std::exp(-x)); };
  for (size_t step = 0; step < steps; ++step) {
    for (size_t batch = 0; batch < batches; ++batch) {
      const std::span<float> state = std::span(states).subspan(batch * units, units);
      const Floats input = call.input<float>(0).subspan((step * batches + batch) * features, features);
      const std::vector<float> x = weighted(call.input<float>(1), input, 3 * units, call.optionalInput<float>(2));
      const std::vector<float> h = weighted(call.input<float>(3), state, 3 * units, call.optionalInput<float>(4));
      for (size_t i = 0; i < units; ++i) {
        const float update = logistic(x[i] + h[i]);
        const float reset = logistic(x[units + i] + h[units + i]);
        state[i] = update * state[i] + (1 - update) * std::tanh(reset * h[2 * units + i] + x[2 * units + i]);
      }
    }
    if (keepsSteps) std::ranges::copy(states, out.subspan(step * states.size()).begin());
  }
  if (!keepsSteps) std::ranges::copy(states, out.begin());
}

void softmaxInPlace(std::span<float> scores) {
  const float maximum = std::ranges::max(scores);
  float sum = 0;
  for (float& score : scores) sum += score = std::exp(score - maximum);
  for (float& score : scores) score /= sum;
}

void attention(KernelCall& call) {
  require(call.shape(0)[0] == 1 && call.shape(0)[1] == 1, "it takes one token at a time but its input has the shape {}",
          shapeText(call.shape(0)));
  const size_t width = call.shape(0)[2];
  const size_t depth = call.shape(8)[3];
  const Floats mask = call.input<float>(7);
  const size_t slots = std::min<size_t>(call.shape(8)[1], mask.size());
  const auto position = static_cast<size_t>(call.integer(10));
  require(position < slots, "its position is {} but its caches and mask have {} slots", call.integer(10), slots);

  const auto projected = [&](int weights) { return weighted(call.input<float>(weights), call.input<float>(0), width); };
  std::vector<float> query = projected(1);
  std::vector<float> key = projected(2);
  const std::vector<float> value = projected(3);
  const auto cached = [&](int cache, Floats newest, size_t slot) {
    return slot == position ? newest : call.input<float>(cache).subspan(slot * width, width);
  };

  std::vector<float> mixed(width);
  std::vector<float> scores(slots);
  const float scale = 1 / std::sqrt(static_cast<float>(depth));
  for (size_t head = 0; head < width; head += depth) {
    for (const std::span<float> vector : {std::span(query), std::span(key)})
      rotateHalves(vector.subspan(head, depth), call.input<float>(6), call.input<float>(5));
    for (size_t slot = 0; slot < slots; ++slot)
      scores[slot] =
          dotProduct(Floats(query).subspan(head, depth), cached(8, key, slot).subspan(head)) * scale + mask[slot];
    softmaxInPlace(scores);
    for (size_t slot = 0; slot < slots; ++slot) {
      const Floats past = cached(9, value, slot);
      for (size_t i = head; i < head + depth; ++i) mixed[i] += scores[slot] * past[i];
    }
  }
  std::ranges::copy(weighted(call.input<float>(4), mixed, width), call.output<float>().begin());
  for (const int cache : {8, 9})
    if (call.declaredInput(cache).isVariable)
      std::ranges::copy(cache == 8 ? key : value, call.state<float>(cache).subspan(position * width).begin());
}

Evaluate prepareBatchMatMulV2(const KernelSetup& op) {
  const Record options = batchMatMulV2Options(op.op());
  return [flipsX = options.flag("adj_x"), flipsY = options.flag("adj_y"),
          walk = blockWalk(op, 0, 2)](KernelCall& call) {
    const Shape& shape = call.outputShape();
    const int64_t rows = shape.end()[-2];
    const int64_t columns = shape.back();
    const int64_t depth = call.shape(0).end()[flipsX ? -2 : -1];
    const std::span<float> out = call.output<float>();
    for (int64_t batch = 0, next = 0; next < std::ssize(out); ++batch) {
      const Floats x = call.input<float>(0).subspan(walk.offset(0, batch) * rows * depth);
      const Floats y = call.input<float>(1).subspan(walk.offset(1, batch) * columns * depth);
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t column = 0; column < columns; ++column) {
          float sum = 0;
          for (int64_t k = 0; k < depth; ++k)
            sum += x[flipsX ? k * rows + row : row * depth + k] * y[flipsY ? column * depth + k : k * columns + column];
          out[next++] = sum;
        }
    }
  };
}

}  // namespace

std::vector<Kernel> circleKernels() {
  return {
      {"INSTANCE_NORM", "float32", unprepared<instanceNorm>},
      {"RMS_NORM", "float32", unprepared<rmsNorm>},
      {"ROPE", "float32", unprepared<rope>},
      {"GRU", "float32", unprepared<gru>},
      {"ATTENTION", "float32", unprepared<attention>},
      {"CUSTOM:BatchMatMulV2", "float32", prepareBatchMatMulV2},
  };
}

}  // namespace flatlens
