#include "core/tools/quantize/harm.h"

#include "core/rewrite/graph_surgery.h"

namespace flatlens {
namespace {

struct CallHarms {
  std::map<TensorRef, OutputDistance> tensors;
  std::map<OperatorRef, OutputDistance> layers;
};

class HarmProbe {
 public:
  HarmProbe(Machine& machine, const HarmRequest& request, const ProgramPtr& other)
      : machine_(machine), request_(request), other_(other) {}

  CallHarms measure(const Progress& progress) {
    const MachineState start = machine_.state();
    machine_.run();
    expected_ = machine_.state().outputs;
    machine_.restore(start);
    if (machine_.finished()) return {};
    const SubgraphId entry = start.frames.front().subgraph;
    roundEach(entry, machine_.model().subgraphs[entry].inputs);
    while (!machine_.finished()) {
      progress.throwIfCancelled();
      const OperatorRef op = machine_.operatorAt(machine_.state().frames.front());
      const MachineState before = machine_.state();
      if (request_.layers.contains(op)) {
        Machine other(other_);
        other.restore(before);
        other.step();
        machine_.restore(other.state());
        harms_.layers[op] = finish(before);
      }
      do machine_.step();
      while (machine_.state().frames.size() > 1);
      roundEach(entry, machine_.model()[op].outputs);
    }
    return std::move(harms_);
  }

 private:
  /// Runs to the end, and then goes back to `moment`.
  OutputDistance finish(const MachineState& moment) {
    OutputDistance distance;
    try {
      machine_.run();
      for (size_t i = 0; i < expected_.size(); ++i) distance.add(i, *expected_[i], *machine_.state().outputs[i]);
    } catch (const RunError&) {
      distance.add(0, Array::of<float>({}, {1}), Array::of<float>({}, {0}));
    }
    machine_.restore(moment);
    return distance;
  }

  void roundEach(SubgraphId entry, const std::vector<TensorId>& tensors) {
    const std::vector<TensorId>& outputs = machine_.model().subgraphs[entry].outputs;
    for (const TensorId id : tensors) {
      const auto found = request_.tensors.find({entry, id});
      const size_t position = std::ranges::find(outputs, id) - outputs.begin();
      const ArrayPtr value =
          machine_.finished() && position < outputs.size() ? expected_[position] : machine_.value({entry, id});
      if (found == request_.tensors.end() || !value || value->type() != ElementType::Float32) continue;
      const ArrayPtr rounded = share(roundTripped(*value, found->second.quantization, found->second.type));
      OutputDistance& distance = harms_.tensors[found->first];
      if (machine_.finished()) {
        for (size_t i = 0; i < expected_.size(); ++i)
          distance.add(i, *expected_[i], i == position ? *rounded : *expected_[i]);
        continue;
      }
      const MachineState moment = machine_.state();
      machine_.setValue(found->first, rounded);
      distance = finish(moment);
    }
  }

  Machine& machine_;
  const HarmRequest& request_;
  ProgramPtr other_;
  std::vector<ArrayPtr> expected_;
  CallHarms harms_;
};

}  // namespace

Harms measureHarms(const ModelPtr& model, const Trials& trials, const HarmRequest& request, const Progress& progress) {
  constexpr double work = 4e11, perOperator = 1e5;
  double eachRun = static_cast<double>(totalMultiplyAccumulates(*model));
  for (const SubgraphId id : model->subgraphs.ids()) eachRun += perOperator * model->subgraphs[id].order.size();
  const Trials some = trials.few(static_cast<size_t>(
      std::clamp(work / (eachRun * (request.tensors.size() + request.layers.size() + 1)), 2.0, 64.0)));
  const ProgramPtr other = request.otherWeights ? std::make_shared<const Program>(request.otherWeights) : nullptr;
  std::vector<CallHarms> byCall(some.calls.size());
  forEachTrial(
      model, referenceTarget, some,
      [&](Machine& machine, size_t call, int) { byCall[call] = HarmProbe(machine, request, other).measure(progress); },
      progress);

  const auto summed = [&]<typename Key>(std::map<Key, OutputDistance> CallHarms::*part) {
    std::map<Key, OutputDistance> sums;
    for (const CallHarms& each : byCall)
      for (const auto& [key, distance] : each.*part) sums[key].add(distance);
    std::map<Key, double> noises;
    for (const auto& [key, distance] : sums) noises[key] = distance.noise();
    return noises;
  };
  return {summed(&CallHarms::tensors), summed(&CallHarms::layers)};
}

}  // namespace flatlens
