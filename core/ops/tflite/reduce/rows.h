#pragma once

#include "core/ops/kernel_call.h"

// For kernels that work on each row along the last axis as a whole.
namespace flatlens {

/// `function(in, out)` gets each row, none of them empty.
template <typename In, typename Out = In, typename Function>
Evaluate mapRows(Function function) {
  return [function](KernelCall& call) {
    const std::span<const In> in = call.input<In>(0);
    const std::span<Out> out = call.output<Out>();
    const size_t depth = call.shape(0).back();
    for (size_t first = 0; first < in.size(); first += depth)
      function(in.subspan(first, depth), out.subspan(first, depth));
  };
}

template <typename T>
T clampToType(int64_t value) {
  return static_cast<T>(std::clamp<int64_t>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

}  // namespace flatlens
