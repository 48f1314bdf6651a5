#include <bit>
#include <cmath>
#include <numeric>

#include "core/kernels/reference/families.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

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

}  // namespace

std::vector<Kernel> rankingKernels() {
  constexpr std::string_view ordered = "float32, float64, int8, uint8, int16, int32, int64, bool";
  return {
      {"ARG_MAX", ordered, unprepared<findExtreme<true>>},
      {"ARG_MIN", ordered, unprepared<findExtreme<false>>},
      {"TOPK_V2", "float32, float64, int8, uint8, int16, int32, int64", unprepared<topK>},
  };
}

}  // namespace flatlens
