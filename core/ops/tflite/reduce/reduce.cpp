#include <bit>
#include <numeric>
#include <utility>

#include "core/kernels/broadcast.h"
#include "core/kernels/combiner.h"
#include "core/kernels/shape_math.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/affine.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/reduce/quantized_sums.h"

namespace flatlens {
namespace {

/// For each axis of input 0, whether input 1 names it. Axes may repeat; those of a scalar are ignored.
std::vector<bool> reducedAxes(const OpContext& op) {
  std::vector<bool> reduced(op.rank(0));
  if (reduced.empty()) return reduced;
  for (const int64_t axis : op.integers(1)) reduced[resolveAxis(axis, op.rank(0))] = true;
  return reduced;
}

OutputTypes reductionRule(const OpContext& c) {
  expectIntegers(c, 1);
  const std::vector<bool> reduced = reducedAxes(c);
  const bool keeps = c.options().flag("keep_dims");
  Shape shape;
  for (int axis = 0; axis < c.rank(0); ++axis)
    if (keeps || !reduced[axis]) shape.push_back(reduced[axis] ? 1 : c.shape(0)[axis]);
  return {{c.type(0), shape}};
}

OutputTypes truthReductionRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Bool});
  return reductionRule(c);
}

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

  /// Whether each output's terms lie side by side.
  bool takesRows() const { return walk.step(0) == 0 && walk.runLength() == terms; }

  /// The compiler takes a fixed number of floats or bytes as one vector.
  template <typename In, typename Total, typename Combine>
  static void foldColumns(const In* values, Total* totals, int64_t length, Combine combine) {
    constexpr int64_t together = 16 / sizeof(In);
    constexpr bool fillsVectors = std::is_same_v<In, float> || (sizeof(In) == 1 && std::is_same_v<Total, int32_t>);
    for (; fillsVectors && length >= together; length -= together, values += together) {
      std::array<Total, together> some;
      std::transform(totals, totals + together, values, some.begin(), combine);
      totals = std::ranges::copy(some, totals).out;
    }
    std::transform(totals, totals + length, values, totals, combine);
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
        foldColumns(values, total, length, combine);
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

Evaluate prepareSum(const KernelSetup& op) {
  // An int16 sum with one scale throughout wraps.
  if (!isQuantizedInput(op) || (op.type(0) == ElementType::Int16 && isQuantizedLikeOutput(op)))
    return reduceStored<Combination::Add>(op);
  // LiteRT's reference kernel reads int8 as uint8, so this follows its default kernel.
  return op.type(0) == ElementType::Int8 ? sumInFloat32(op) : sumAndRescale(op, false);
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

template <bool averages>
Evaluate fastSum(const KernelSetup& op, const simd::Routines& routines) {
  const Reduction reduction = Reduction::of(op);
  if (op.type(0) != ElementType::Float32 || !reduction.takesRows()) return {};
  return [&routines, length = reduction.terms](KernelCall& call) {
    const uint8_t* input = call.value(0).bytes().data();
    uint8_t* output = call.outputArray().writableBytes();
    fast::spread(call.threads(), call.outputArray().size(), call.value(0).size(), [&](int64_t begin, int64_t end) {
      routines.sumRows(input + 4 * begin * length, output + 4 * begin, end - begin, length, averages ? length : 1);
    });
  };
}

/// The rescaling is spread over the factors, so that the running product stays within 32 bits.
Evaluate prepareProduct(const KernelSetup& op) {
  if (!isQuantizedInput(op)) return reduceStored<Combination::Multiply>(op);
  const Reduction reduction = Reduction::of(op);
  const Affine input = Affine::ofInput(op);
  const float outputScale = Affine::ofOutput(op).scale;
  const auto multiplier =
      op.multiplier(input.scale / std::pow(double{outputScale}, 1.0 / std::max<int64_t>(reduction.terms, 1)));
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

const Family reductions([](Catalog& ops) {
  using enum ElementType;
  ops.add("SUM", Category::Reduce, {"input", "axes"}, "ReducerOptions", "Adds up the elements along axes.")
      .computes(reductionRule, {Float32 | Float64 | quantizedTypes | indexTypes, prepareSum})
      .fast(fastSum<false>)
      .versions({"1.10", since("1.15", takes<Int8>)});
  ops.add("MEAN", Category::Reduce, {"input", "axes"}, "ReducerOptions", "Averages the elements along axes.")
      .computes(reductionRule, {Float32 | Float64 | quantizedTypes | indexTypes, prepareMean})
      .fast(fastSum<true>)
      .has(Trait::ScalesByChannel)
      .versions({"1.6", since("1.14", takes<Int8>), since("2.4", takes<Int16>)});
  ops.add("REDUCE_PROD", Category::Reduce, {"input", "axes"}, "ReducerOptions", "Multiplies the elements along axes.")
      .computes(reductionRule, {Float32 | Float64 | Int8 | Int16 | indexTypes, prepareProduct})
      .versions({"1.11", since("2.6", takes<Int8 | Int16>)});
  ops.add("REDUCE_MAX", Category::Reduce, {"input", "axes"}, "ReducerOptions", "Takes the greatest element along axes.")
      .computes(reductionRule, {Float32 | Float64 | quantizedTypes | indexTypes, reduceStored<Combination::Maximum>})
      .has(Trait::KeepsScale)
      .versions({"1.11", since("1.14", takes<Int8>), since("2.5", takes<Int16>)});
  ops.add("REDUCE_MIN", Category::Reduce, {"input", "axes"}, "ReducerOptions", "Takes the least element along axes.")
      .computes(reductionRule, {Float32 | Float64 | quantizedTypes | indexTypes, reduceStored<Combination::Minimum>})
      .has(Trait::KeepsScale)
      .versions({"1.11", since("1.14", takes<Int8>), since("2.5", takes<Int16>)});
  ops.add("REDUCE_ANY", Category::Reduce, {"input", "axes"}, "ReducerOptions",
          "Tells whether any element along axes is true.")
      .computes(truthReductionRule, {Bool, reduceStored<Combination::Maximum>})
      .versions({"1.11"});
  ops.add("REDUCE_ALL", Category::Reduce, {"input", "axes"}, "ReducerOptions",
          "Tells whether all elements along axes are true.")
      .computes(truthReductionRule, {Bool, reduceStored<Combination::Minimum>})
      .versions({"2.6"});
});

}  // namespace

int64_t reducedTerms(const KernelSetup& op) { return Reduction::of(op).terms; }

Evaluate sumQuantized(const KernelSetup& op, const std::function<int32_t(int32_t)>& finish) {
  const Reduction reduction = Reduction::of(op);
  return dispatch<int8_t, uint8_t, int16_t>(
      op.type(0), [&]<typename T>() { return foldThen<T>(reduction, int32_t{0}, std::plus<int32_t>(), finish); });
}

Evaluate sumAndRescale(const KernelSetup& op, bool averages) {
  const Reduction reduction = Reduction::of(op);
  if (reduction.terms == 0) return [](KernelCall& call) { call.setOutput(0, Array::zeros(call.outputArrayType())); };
  const Affine input = Affine::ofInput(op);
  auto multiplier = op.multiplier(double{input.scale} / Affine::ofOutput(op).scale);
  if (averages) {
    const int log = static_cast<int>(std::bit_width(static_cast<uint64_t>(reduction.terms))) - 1;
    const int shift = std::min({log, 32, 31 + multiplier.shift});
    multiplier = {static_cast<int32_t>((int64_t{multiplier.mantissa} << shift) / reduction.terms),
                  multiplier.shift - shift, multiplier.rounding};
  }
  const auto offset = static_cast<int32_t>(input.zeroPoint * reduction.terms);
  return sumQuantized(
      op, [=, store = StoreStage::of(op)](int32_t sum) { return store(multiplyQuantized(sum - offset, multiplier)); });
}

Evaluate sumInFloat32(const KernelSetup& op) {
  const Reduction reduction = Reduction::of(op);
  const Affine input = Affine::ofInput(op);
  const float scale = input.scale / Affine::ofOutput(op).scale;
  const float bias = -input.zeroPoint * scale * reduction.terms;
  return sumQuantized(op, [=, store = StoreStage::of(op)](int32_t sum) {
    return store(saturateToInt32(std::round(sum * scale + bias)));
  });
}

}  // namespace flatlens
