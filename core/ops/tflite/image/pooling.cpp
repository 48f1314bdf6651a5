// Pooling, one output element at a time. Given a `trace`, the same code tells its steps.

#include "core/kernels/explanation.h"
#include "core/kernels/fused_activation.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/catalog.h"
#include "core/ops/resizing.h"
#include "core/ops/tflite/layers/window.h"

namespace flatlens {
namespace {

enum class Pooling : uint8_t { Average, Max, L2 };

Window poolWindow(const OpContext& context) {
  const Shape& input = context.shapeOfRank(0, 4);
  Window window{.batches = input[0], .inputChannels = input[3]};
  if (context.spec().options.empty()) {
    const PackedWindowOptions packed = packedWindowOptions(context.op(), true);
    window.height = slideWindow(input[1], packed.filterHeight, packed.strideHeight, 1, packed.samePadding);
    window.width = slideWindow(input[2], packed.filterWidth, packed.strideWidth, 1, packed.samePadding);
    return window;
  }
  const Record& options = context.options();
  const bool same = hasSamePadding(options);
  window.height = slideWindow(input[1], options.integer("filter_height"), options.integer("stride_h"), 1, same);
  window.width = slideWindow(input[2], options.integer("filter_width"), options.integer("stride_w"), 1, same);
  return window;
}

OutputTypes poolRule(const OpContext& c) {
  const Window window = poolWindow(c);
  return {{c.type(0), window.outputImage(window.inputChannels)}};
}

OutputTypes poolWithArgmaxRule(const OpContext& c) {
  const ArrayType output = poolRule(c).front();
  return {output, output};
}

/// Two operators share the name: MediaPipe's has float indices, that of TensorFlow Addons integer ones.
OutputTypes unpoolRule(const OpContext& c) {
  const Shape& input = c.shapeOfRank(0, 4);
  if (c.shape(1) != input) fail("its input {} and indices {} differ in shape", shapeText(input), shapeText(c.shape(1)));
  const PackedWindowOptions options = packedWindowOptions(c.op(), true);
  const auto enlarged = [&](int32_t size, int32_t filter, int32_t stride) {
    slideWindow(size, filter, stride, 1, true);
    if (isFloat(c.type(1))) return toDimension(int64_t{size} * filter);
    return toDimension(int64_t{size} * stride + (options.samePadding ? 0 : filter - stride));
  };
  return {{c.type(0),
           {input[0], enlarged(input[1], options.filterHeight, options.strideHeight),
            enlarged(input[2], options.filterWidth, options.strideWidth), input[3]}}};
}

Activation poolActivation(const KernelSetup& setup) {
  if (!setup.spec().options.empty()) return limitingActivation(setup.options());
  const int32_t activation = packedWindowOptions(setup.op(), true).activation;
  require(activation >= 0 && activation <= static_cast<int>(Activation::Relu6), "it cannot apply the activation {}",
          activation);
  return static_cast<Activation>(activation);
}

/// Quantized pooling works on the stored values, whatever the output's scale.
template <typename T>
class PoolElements {
 public:
  using Value = std::conditional_t<std::is_integral_v<T>, int32_t, float>;
  struct Pooled {
    Value value;
    int64_t tap;  ///< of the first largest value
  };

