#include "core/tools/debug/inspection.h"

#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/tensor/element_position.h"

namespace flatlens {
namespace {

std::vector<Frame>::const_reverse_iterator innermostCall(const MachineState& state, SubgraphId subgraph) {
  return std::ranges::find(state.frames.rbegin(), state.frames.rend(), subgraph, &Frame::subgraph);
}

/// Whether the call that `computedValue` looks at is past the tensor's operator, or has the tensor as an input.
bool hasBeenComputed(const Timeline& timeline, TensorRef tensor) {
  const MachineState& state = timeline.machine().state();
  const Subgraph& subgraph = timeline.model().subgraphs[tensor.subgraph];
  const OperatorId producer = Connections(subgraph).producer(tensor.id);
  if (!producer && std::ranges::count(subgraph.inputs, tensor.id) == 0) return false;
  const auto frame = innermostCall(state, tensor.subgraph);
  if (frame == state.frames.rend()) return state.lastCalls.contains(tensor.subgraph);
  return !producer || std::ranges::find(subgraph.order, producer) < subgraph.order.begin() + frame->position;
}

TracePoint tracePoint(const Timeline& timeline, TensorRef tensor, const Array& value,
                      const std::vector<int64_t>& element) {
  const MachineState& state = timeline.machine().state();
  TracePoint point{.time = timeline.time(), .invocation = timeline.invocation()};
  const RealValues real(timeline.model(), tensor, value);
  if (element.empty()) {
    const TensorStatistics statistics = statisticsWithInfinities(real);
    point.min = statistics.min;
    point.mean = statistics.mean;
    point.max = statistics.max;
  } else {
    point.min = point.mean = point.max = real[flatIndex(value.shape(), element)];
  }
  for (const Frame& frame : state.frames) {
    if (frame.iteration) point.iteration = frame.iteration;
    if (frame.subgraph == tensor.subgraph) break;
  }
  return point;
}

TracePoint merged(TracePoint first, const TracePoint& next) {
  first.min = std::fmin(first.min, next.min);
  first.max = std::fmax(first.max, next.max);
  first.mean = (first.mean * first.count + next.mean * next.count) / (first.count + next.count);
  first.count += next.count;
  return first;
}

}  // namespace

TensorStatistics statisticsWithInfinities(const RealValues& values) {
  TensorStatistics statistics = tensorStatistics(values);
  if (statistics.finite() == 0) statistics.min = statistics.max = std::nan("");
  if (statistics.count == 0 || statistics.nans > 0) statistics.mean = std::nan("");
  if (statistics.infinities == 0) return statistics;
  std::vector<double> numbers(statistics.count);
  readNumbers(values.stored(), 0, numbers);
  for (const double number : numbers) {
    if (!std::isinf(number)) continue;
    statistics.min = std::fmin(statistics.min, number);
    statistics.max = std::fmax(statistics.max, number);
    statistics.mean += number;
  }
  return statistics;
}

ArrayPtr valueNow(Timeline& timeline, TensorRef tensor, const Progress& progress) {
  if (ArrayPtr kept = timeline.machine().value(tensor)) return kept;
  ArrayPtr value;
  if (hasBeenComputed(timeline, tensor)) {
    const Excursion excursion(timeline);
    timeline.findLast(
        [&] {
          const ArrayPtr seen = computedValue(timeline.machine().state(), tensor);
          timeline.advance();
          if (seen) value = seen;
          return seen != nullptr;
        },
        progress);
  }
  if (!value) fail("{} has not been computed", describe(timeline.model(), tensor));
  return value;
}

ExplainedElement explainValue(Timeline& timeline, TensorRef tensor, const std::vector<int64_t>& index,
                              const Progress& progress) {
  const Model& model = timeline.model();
  const OperatorRef producer{tensor.subgraph, Connections(model.subgraphs[tensor.subgraph]).producer(tensor.id)};
  if (!producer.id) fail("no operator computes {}", describe(model, tensor));
  if (model[producer].outputs.front() != tensor.id) fail("only an operator's first output can be explained");
  const auto isAtProducer = [&] {
    const Machine& machine = timeline.machine();
    return !machine.finished() && machine.operatorAt(machine.state().frames.back()) == producer;
  };

  const Excursion excursion(timeline);
  if (hasBeenComputed(timeline, tensor)) {
    const auto stepAndTest = [&] {
      const bool found = isAtProducer();
      timeline.advance();
      return found;
    };
    timeline.seek(timeline.findLast(stepAndTest, progress).value_or(0), progress);
  }
  if (!isAtProducer()) fail("{} has not been computed", describe(model, tensor));

  // A failure to explain is not the operator's, so it must not pass through the machine.
  std::optional<ExplainedElement> result;
  std::string refusal = "its value was supplied or comes from a subgraph, so there is no arithmetic to show";
  timeline.setObserver([&](const KernelSetup& op, std::span<const ArrayPtr> outputs) {
    if (op.ref() != producer) return;
    try {
      const int64_t element = flatIndex(outputs.front()->shape(), index);
      result = {producer, explainElement(op, element), outputs.front()->shape(), {}, outputs.front()->number(element)};
      for (int i = 0; i < op.inputCount(); ++i) result->inputShapes.push_back(op.hasInput(i) ? op.shape(i) : Shape());
    } catch (const Error& error) {
      refusal = error.what();
    }
  });
  timeline.advance();
  if (!result) fail("{}: {}", describe(model, tensor), refusal);
  return std::move(*result);
}

std::string indexText(const Shape& shape, int64_t flat) { return shapeText(elementPosition(shape, flat)); }

int64_t flatIndex(const Shape& shape, const std::vector<int64_t>& index) {
  if (index.size() == 1 && index[0] >= 0 && index[0] < elementCount(shape)) return index[0];
  bool inside = index.size() == shape.size();
  int64_t flat = 0;
  for (size_t axis = 0; inside && axis < shape.size(); ++axis) {
    inside = index[axis] >= 0 && index[axis] < shape[axis];
    flat = flat * shape[axis] + index[axis];
  }
  if (!inside) fail("there is no element [{}] in the shape {}", fmt::join(index, ","), shapeText(shape));
  return flat;
}

std::vector<TracePoint> traceValue(Timeline& timeline, TensorRef tensor, const std::vector<int64_t>& element,
                                   size_t mostPoints, const Progress& progress) {
  const Excursion excursion(timeline);
  const uint64_t end = timeline.furthest();
  timeline.seek(0, progress);
  std::vector<TracePoint> points;
  std::optional<uint64_t> iterationBefore;
  uint64_t stride = 1;
  for (ArrayPtr previous;; timeline.advance()) {
    const MachineState& state = timeline.machine().state();
    const auto frame = innermostCall(state, tensor.subgraph);
    const bool inCall = frame != state.frames.rend();
    const ArrayPtr value = computedValue(state, tensor);
    // A loop may hand the very same array to every iteration.
    const bool entered = inCall && frame == state.frames.rbegin() && frame->position == 0;
    if (value && (value != previous || (entered && !timeline.model()[tensor].isVariable))) {
      TracePoint point = tracePoint(timeline, tensor, *value, element);
      // The last operator of a call has returned from it by now, and the loop has moved on.
      if (!inCall) point.iteration = iterationBefore;
      if (points.empty() || points.back().count == stride)
        points.push_back(point);
      else
        points.back() = merged(points.back(), point);
      if (points.size() > mostPoints) {
        for (size_t i = 0; i < points.size(); i += 2)
          points[i / 2] = i + 1 < points.size() ? merged(points[i], points[i + 1]) : points[i];
        points.resize((points.size() + 1) / 2);
        stride *= 2;
      }
    }
    if (value) previous = value;
    if (inCall) iterationBefore = frame->iteration;
    if (timeline.time() == end) break;
    progress.throwIfCancelled();
  }
  return points;
}

}  // namespace flatlens
