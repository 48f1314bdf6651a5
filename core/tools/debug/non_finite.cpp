#include <cmath>

#include "core/model/references.h"
#include "core/tensor/complex_parts.h"
#include "core/tools/debug/breakpoint_watch.h"

namespace flatlens {
namespace {

struct NonFinites {
  int64_t nans = 0;
  int64_t positive = 0;
  int64_t negative = 0;

  int64_t infinities() const { return positive + negative; }

  void add(double value) {
    if (std::isfinite(value)) [[likely]]
      return;
    ++(std::isnan(value) ? nans : value > 0 ? positive : negative);
  }
};

NonFinites countNonFinites(const Array& array) {
  NonFinites counts;
  const Array parts = complexParts(array);
  if (isFloat(parts.type()) && storedBits(parts.type()) > 8) {
    dispatch<float, double, Half, BFloat16>(parts.type(), [&]<typename T>() {
      for (const T value : parts.values<T>()) counts.add(toDouble(value));
    });
  }
  return counts;
}

}  // namespace

std::optional<std::string> findNewNonFinite(const KernelSetup& op, std::span<const ArrayPtr> outputs,
                                            const std::function<bool(const Array*)>& isGiven) {
  for (size_t index = 0; index < outputs.size(); ++index) {
    const NonFinites made = outputs[index] ? countNonFinites(*outputs[index]) : NonFinites();
    if (made.nans + made.infinities() == 0) continue;

    // Masks and padding values are infinite on purpose; a layer's weights never are.
    const bool hasWeights = op.spec().category == Category::Layer || op.spec().category == Category::Recurrent;
    NonFinites excused;
    std::string source;
    for (int i = 0; i < op.inputCount(); ++i) {
      if (!op.hasInput(i)) continue;
      const NonFinites held = countNonFinites(op.value(i));
      const bool given = isGiven(&op.value(i));
      if (!op.isConstant(i) && !given) excused.nans += held.nans;
      if (!hasWeights || (!op.isConstant(i) && !given)) {
        excused.positive += held.positive;
        excused.negative += held.negative;
      }
      if (source.empty() && held.nans + held.infinities() > 0)
        source =
            fmt::format("; its {} {} holds {} NaN and {} infinite values", op.spec().inputRole(i),
                        referenceText(TensorRef{op.ref().subgraph, op.op().inputs[i]}), held.nans, held.infinities());
    }
    const bool newInfinity = op.spec().has(Trait::FlipsSigns) ? made.infinities() > 0 && excused.infinities() == 0
                                                              : (made.positive > 0 && excused.positive == 0) ||
                                                                    (made.negative > 0 && excused.negative == 0);
    if (newInfinity || (made.nans > 0 && excused.nans == 0))
      return fmt::format("{} has {} NaN and {} infinite values among its {}{}",
                         referenceText(TensorRef{op.ref().subgraph, op.op().outputs[index]}), made.nans,
                         made.infinities(), outputs[index]->size(), source);
  }
  return std::nullopt;
}

}  // namespace flatlens
