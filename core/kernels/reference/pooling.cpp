// Pooling, one output element at a time. Given a `trace`, the same code tells its steps.

#include <cmath>

#include "core/kernels/explanation.h"
#include "core/kernels/math/fused_activation.h"
#include "core/kernels/reference/families.h"
#include "core/ops/window.h"

namespace flatlens {
namespace {

enum class Pooling : uint8_t { Average, Max, L2 };

/// Quantized pooling works on the stored values, whatever the output's scale.
template <typename T>
class PoolElements {
 public:
  using Value = std::conditional_t<std::is_integral_v<T>, int32_t, float>;
  struct Pooled {
    Value value;
    int64_t tap;  ///< of the first largest value
  };

  PoolElements(const KernelSetup& setup, Pooling pooling)
      : pooling_(pooling), window_(poolWindow(setup)), input_(setup.input<T>(0)) {
    const Activation activation = setup.spec().options.empty()
                                      ? static_cast<Activation>(packedWindowOptions(setup.op(), true).activation)
                                      : fusedActivation(setup.options());
    if constexpr (std::is_integral_v<T>)
      clamp_ = quantizedClamp(activation, setup.outputType(), setup.outputQuantization());
    else
      clamp_ = floatClamp(activation);
  }

  Pooled element(int64_t index, Explanation* trace) const {
    const WindowAxis& height = window_.height;
    const WindowAxis& width = window_.width;
    const int64_t pixel = index / window_.inputChannels;
    const int64_t left = width.origin(pixel % width.output);
    const int64_t top = height.origin(pixel / width.output % height.output);
    const int64_t batch = pixel / width.output / height.output;
    Pooled pooled{pooling_ == Pooling::Max ? std::numeric_limits<T>::lowest() : T{0}, 0};
    int32_t count = 0;
    for (int64_t y = std::max<int64_t>(top, 0); y < std::min<int64_t>(top + height.filter, height.input); ++y)
      for (int64_t x = std::max<int64_t>(left, 0); x < std::min<int64_t>(left + width.filter, width.input); ++x) {
        const int64_t at =
            ((batch * height.input + y) * width.input + x) * window_.inputChannels + index % window_.inputChannels;
        const Value term = pooling_ == Pooling::L2 ? input_[at] * input_[at] : input_[at];
        if (pooling_ != Pooling::Max)
          pooled.value += term;
        else if (term > pooled.value)
          pooled = {term, (y - top) * width.filter + x - left};
        ++count;
        if (trace) [[unlikely]]
          trace->terms.push_back({{{0, at, toDouble(input_[at])}}, toDouble(term)});
      }
    require(count > 0, "one of its windows lies outside its input");
    pooled.value = finish(pooled.value, count, trace);
    return pooled;
  }

 private:
  Value finish(Value value, int32_t count, Explanation* trace) const {
    if (trace)
      trace->stages.push_back({pooling_ == Pooling::Max ? "maximum" : "accumulator",
                               fmt::format("of {} elements", count), toDouble(value)});
    if (pooling_ != Pooling::Max) {
      if constexpr (std::is_integral_v<T>) value += value > 0 ? count / 2 : -(count / 2);
      value /= count;
      if (trace)
        trace->stages.push_back(
            {"mean", fmt::format("/ {}{}", count, std::is_integral_v<T> ? ", rounded with ties away from zero" : ""),
             toDouble(value)});
    }
    if (pooling_ == Pooling::L2) {
      value = std::sqrt(value);
      if (trace) trace->stages.push_back({"square root", "", toDouble(value)});
    }
    const Value result = clamp_(value);
    const bool limited = clamp_.min > std::numeric_limits<Value>::lowest() || result != value;
    if (trace && limited)
      trace->stages.push_back({"clamp", fmt::format("to [{}, {}]", clamp_.min, clamp_.max), toDouble(result)});
    return result;
  }

  Pooling pooling_;
  Window window_;
  std::span<const T> input_;
  Clamp<Value> clamp_;
};

Pooling poolingOf(const KernelSetup& setup) {
  const std::string& type = setup.op().type();
  if (type == "AVERAGE_POOL_2D") return Pooling::Average;
  require(type == "MAX_POOL_2D" || setup.type(0) == ElementType::Float32, "the type {} is not supported here",
          setup.type(0));
  return type == "L2_POOL_2D" ? Pooling::L2 : Pooling::Max;
}

void poolImage(KernelCall& call) {
  dispatch<float, int8_t, uint8_t, int16_t>(call.type(0), [&]<typename T>() {
    const PoolElements<T> pool(call, poolingOf(call));
    const std::span<T> output = call.output<T>();
    const std::span<float> taps = call.outputCount() > 1 ? call.output<float>(1) : std::span<float>();
    for (size_t i = 0; i < output.size(); ++i) {
      const auto pooled = pool.element(i, nullptr);
      output[i] = static_cast<T>(pooled.value);
      // MediaPipe adds a tenth so that truncating the float is safe on any GPU.
      if (!taps.empty()) taps[i] = pooled.tap + 0.1F;
    }
  });
}

Explanation explainPooling(const KernelSetup& setup, int64_t element) {
  Explanation trace;
  dispatch<float, int8_t, uint8_t, int16_t>(
      setup.type(0), [&]<typename T>() { PoolElements<T>(setup, poolingOf(setup)).element(element, &trace); });
  return trace;
}

/// Float indices count the taps of a window; integer ones count the elements of one output image.
void unpoolImage(KernelCall& call) {
  const PackedWindowOptions options = packedWindowOptions(call.op(), true);
  const Shape& from = call.shape(0);
  const Shape& to = call.outputShape();
  const std::span<const float> input = call.input<float>(0);
  const std::span<float> output = call.output<float>();
  std::ranges::fill(output, 0.0F);
  const auto place = [&](int axis, int64_t position, int64_t stride, int64_t filter, int64_t tap) {
    const int64_t padding = std::max<int64_t>((from[axis] - 1) * stride + filter - to[axis], 0) / 2;
    const int64_t at = position * stride - padding + tap;
    require(at >= 0 && at < to[axis], "one of its indices points outside its output");
    return at;
  };
  const bool countsTaps = isFloat(call.type(1));
  const int64_t imageSize = elementCount(std::span(to).subspan(1));
  for (int64_t i = 0; i < std::ssize(input); ++i) {
    const double index = call.value(1).number(i);
    require(index >= 0 && index < imageSize, "its index {} points outside its output", index);
    const int64_t pixel = i / from[3];
    auto at = static_cast<int64_t>(index);
    if (countsTaps) {
      const int64_t y =
          place(1, pixel / from[2] % from[1], options.strideHeight, options.filterHeight, at / options.filterWidth);
      const int64_t x = place(2, pixel % from[2], options.strideWidth, options.filterWidth, at % options.filterWidth);
      at = (y * to[2] + x) * to[3] + i % from[3];
    }
    output[pixel / from[2] / from[1] * imageSize + at] = input[i];
  }
}

}  // namespace

std::vector<Kernel> poolingKernels() {
  return {
      {"AVERAGE_POOL_2D", "float32, int8, uint8, int16", unprepared<poolImage>, explainPooling},
      {"MAX_POOL_2D", "float32, int8, uint8, int16", unprepared<poolImage>, explainPooling},
      {"L2_POOL_2D", "float32", unprepared<poolImage>, explainPooling},
      {"CUSTOM:MaxPoolingWithArgmax2D", "float32", unprepared<poolImage>, explainPooling},
      {"CUSTOM:MaxUnpooling2D", "float32", unprepared<unpoolImage>},
  };
}

}  // namespace flatlens
