#include <bit>
#include <numeric>
#include <utility>

#include "core/kernels/math/affine.h"
#include "core/kernels/math/broadcast.h"
#include "core/kernels/math/combiner.h"
#include "core/kernels/reference/families.h"
#include "core/ops/reduction.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

/// Walks the input in order, with the output stretched over it.
struct Reduction {
  BroadcastWalk walk;
  int64_t terms;  ///< for each output

  static Reduction of(const KernelSetup& op) {
    const std::vector<bool> reduced = reducedAxes(op);
    Shape kept = op.shape(0);
    int64_t terms = 1;
    for (size_t axis = 0; axis < kept.size(); ++axis)
      if (reduced[axis]) terms *= std::exchange(kept[axis], 1);
    return {BroadcastWalk(op.shape(0), {&kept, 1}), terms};
  }

  template <typename In, typename Total, typename Combine>
  void fold(std::span<const In> in, std::span<Total> totals, Combine combine) const {
    const int64_t length = walk.runLength();
    walk.forEachRun([&](int64_t first, std::span<const int64_t> offsets) {
      const In* values = &in[first];
      Total* total = &totals[offsets[0]];
      if (walk.step(0) == 0)
        *total = std::accumulate(values, values + length, *total, combine);
      else
        std::transform(total, total + length, values, total, combine);
    });
  }
};

/// Folds each output's terms from `start`, then stores `finish(total)`.
template <typename T, typename Total, typename Combine, typename Finish>
Evaluate foldThen(const Reduction& reduction, Total start, Combine combine, Finish finish) {
  return [=](KernelCall& call) {
    const std::span<T> out = call.output<T>();
    std::vector<Total> totals(out.size(), start);
    reduction.fold(call.input<T>(0), std::span(totals), combine);
    for (size_t i = 0; i < out.size(); ++i) out[i] = static_cast<T>(finish(totals[i]));
  };
}

/// Every element is the value that combining leaves as it finds.
Array neutralArray(const ArrayType& type, Combination combination) {
  Array array = Array::uninitialized(type);
  dispatch<float, double, int8_t, uint8_t, int16_t, int32_t, int64_t, bool>(type.element, [&]<typename T>() {
    T neutral = combination == Combination::Add ? 0 : 1;
    if (combination == Combination::Maximum) neutral = std::numeric_limits<T>::lowest();
    if (combination == Combination::Minimum) neutral = std::numeric_limits<T>::max();
    std::ranges::fill(array.writable<T>(), neutral);
  });
  return array;
}

template <Combination combination, typename T>
T combineStored(T total, T value) {
  if constexpr (combination == Combination::Add) return static_cast<T>(total + value);
  if constexpr (combination == Combination::Maximum) return std::max(total, value);
  if constexpr (combination == Combination::Minimum) return std::min(total, value);
  const auto product = total * value;
  return static_cast<T>(product);
}

/// Combines the stored values themselves, in their own type.
template <Combination combination>
Evaluate reduceStored(const KernelSetup& op) {
  require(!isQuantizedInput(op) || isQuantizedLikeOutput(op), "its output must have its input's scale and zero point");
  const Reduction reduction = Reduction::of(op);
  // Over all axes, LiteRT starts from the first element, which differs from the largest finite one for infinities.
  const bool fromFirst = (combination == Combination::Maximum || combination == Combination::Minimum) &&
                         reduction.terms > 0 && std::ranges::count(reducedAxes(op), false) == 0;
  return dispatch<float, double, int8_t, uint8_t, int16_t, int32_t, int64_t, bool>(
      op.type(0), [&]<typename T>() -> Evaluate {
        return [=](KernelCall& call) {
          Array totals = neutralArray(call.outputArrayType(), combination);
          if (fromFirst) totals.writable<T>()[0] = call.input<T>(0)[0];
          reduction.fold(call.input<T>(0), totals.writable<T>(),
                         [](T total, T value) { return combineStored<combination>(total, value); });
          call.setOutput(0, std::move(totals));
        };
      });
}

/// Adds the stored values in 32 bits, and stores `finish(sum)`.
Evaluate sumQuantized(const KernelSetup& op, const Reduction& reduction,
                      const std::function<int32_t(int32_t)>& finish) {
  return dispatch<int8_t, uint8_t, int16_t>(
      op.type(0), [&]<typename T>() { return foldThen<T>(reduction, int32_t{0}, std::plus<int32_t>(), finish); });
}

Evaluate sumAndRescale(const KernelSetup& op, bool averages) {
  const Reduction reduction = Reduction::of(op);
  if (reduction.terms == 0) return [](KernelCall& call) { call.setOutput(0, Array::zeros(call.outputArrayType())); };
  const Affine input = Affine::ofInput(op);
  auto multiplier = Multiplier::of(double{input.scale} / Affine::ofOutput(op).scale);
  if (averages) {
    const int log = static_cast<int>(std::bit_width(static_cast<uint64_t>(reduction.terms))) - 1;
    const int shift = std::min({log, 32, 31 + multiplier.shift});
    multiplier = {static_cast<int32_t>((int64_t{multiplier.mantissa} << shift) / reduction.terms),
                  multiplier.shift - shift};
  }
  const auto offset = static_cast<int32_t>(input.zeroPoint * reduction.terms);
  return sumQuantized(op, reduction, [=, store = StoreStage::of(op)](int32_t sum) {
    return store(multiplyQuantized(sum - offset, multiplier));
  });
}

/// LiteRT's reference kernel reads int8 as uint8, so this follows its default kernel, which rescales in float32.
Evaluate sumOfInt8(const KernelSetup& op) {
  const Reduction reduction = Reduction::of(op);
  const Affine input = Affine::ofInput(op);
  const float scale = input.scale / Affine::ofOutput(op).scale;
  const float bias = -input.zeroPoint * scale * reduction.terms;
  return sumQuantized(op, reduction, [=, store = StoreStage::of(op)](int32_t sum) {
    return store(saturateToInt32(std::round(sum * scale + bias)));
  });
}

