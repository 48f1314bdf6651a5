#include "core/kernels/math/combiner.h"
#include "core/kernels/math/moving.h"
#include "core/kernels/reference/families.h"

namespace flatlens {
namespace {

Array reducedWindows(const Array& input, const Array& initial, const SlidingWindow& window, Combination combination) {
  const Combiner combine = combinerFor(input.type(), combination);
  Assembly totals({input.type(), window.starts.shape});
  totals.fill(initial);
  Array output = totals.finish();
  for (const int64_t member : window.members.offsets()) {
    StridedView shifted = window.starts;
    shifted.first += member;
    combine(output.writableBytes(), takeView(input, shifted, output.shape()).bytes().data(), output.size());
  }
  return output;
}

void reduceWindow(KernelCall& call) {
  const int64_t function = call.options().integer("reduce_function");
  require(function >= 1 && function <= static_cast<int>(Combination::Or), "its reduce_function {} is not known",
          function);
  const SlidingWindow window = slidingWindow(call.shape(0), call.integers(2), call.integers(3), call.integers(4));
  call.setOutput(0, reducedWindows(call.value(0), call.value(1), window, static_cast<Combination>(function)));
}

void reducePaddedWindow(KernelCall& call) {
  const Combination combination = regionCombination(call, "body_subgraph_index");
  require(combination != Combination::Replace, "its body is empty");
  const PaddedWindow padded = stablehloWindow(call);
  const Array input = padArray(call.value(0), padded.paddings, call.value(1));
  call.setOutput(0, reducedWindows(input, call.value(1), padded.window, combination));
}

}  // namespace

std::vector<Kernel> reduceWindowKernels() {
  return {
      {"REDUCE_WINDOW", "floats, integers, bool", unprepared<reduceWindow>},
      {"STABLEHLO_REDUCE_WINDOW", "floats, integers, bool", unprepared<reducePaddedWindow>},
  };
}

}  // namespace flatlens
