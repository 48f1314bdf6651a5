// Operators that reduce, gather or scatter windows of any rank.

#include <numeric>

#include "core/kernels/combiner.h"
#include "core/kernels/moving.h"
#include "core/kernels/strided_view.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/shape/selections.h"
#include "core/ops/tflite/stablehlo/indexed_windows.h"

namespace flatlens {
namespace {

OutputTypes reduceWindowRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  expectOneElement(c, 1);
  const auto perAxis = [&](int input) { return integersOfShape(c, input, {c.rank(0)}); };
  return {{c.type(0), slidingWindow(c.shape(0), perAxis(2), perAxis(3), perAxis(4)).starts.shape}};
}

OutputTypes paddedWindowRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  expectOneElement(c, 1);
  return {{c.type(0), stablehloWindow(c).window.starts.shape}};
}

OutputTypes gatherWindowsRule(const OpContext& c) { return {{c.type(0), gatherWindows(c).shape}}; }

OutputTypes scatterWindowsRule(const OpContext& c) {
  expectTypeOf(c, 2, 0);
  scatterWindows(c);
  return {c.arrayType(0)};
}

/// What the subgraph that an option names does to two elements. As in LiteRT, it is one operator, or none to replace.
Combination regionCombination(const OpContext& c, std::string_view option) {
  using enum Combination;
  static const std::map<std::string_view, Combination> known{
      {"ADD", Add},         {"STABLEHLO_ADD", Add},         {"MUL", Multiply},    {"STABLEHLO_MULTIPLY", Multiply},
      {"MINIMUM", Minimum}, {"STABLEHLO_MINIMUM", Minimum}, {"MAXIMUM", Maximum}, {"STABLEHLO_MAXIMUM", Maximum},
      {"LOGICAL_AND", And}, {"STABLEHLO_AND", And},         {"LOGICAL_OR", Or},   {"STABLEHLO_OR", Or},
  };
  const Subgraph& region = c.model().subgraphs[SubgraphId(c.options().integer(option))];
  if (region.order.empty()) return Replace;
  const auto found = known.find(region.operators[region.order[0]].type());
  require(region.order.size() == 1 && found != known.end(),
          "the subgraph that its {} names must be one ADD, MUL, MINIMUM, MAXIMUM, AND or OR", option);
  return found->second;
}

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

Evaluate prepareReduceWindow(const KernelSetup& setup) {
  const int64_t function = setup.options().integer("reduce_function");
  require(function >= 1 && function <= static_cast<int>(Combination::Or), "its reduce_function {} is not known",
          function);
  return [combination = static_cast<Combination>(function)](KernelCall& call) {
    const SlidingWindow window = slidingWindow(call.shape(0), call.integers(2), call.integers(3), call.integers(4));
    call.setOutput(0, reducedWindows(call.value(0), call.value(1), window, combination));
  };
}

Evaluate preparePaddedWindow(const KernelSetup& setup) {
  const Combination combination = regionCombination(setup, "body_subgraph_index");
  require(combination != Combination::Replace, "its body is empty");
  return [combination, padded = stablehloWindow(setup)](KernelCall& call) {
    const Array input = padArray(call.value(0), padded.paddings, call.value(1));
    call.setOutput(0, reducedWindows(input, call.value(1), padded.window, combination));
  };
}

/// Visits the elements of the tensor of windows in order, each with its place in the operand; those outside it are
/// left out. `startOf` may move a window's start along an axis of the operand.
void walkWindows(const KernelCall& call, const IndexedWindows& windows,
                 const std::function<int64_t(int64_t axis, int64_t start)>& startOf,
                 const std::function<void(int64_t element, int64_t place)>& visit) {
  const std::vector<int64_t> indices = call.integers(1);
  const StridedView operand(call.shape(0));
  std::vector<int64_t> coordinates(call.rank(0));
  for (int64_t element = 0, count = elementCount(windows.shape); element < count; ++element) {
    std::ranges::fill(coordinates, 0);
    int64_t vector = 0;
    int64_t rest = element;
    for (size_t axis = windows.shape.size(); axis-- > 0; rest /= windows.shape[axis]) {
      const int64_t index = rest % windows.shape[axis];
      vector += index * windows.axes[axis].indexStride;
      if (windows.axes[axis].operandAxis >= 0) coordinates[windows.axes[axis].operandAxis] = index;
    }
    for (const int64_t axis : windows.indexedAxes) {
      coordinates[axis] += startOf(axis, std::clamp<int64_t>(indices[vector], INT32_MIN, INT32_MAX));
      vector += windows.vectorStride;
    }
    const auto inside = [](int64_t index, int32_t size) { return index >= 0 && index < size; };
    if (std::ranges::equal(coordinates, operand.shape, inside))
      visit(element, std::inner_product(coordinates.begin(), coordinates.end(), operand.strides.begin(), int64_t{0}));
  }
}

void gatherWindowElements(KernelCall& call) {
  const std::vector<int64_t> sizes = call.options().integers("slice_sizes");
  const Elements operand(call.value(0));
  Assembly output(call.outputArrayType());
  walkWindows(
      call, gatherWindows(call),
      [&](int64_t axis, int64_t start) { return std::clamp<int64_t>(start, 0, call.shape(0)[axis] - sizes[axis]); },
      [&](int64_t element, int64_t place) { output.copyRun(element, operand, place, 1); });
  call.setOutput(0, output.finish());
}

void scatterWindowElements(Combiner combine, KernelCall& call) {
  const size_t size = elementSize(call.type(0));
  const uint8_t* updates = call.value(2).bytes().data();
  Array output = call.value(0).clone();
  walkWindows(
      call, scatterWindows(call), [](int64_t /*axis*/, int64_t start) { return start; },
      [&](int64_t element, int64_t place) {
        combine(output.writableBytes() + place * size, updates + element * size, 1);
      });
  call.setOutput(0, output);
}

Evaluate prepareScatter(const KernelSetup& setup) {
  return std::bind_front(scatterWindowElements,
                         combinerFor(setup.type(0), regionCombination(setup, "update_computation_subgraph_index")));
}

const Family windowOperators([](Catalog& ops) {
  ops.add("REDUCE_WINDOW", Category::Pool, {"input", "initial", "window_shape", "strides", "dilations"},
          "ReduceWindowOptions", "Combines the elements under each position of a window that slides along every axis.")
      .computes(reduceWindowRule, {realTypes, prepareReduceWindow})
      .versions({"2.15"});
  ops.add("STABLEHLO_REDUCE_WINDOW", Category::Pool, {"input", "initial"}, "StablehloReduceWindowOptions",
          "Combines the elements under each position of a window over the dilated and padded input.")
      .computes(paddedWindowRule, {realTypes, preparePaddedWindow})
      .versions({"2.16"});
  ops.add("STABLEHLO_GATHER", Category::Lookup, {"operand", "indices"}, "StablehloGatherOptions",
          "Picks a slice at each index vector, moving its start if need be so that it fits.")
      .computes(gatherWindowsRule, {anyType, unprepared<gatherWindowElements>})
      .versions({"2.16"});
  ops.add("STABLEHLO_SCATTER", Category::Lookup, {"operand", "indices", "updates"}, "StablehloScatterOptions",
          "Combines a slice of updates into the operand at each index vector, as far as it is inside.")
      .computes(scatterWindowsRule, {realTypes, prepareScatter})
      .versions({"2.15"});
});

}  // namespace

}  // namespace flatlens