Evaluate prepareSum(const KernelSetup& op) {
  // An int16 sum with one scale throughout wraps.
  if (!isQuantizedInput(op) || (op.type(0) == ElementType::Int16 && isQuantizedLikeOutput(op)))
    return reduceStored<Combination::Add>(op);
  return op.type(0) == ElementType::Int8 ? sumOfInt8(op) : sumAndRescale(op, false);
}

Evaluate prepareMean(const KernelSetup& op) {
  if (isInteger(op.type(0)) && elementSize(op.type(0)) <= 2) return sumAndRescale(op, true);
  const Reduction reduction = Reduction::of(op);
  return dispatch<float, double, int32_t, int64_t>(op.type(0), [&]<typename T>() {
    using Total = std::conditional_t<std::is_integral_v<T>, int64_t, T>;
    // The mean of nothing is NaN, or 0 for integers.
    const auto divisor = static_cast<Total>(std::max<int64_t>(reduction.terms, std::is_integral_v<T> ? 1 : 0));
    return foldThen<T>(reduction, Total{0}, std::plus<Total>(), [divisor](Total sum) { return sum / divisor; });
  });
}

/// The rescaling is spread over the factors, so that the running product stays within 32 bits.
Evaluate prepareProduct(const KernelSetup& op) {
  if (!isQuantizedInput(op)) return reduceStored<Combination::Multiply>(op);
  const Reduction reduction = Reduction::of(op);
  const Affine input = Affine::ofInput(op);
  const float outputScale = Affine::ofOutput(op).scale;
  const auto multiplier =
      Multiplier::of(input.scale / std::pow(double{outputScale}, 1.0 / std::max<int64_t>(reduction.terms, 1)));
  using Product = std::optional<int64_t>;
  const auto multiply = [=](Product product, int32_t stored) -> Product {
    return product ? multiplyQuantized(*product * input.centered(stored), multiplier) : input.centered(stored);
  };
  const auto finish = [=, store = StoreStage::of(op)](Product product) {
    return store(product ? multiplyQuantized(*product, multiplier) : saturateToInt32(std::round(1 / outputScale)));
  };
  return dispatch<int8_t, int16_t>(op.type(0),
                                   [&]<typename T>() { return foldThen<T>(reduction, Product(), multiply, finish); });
}

template <Combination combination>
void reduceSegments(KernelCall& call) {
  Array totals = neutralArray(call.outputArrayType(), combination);
  const Combiner combine = combinerFor(call.type(0), combination);
  const int32_t segments = totals.shape()[0];
  const int64_t length = elementCount(std::span(totals.shape()).subspan(1));
  const int64_t bytes = length * elementSize(call.type(0));
  const uint8_t* row = call.value(0).bytes().data();
  for (const int64_t id : call.integers(1)) {
    require(id < segments, "the segment id {} is not below the number of segments, {}", id, segments);
    if (id >= 0) combine(totals.writableBytes() + id * bytes, row, length);
    row += bytes;
  }
  call.setOutput(0, std::move(totals));
}

void cumulativeSum(KernelCall& call) {
  const Shape& shape = call.shape(0);
  const int axis = resolveAxis(call.integer(1), call.rank(0));
  const int64_t depth = shape[axis];
  const int64_t inner = elementCount(std::span(shape).subspan(axis + 1));
  const bool exclusive = call.options().flag("exclusive");
  const bool reverse = call.options().flag("reverse");
  dispatch<float, double, int32_t, int64_t>(call.type(0), [&]<typename T>() {
    const std::span<const T> in = call.input<T>(0);
    const std::span<T> out = call.output<T>();
    for (int64_t block = 0; block < std::ssize(in); block += depth * inner)
      for (int64_t lane = 0; lane < inner; ++lane) {
        T sum = 0;
        for (int64_t k = 0; k < depth; ++k) {
          const int64_t i = block + (reverse ? depth - 1 - k : k) * inner + lane;
          out[i] = exclusive ? sum : sum + in[i];
          sum += in[i];
        }
      }
  });
}

}  // namespace

std::vector<Kernel> reduceKernels() {
  constexpr std::string_view plain = "float32, float64, int32, int64";
  constexpr std::string_view numbers = "float32, float64, int8, uint8, int16, int32, int64";
  return {
      {"SUM", numbers, prepareSum},
      {"MEAN", numbers, prepareMean},
      {"REDUCE_PROD", "float32, float64, int8, int16, int32, int64", prepareProduct},
      {"REDUCE_MAX", numbers, reduceStored<Combination::Maximum>},
      {"REDUCE_MIN", numbers, reduceStored<Combination::Minimum>},
      {"REDUCE_ANY", "bool", reduceStored<Combination::Maximum>},
      {"REDUCE_ALL", "bool", reduceStored<Combination::Minimum>},
      {"CUMSUM", plain, unprepared<cumulativeSum>},
      {"SEGMENT_SUM", plain, unprepared<reduceSegments<Combination::Add>>},
      {"UNSORTED_SEGMENT_SUM", plain, unprepared<reduceSegments<Combination::Add>>},
      {"UNSORTED_SEGMENT_PROD", plain, unprepared<reduceSegments<Combination::Multiply>>},
      {"UNSORTED_SEGMENT_MAX", plain, unprepared<reduceSegments<Combination::Maximum>>},
      {"UNSORTED_SEGMENT_MIN", plain, unprepared<reduceSegments<Combination::Minimum>>},
  };
}

}  // namespace flatlens
