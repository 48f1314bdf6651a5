#include <numeric>

#include "core/kernels/math/combiner.h"
#include "core/kernels/math/moving.h"
#include "core/kernels/reference/families.h"
#include "core/ops/indexed_windows.h"

namespace flatlens {
namespace {

template <Combination combination>
void combineOperands(KernelCall& call) {
  call.setOutput(0, combinedArrays(call.value(0), call.value(1), combination));
}

void andOperands(KernelCall& call) {
  require(isInteger(call.type(0)) || call.type(0) == ElementType::Bool, "the type {} has no bits to combine",
          call.type(0));
  std::ranges::transform(call.value(0).bytes().span(), call.value(1).bytes().span(), call.outputArray().writableBytes(),
                         std::bit_and());
}

/// LiteRT leaves a shift past the width to the processor; StableHLO defines it as zero.
void shiftOperandLeft(KernelCall& call) {
  dispatchInteger(call.type(0), [&]<typename T>() {
    std::ranges::transform(call.input<T>(0), call.input<T>(1), call.output<T>().begin(), [](T value, T shift) {
      return static_cast<T>(static_cast<uint64_t>(shift) < 8 * sizeof(T) ? static_cast<uint64_t>(value) << shift : 0);
    });
  });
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

void scatterWindowElements(KernelCall& call) {
  const Combiner combine = combinerFor(call.type(0), regionCombination(call, "update_computation_subgraph_index"));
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

}  // namespace

std::vector<Kernel> stablehloKernels() {
  constexpr std::string_view real = "floats, integers, bool";
  return {
      {"STABLEHLO_ADD", real, unprepared<combineOperands<Combination::Add>>},
      {"STABLEHLO_MULTIPLY", real, unprepared<combineOperands<Combination::Multiply>>},
      {"STABLEHLO_MAXIMUM", real, unprepared<combineOperands<Combination::Maximum>>},
      {"STABLEHLO_MINIMUM", real, unprepared<combineOperands<Combination::Minimum>>},
      {"STABLEHLO_AND", "integers, bool", unprepared<andOperands>},
      {"STABLEHLO_SHIFT_LEFT", "integers", unprepared<shiftOperandLeft>},
      {"STABLEHLO_GATHER", "any", unprepared<gatherWindowElements>},
      {"STABLEHLO_SCATTER", real, unprepared<scatterWindowElements>},
  };
}

}  // namespace flatlens