  explicit PoolElements(const KernelSetup& setup)
      : pooling_(*setup.spec().formAs<Pooling>()), window_(poolWindow(setup)), input_(setup.input<T>(0)) {
    const Activation activation = poolActivation(setup);
    if constexpr (std::is_integral_v<T>)
      clamp_ = setup.storedLimits(activation);
    else
      clamp_ = setup.realLimits(activation);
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

void poolImage(KernelCall& call) {
  dispatch<float, int8_t, uint8_t, int16_t>(call.type(0), [&]<typename T>() {
    const PoolElements<T> pool(call);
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

Evaluate preparePool(const KernelSetup& setup) {
  const Activation activation = poolActivation(setup);
  if (isInteger(setup.outputType())) setup.storedLimits(activation);
  return poolImage;
}

Explanation explainPooling(const KernelSetup& setup, int64_t element) {
  Explanation trace;
  dispatch<float, int8_t, uint8_t, int16_t>(setup.type(0),
                                            [&]<typename T>() { PoolElements<T>(setup).element(element, &trace); });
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

Evaluate prepareFastPool(const KernelSetup& setup, const simd::Routines& routines) {
  const auto element = fast::simdElement(setup.type(0));
  const Window window = poolWindow(setup);
  const WindowAxis& width = window.width;
  // Sums of bytes must stay exact as floats.
  constexpr int64_t mostTaps = 1 << 16;
  if (!element || window.taps() > mostTaps) return {};
  simd::PoolJob shared{.element = *element,
                       .average = *setup.spec().formAs<Pooling>() == Pooling::Average,
                       .width = width.input,
                       .channels = window.inputChannels,
                       .filter = width.filter,
                       .stride = width.stride,
                       .padding = width.padding,
                       .outputWidth = width.output};
  const Activation activation = fusedActivation(setup.options());
  if (element == simd::Element::Float) {
    const Clamp<float> clamp = setup.realLimits(activation);
    shared.finish = {.realMin = clamp.min, .realMax = clamp.max};
  } else {
    const Clamp<int32_t> clamp = setup.storedLimits(activation);
    shared.finish = {.min = clamp.min, .max = clamp.max};
  }
  return [window, shared, &routines](KernelCall& call) {
    const WindowAxis& height = window.height;
    const int64_t pixelBytes = shared.channels * elementSize(call.type(0));
    const uint8_t* input = call.value(0).bytes().data();
    uint8_t* output = call.outputArray().writableBytes();
    const int64_t steps = window.outputPixels() * window.taps() * fast::divideUp(shared.channels, routines.lanes);
    fast::spread(call.threads(), int64_t{window.batches} * height.output, steps, [&](int64_t begin, int64_t end) {
      simd::PoolJob job = shared;
      for (int64_t line = begin; line < end; ++line) {
        const int64_t origin = height.origin(line % height.output);
        const int64_t top = std::max<int64_t>(origin, 0);
        job.rows = std::min<int64_t>(origin + height.filter, height.input) - top;
        job.input = input + (line / height.output * height.input + top) * job.width * pixelBytes;
        job.output = output + line * job.outputWidth * pixelBytes;
        routines.pool(job);
      }
    });
  };
}

/// A window as large as the input is a global pool, and stays one.
void keepPoolGlobal(Resizing& r) {
  if (r.batch || !r.isResized(0) || r.shape(0).size() != 4 || !r.op().options.is("Pool2DOptions") ||
      spatialPart(r.formerOutput()) != Shape{1, 1})
    return;
  for (const auto& [axis, filter, stride] :
       {std::tuple(1, "filter_height", "stride_h"), std::tuple(2, "filter_width", "stride_w")}) {
    const int32_t former = r.formerShape(0)[axis];
    const int32_t now = r.shape(0)[axis];
    if (former == now || r.op().options.integer(filter) != former) continue;
    r.note(fmt::format("it pools the whole input, so its {} {} becomes {}", filter, former, now));
    Record& options = r.options();
    options.setInteger(filter, now);
    if (options.integer(stride) >= former) options.setInteger(stride, now);
  }
}

const Family pools([](Catalog& ops) {
  using enum ElementType;
  ops.add("AVERAGE_POOL_2D", Category::Pool, {"input"}, "Pool2DOptions",
          "Gives the mean of each window of an image, leaving out the padding.")
      .computes(poolRule, {Float32 | quantizedTypes, preparePool, explainPooling})
      .fast(prepareFastPool)
      .form(Pooling::Average)
      .resizes(keepPoolGlobal)
      .has(Trait::KeepsScale)
      .has(Trait::ScalesByChannel)
      .versions({"1.5", since("1.14", takes<Int8>), since("2.3", takes<Int16>)});
  ops.add("MAX_POOL_2D", Category::Pool, {"input"}, "Pool2DOptions",
          "Gives the largest value in each window of an image.")
      .computes(poolRule, {Float32 | quantizedTypes, preparePool, explainPooling})
      .fast(prepareFastPool)
      .form(Pooling::Max)
      .resizes(keepPoolGlobal)
      .has(Trait::KeepsScale)
      .has(Trait::ScalesByChannel)
      .versions({"1.5", since("1.14", takes<Int8>), since("2.3", takes<Int16>)});
  ops.add("L2_POOL_2D", Category::Pool, {"input"}, "Pool2DOptions",
          "Gives the root mean square of each window of an image.")
      .computes(poolRule, {Float32, preparePool, explainPooling})
      .form(Pooling::L2)
      .resizes(keepPoolGlobal)
      .versions({"1.5"});
  ops.add("CUSTOM:MaxPoolingWithArgmax2D", Category::Pool, {"input"}, "",
          "MediaPipe's max pooling, which also tells where in its window each value was.")
      .outputs({"output", "indices"})
      .computes(poolWithArgmaxRule, {Float32, preparePool, explainPooling})
      .form(Pooling::Max);
  ops.add("CUSTOM:MaxUnpooling2D", Category::Pool, {"input", "indices"}, "",
          "Puts pooled values back in their places in an image of zeros.")
      .computes(unpoolRule, {Float32, unprepared<unpoolImage>});
});

}  // namespace

}  // namespace flatlens
