#include "core/tools/debug/device_match.h"

#include "core/analysis/tensor_statistics.h"
#include "core/model/references.h"
#include "core/tensor/complex_parts.h"

namespace flatlens {
namespace {

constexpr size_t mostListedElements = 1000;
/// A sum that cancels has the rounding error of its large terms, so small elements share their tensor's magnitude.
/// But one huge element, such as a mask's, must not excuse all others.
constexpr double largestSharedMagnitude = 100;

/// NaNs and infinities are no distance from their like, and infinitely far from all else.
double distanceBetween(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? std::numeric_limits<double>::infinity() : std::abs(a - b);
}

std::vector<double> numbersAndParts(const Array& array) {
  const Array parts = complexParts(array);
  std::vector<double> numbers(parts.size());
  readNumbers(parts, 0, numbers);
  return numbers;
}

std::optional<TensorDifference> compareWithExpected(const Model& model, TensorRef tensor, ArrayPtr actual,
                                                    const ArrayPtr& expected, double tolerance) {
  const bool dequantized = isInteger(actual->type()) && isFloat(expected->type());
  if (dequantized) actual = share(RealValues(model, tensor, *actual).toFloat32());
  TensorDifference difference{tensor, actual, expected};
  if (actual->size() != expected->size()) return difference;
  if (actual->bytes() == expected->bytes()) return std::nullopt;
  std::vector<double> got, wanted;
  double least = 0;
  const bool inexact =
      hasNumbers(actual->type()) && !isInteger(memoryType(actual->type())) && actual->type() != ElementType::Bool;
  if (hasNumbers(actual->type())) {
    got = numbersAndParts(*actual);
    wanted = numbersAndParts(*expected);
    if (got.size() != wanted.size()) return difference;
    const TensorStatistics statistics = tensorStatistics(*expected);
    least = tolerance * std::min(std::max(-statistics.min, statistics.max), largestSharedMagnitude);
  }
  const std::vector<float>& scales = model[tensor].quantization.scales;
  const double halfStep = scales.empty() ? 0 : std::ranges::min(scales) / 2.0;
  for (int64_t i = 0; i < actual->size(); ++i) {
    const int64_t parts = std::ssize(got) / actual->size();
    double distance = 0, magnitude = 0;
    for (int64_t k = i * parts; k < (i + 1) * parts; ++k) {
      distance = std::max(distance, distanceBetween(got[k], wanted[k]));
      if (std::isfinite(wanted[k])) magnitude = std::max(magnitude, std::abs(wanted[k]));
    }
    const double allowed = dequantized ? halfStep : std::max(least, tolerance * magnitude);
    if (inexact ? distance <= allowed : distance == 0 && actual->elementText(i) == expected->elementText(i)) continue;
    if (++difference.count <= mostListedElements) difference.elements.push_back(i);
    difference.largest = std::max(difference.largest, distance);
  }
  return difference.count > 0 ? std::optional(difference) : std::nullopt;
}

struct Verdict {
  std::optional<uint64_t> step;  ///< that produced the value; none for an input
  std::optional<TensorDifference> difference;
};

/// The last verdict on each expected tensor, up to the invocation's end. An operator that cannot run fails it, unless
/// a difference has shown by then or nothing is left to compare.
std::map<TensorRef, Verdict> judgeInvocation(Timeline& timeline, const TensorValues& expected, double tolerance,
                                             const Progress& progress) {
  const Model& model = timeline.model();
  const MachineState& state = timeline.machine().state();
  std::map<TensorRef, Verdict> verdicts;
  const auto judge = [&](TensorRef tensor, const ArrayPtr& value, std::optional<uint64_t> step) {
    if (const auto wanted = expected.find(tensor); value && wanted != expected.end())
      verdicts[tensor] = {step, compareWithExpected(model, tensor, value, wanted->second, tolerance)};
  };

  const Excursion excursion(timeline);
  timeline.seek(timeline.invocationStart(), progress);
  const SubgraphId entry = timeline.invocations()[timeline.invocation()].entry;
  for (const TensorId input : model.subgraphs[entry].inputs)
    judge({entry, input}, computedValue(state, {entry, input}), {});
  for (const auto& [tensor, value] : expected)
    if (model.isConstant(model[tensor])) judge(tensor, timeline.machine().value(tensor), {});
  while (!timeline.machine().finished()) {
    progress.throwIfCancelled();
    const std::vector<FramePosition> before = timeline.stack();
    try {
      timeline.advance();
    } catch (const RunError& error) {
      const auto differs = [](const auto& entry) { return entry.second.difference.has_value(); };
      require(verdicts.size() == expected.size() || std::ranges::any_of(verdicts, differs),
              "{} of {} tensors agree, but the rest cannot be compared: {}", verdicts.size(), expected.size(),
              error.what());
      break;
    }
    // Every operator on the stack that is no longer there has finished: the innermost, and callers that returned.
    const std::vector<FramePosition> after = timeline.stack();
    for (size_t depth = 0; depth < before.size(); ++depth) {
      if (depth + 1 < after.size() && after[depth] == before[depth]) continue;
      const OperatorRef op = before[depth].op;
      for (const TensorId output : model[op].outputs)
        judge({op.subgraph, output}, computedValue(state, {op.subgraph, output}), timeline.time() - 1);
    }
  }
  return verdicts;
}

}  // namespace

std::string TensorDifference::summary() const {
  if (count == 0)
    return fmt::format("{} is {}, but {} was expected", referenceText(tensor), actual->arrayType().text(),
                       expected->arrayType().text());
  return fmt::format("{} differs in {} of {} elements, by up to {:.7g}", referenceText(tensor), count, actual->size(),
                     largest);
}

DeviceMatch matchDevice(Debugger& debugger, const TensorValues& expected, double tolerance, const Progress& progress) {
  require(tolerance >= 0 && std::isfinite(tolerance), "the tolerance must be a number from 0 on");
  const std::map<TensorRef, Verdict> verdicts = judgeInvocation(debugger.timeline(), expected, tolerance, progress);
  require(!verdicts.empty(), "the run computes none of the {} expected tensors", expected.size());
  DeviceMatch match{.compared = verdicts.size()};
  const Verdict* first = nullptr;
  for (const auto& [tensor, verdict] : verdicts) {
    if (!verdict.difference) continue;
    ++match.differing;
    // A call's outputs finish in the same step as its last operator, which is where they come from.
    if (!first || verdict.step <= first->step) first = &verdict;
  }
  if (!first) return match;
  match.first = first->difference;
  const BreakpointHit about{.detail = match.first->summary(), .tensor = match.first->tensor};
  if (first->step)
    debugger.showResultOf(*first->step, Pause::Reason::Difference, about, progress);
  else
    debugger.seek(debugger.timeline().invocationStart(), progress);
  return match;
}

}  // namespace flatlens
