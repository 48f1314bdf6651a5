#include <bit>
#include <numeric>

#include "core/kernels/shape_math.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

OutputTypes argExtremeRule(const OpContext& c) {
  const ElementType type = indexTypeOption(c, "output_type");
  expectIntegers(c, 1);
  const int axis = resolveAxis(c.integer(1), c.rank(0));
  Shape shape = c.shape(0);
  require(shape[axis] > 0, "axis {} is empty, so no element can be picked", axis);
  shape.erase(shape.begin() + axis);
  return {{type, shape}};
}

OutputTypes topKRule(const OpContext& c) {
  require(c.rank(0) >= 1, "its input must not be a scalar");
  expectIntegers(c, 1);
  Shape shape = c.shape(0);
  const bool shortIndices = c.declaredOutput(1).type == ElementType::Int16;
  require(!shortIndices || shape.back() <= INT16_MAX + 1, "INT16 indices cannot reach {} elements", shape.back());
  const int64_t k = c.integer(1);
  require(k >= 0 && k <= shape.back(), "it cannot pick {} of {} elements", k, shape.back());
  shape.back() = static_cast<int32_t>(k);
  return {{c.type(0), shape}, {shortIndices ? ElementType::Int16 : ElementType::Int32, shape}};
}

void storeIndices(Array& output, std::span<const int32_t> indices) {
  dispatch<int32_t, int64_t, int16_t>(output.type(),
                                      [&]<typename T>() { std::ranges::copy(indices, output.writable<T>().begin()); });
}

/// A NaN wins only by coming first.
template <bool greatest>
void findExtreme(KernelCall& call) {
  const int axis = resolveAxis(call.integer(1), call.rank(0));
  const int32_t depth = call.shape(0)[axis];
  const int64_t inner = elementCount(std::span(call.shape(0)).subspan(axis + 1));
  Array& output = call.outputArray();
  std::vector<int32_t> indices(output.size());
  dispatch<float, double, int8_t, uint8_t, int16_t, int32_t, int64_t, bool>(call.type(0), [&]<typename T>() {
    const std::span<const T> in = call.input<T>(0);
    for (int64_t i = 0; i < output.size(); ++i) {
      const T* values = &in[i / inner * depth * inner + i % inner];
      T best = values[0];
      for (int32_t k = 1; k < depth; ++k) {
        const T value = values[k * inner];
        if (greatest ? value > best : value < best) {
          best = value;
          indices[i] = k;
        }
      }
    }
  });
  storeIndices(output, indices);
}

/// Integers in the order of the values, so that one sort serves every type. NaN ranks above all numbers.
template <typename T>
int64_t rankingKey(T value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    const int64_t magnitude = std::bit_cast<int64_t>(std::abs(double{value}));
    return std::isnan(value) ? INT64_MAX : value < 0 ? -magnitude : magnitude;
  }
}

/// Orders the first `k` of `order` by falling key, and equal keys by index.
void rankGreatest(std::span<const int64_t> keys, std::span<int32_t> order, int32_t k) {
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + k, order.end(),
                    [&](int32_t a, int32_t b) { return keys[a] != keys[b] ? keys[a] > keys[b] : a < b; });
}

void topK(KernelCall& call) {
  const int32_t k = call.outputShape().back();
  std::vector<int32_t> indices(call.outputArray().size());
  const int32_t depth = indices.empty() ? 0 : call.shape(0).back();
  std::vector<int64_t> keys(depth);
  std::vector<int32_t> order(depth);
  dispatch<float, double, int8_t, uint8_t, int16_t, int32_t, int64_t>(call.type(0), [&]<typename T>() {
    const std::span<T> out = call.output<T>();
    for (size_t first = 0; first < out.size(); first += k) {
      const std::span<const T> row = call.input<T>(0).subspan(first / k * depth, depth);
      std::ranges::transform(row, keys.begin(), rankingKey<T>);
      rankGreatest(keys, order, k);
      for (int32_t i = 0; i < k; ++i) {
        indices[first + i] = order[i];
        out[first + i] = row[order[i]];
      }
    }
  });
  storeIndices(call.outputArray(1), indices);
}

template <bool greatest>
Evaluate prepareFastExtreme(const KernelSetup& setup, const simd::Routines& routines) {
  if (setup.type(0) != ElementType::Int8 && setup.type(0) != ElementType::UInt8) return {};
  const std::span<const int32_t> shape = setup.shape(0);
  const int axis = resolveAxis(setup.integer(1), setup.rank(0));
  if (shape[axis] >= 1 << 23) return {};
  // Flipping the sign bit orders signed bytes as unsigned ones, and flipping all bits reverses the order.
  const simd::ArgMaxJob shared{
      .outer = elementCount(shape.first(axis)),
      .depth = shape[axis],
      .inner = elementCount(shape.subspan(axis + 1)),
      .flip = static_cast<uint8_t>((setup.type(0) == ElementType::Int8 ? 0x80 : 0) ^ (greatest ? 0 : 0xff))};
  return [shared, &routines](KernelCall& call) {
    const Array& input = call.value(0);
    Array indices = Array::uninitialized({ElementType::Int32, call.outputShape()});
    int32_t* found = indices.writable<int32_t>().data();
    fast::spread(call.threads(), shared.outer, input.size(), [&](int64_t begin, int64_t end) {
      routines.argMax({input.bytes().data() + begin * shared.depth * shared.inner, end - begin, shared.depth,
                       shared.inner, shared.flip, found + begin * shared.inner});
    });
    if (call.outputType() == ElementType::Int32) return call.setOutput(0, std::move(indices));
    std::ranges::copy(indices.values<int32_t>(), call.output<int64_t>().begin());
  };
}

const Family rankings([](Catalog& ops) {
  using enum ElementType;
  ops.add("ARG_MAX", Category::Reduce, {"input", "axis"}, "ArgMaxOptions",
          "Gives the index of the first greatest element along an axis.")
      .outputs({"indices"})
      .computes(argExtremeRule, {Float32 | Float64 | quantizedTypes | indexTypes | Bool, unprepared<findExtreme<true>>})
      .fast(prepareFastExtreme<true>)
      .versions({"1.9", since("1.14", takes<Int8>), since("2.9", takes<Bool>)});
  ops.add("ARG_MIN", Category::Reduce, {"input", "axis"}, "ArgMinOptions",
          "Gives the index of the first least element along an axis.")
      .outputs({"indices"})
      .computes(argExtremeRule,
                {Float32 | Float64 | quantizedTypes | indexTypes | Bool, unprepared<findExtreme<false>>})
      .fast(prepareFastExtreme<false>)
      .versions({"1.9", since("1.14", takes<Int8>), since("2.9", takes<Bool>)});
  ops.add("TOPK_V2", Category::Reduce, {"input", "k"}, "TopKV2Options",
          "Gives the k greatest elements along the last axis, greatest first, and their indices.")
      .outputs({"values", "indices"})
      .computes(topKRule, {Float32 | Float64 | quantizedTypes | indexTypes, unprepared<topK>})
      .has(Trait::KeepsScale)
      .versions(
          {"1.7", since("1.14", takes<Int8>), since("2.13", anyOf<takes<Int16>, takes<Int16, 1>, gives<Int16, 1>>)});
});

}  // namespace

}  // namespace flatlens
