#include "core/tools/debug/device_match.h"

#include "core/analysis/tensor_statistics.h"
#include "core/model/references.h"
#include "core/samples/tensor_values.h"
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

/// Elements that the device did not tell count as equal.
std::optional<TensorDifference> compareWithDumped(const Model& model, TensorRef tensor, const ArrayPtr& actual,
                                                  const DumpedValue& dumped, double tolerance) {
  if (dumped.indices.empty() || dumped.indices.back() >= actual->size())
    return compareWithExpected(model, tensor, actual, dumped.value, tolerance);
  const bool areReal = dumped.value->type() != actual->type();
  Array whole = areReal ? RealValues(model, tensor, *actual).toFloat32().clone() : actual->clone();
  dispatchReal(whole.type(), [&]<typename T>() {
    for (size_t i = 0; i < dumped.indices.size(); ++i)
      whole.writable<T>()[dumped.indices[i]] = fromDouble<T>(dumped.value->number(i));
  });
  return compareWithExpected(model, tensor, actual, share(std::move(whole)), tolerance);
}

using DumpedValues = std::map<TensorRef, DumpedValue>;

/// The one before, with the inputs that the device gave whole.
Invocation invocationFor(const Model& model, Invocation last, const DumpedValues& dumped) {
  for (size_t i = 0; const TensorId input : model.subgraphs[last.entry].inputs) {
    ArrayPtr& value = last.inputs[i++];
    if (const auto found = dumped.find({last.entry, input});
        found != dumped.end() && found->second.value->size() == value->size())
      value = share(valueFromArray(found->second.value->reshaped(value->shape()), model[found->first]).value);
  }
  last.freshState = false;
  return last;
}

/// Runs the timeline's invocations up to the last of the dump, which starts at `first`.
bool targetGives(const Target& target, const Timeline& timeline, size_t first, const TensorDump& dump, double tolerance,
                 const Progress& progress) {
  RunOptions options{.target = &target};
  for (const DumpedValues& values : dump.invocations)
    for (const auto& [tensor, value] : values) options.kept.insert(tensor);
  try {
    Machine machine(timeline.machine().program()->model(), options);
    for (size_t i = 0; i < first + dump.invocations.size(); ++i) {
      const Invocation& invocation = timeline.invocations()[i];
      if (invocation.freshState) machine.restore({});
      machine.start(invocation.entry, invocation.inputs);
      machine.run(progress.stop);
      progress.throwIfCancelled();
      if (i < first) continue;
      for (const auto& [tensor, dumped] : dump.invocations[i - first])
        if (const ArrayPtr value = machine.value(tensor);
            value && compareWithDumped(machine.model(), tensor, value, dumped, tolerance))
          return false;
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

struct Verdict {
  uint64_t step;  ///< that produced the value, or before which it was there
  bool isResult;
  std::optional<TensorDifference> difference;
};

/// The last verdict on each expected tensor, from an invocation's start to its end.
/// An operator that cannot run fails it, unless
/// a difference has shown by then or nothing is left to compare.
std::map<TensorRef, Verdict> judgeInvocation(Timeline& timeline, const DumpedValues& expected, double tolerance,
                                             const Progress& progress) {
  const Model& model = timeline.model();
  const MachineState& state = timeline.machine().state();
  std::map<TensorRef, Verdict> verdicts;
  const auto judge = [&](TensorRef tensor, const ArrayPtr& value, std::optional<uint64_t> step) {
    if (const auto wanted = expected.find(tensor); value && wanted != expected.end())
      verdicts[tensor] = {step.value_or(timeline.time()), step.has_value(),
                          compareWithDumped(model, tensor, value, wanted->second, tolerance)};
  };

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

std::string DeviceMatch::explanation() const {
  std::vector<std::string_view> names;
  names.reserve(explainedBy.size());
  for (const Target* target : explainedBy) names.push_back(target->name);
  return names.empty() ? "No other target gives the device's values."
                       : fmt::format("The device's values are those of the target {}.", fmt::join(names, " or "));
}

DeviceMatch matchDevice(Debugger& debugger, const TensorDump& dump, double tolerance, const Progress& progress) {
  require(tolerance >= 0 && std::isfinite(tolerance), "the tolerance must be a number from 0 on");
  Timeline& timeline = debugger.timeline();
  const size_t firstInvocation = timeline.invocation();
  DeviceMatch match;
  std::multimap<std::pair<uint64_t, bool>, TensorDifference> faults;
  {
    const Excursion excursion(timeline);
    timeline.seek(timeline.invocationStart(), progress);
    for (size_t i = 0; i < dump.invocations.size(); ++i) {
      if (firstInvocation + i == timeline.invocations().size())
        timeline.addInvocation(invocationFor(timeline.model(), timeline.invocations().back(), dump.invocations[i]));
      if (i > 0) timeline.advance();
      for (auto& [tensor, verdict] : judgeInvocation(timeline, dump.invocations[i], tolerance, progress)) {
        ++match.compared;
        if (!verdict.difference) continue;
        verdict.difference->invocation = i;
        // A call's outputs finish in the same step as its last operator, which is where they come from.
        const std::pair moment(verdict.step, verdict.isResult);
        faults.emplace_hint(faults.lower_bound(moment), moment, *verdict.difference);
      }
      if (!timeline.machine().finished()) break;
    }
  }
  require(match.compared > 0, "the run computes none of the {} expected tensors", dump.invocations.front().size());
  if (faults.empty()) return match;
  for (const auto& [moment, difference] : faults) match.differences.push_back(difference);
  for (const Target* target : allTargets())
    if (target != &timeline.machine().program()->target() &&
        timeline.invocations().size() >= firstInvocation + dump.invocations.size() &&
        targetGives(*target, timeline, firstInvocation, dump, tolerance, progress))
      match.explainedBy.push_back(target);

  const TensorDifference& first = match.differences.front();
  const auto [step, isResult] = faults.begin()->first;
  if (isResult)
    debugger.showResultOf(step, Pause::Reason::Difference, {.detail = first.summary(), .tensor = first.tensor},
                          progress);
  else
    debugger.seek(step, progress);
  return match;
}

}  // namespace flatlens
