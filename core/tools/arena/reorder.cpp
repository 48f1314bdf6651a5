#include "core/tools/arena/reorder.h"

#include "core/analysis/data_flow.h"
#include "core/model/declared_size.h"
#include "core/rewrite/graph_surgery.h"
#include "core/tools/arena/aliases.h"

namespace flatlens {
namespace {

/// The operators that have run, by their position in the former order.
struct Schedule {
  std::vector<bool> done;
  std::vector<int> order;
  int64_t alive = 0;
  int64_t peak = 0;
  int64_t moved = 0;  ///< how far it departs from the former order
};

class Scheduler {
 public:
  explicit Scheduler(const Model& model)
      : model_(model),
        graph_(model.subgraphs[model.mainSubgraph()]),
        readers_(graph_.tensors.idLimit()),
        earlier_(graph_.order.size()) {
    std::map<TensorId, int> writers;
    Effects effects(model);
    for (int position = 0, lastEffect = -1; position < std::ssize(graph_.order); ++position) {
      const Operator& op = operatorAt(position);
      for (const TensorId input : std::set(op.inputs.begin(), op.inputs.end())) {
        if (input) readers_[input.value].push_back(position);
        if (writers.contains(input)) earlier_[position].push_back(writers[input]);
      }
      for (const TensorId output : op.outputs) writers[output] = position;
      // An operator may read a variable tensor that another writes.
      if (!effects.of(graph_, op) &&
          std::ranges::none_of(op.inputs, [&](TensorId input) { return input && graph_.tensors[input].isVariable; }))
        continue;
      if (lastEffect >= 0) earlier_[position].push_back(lastEffect);
      lastEffect = position;
    }
  }

  Schedule start() const {
    Schedule empty{std::vector<bool>(graph_.order.size())};
    for (const TensorId input : graph_.inputs) empty.alive += bytesOf(input);
    return empty;
  }

  bool isReady(const Schedule& schedule, int position) const {
    return !schedule.done[position] &&
           std::ranges::all_of(earlier_[position], [&](int other) { return schedule.done[other]; });
  }

  Schedule after(Schedule schedule, int position) const {
    const DeclaredOp op(model_, graph_, operatorAt(position));
    schedule.moved += std::abs(position - std::ssize(schedule.order));
    schedule.done[position] = true;
    schedule.order.push_back(position);
    int64_t made = 0, freed = 0;
    bool shares = false;
    for (const TensorId output : op.op.outputs) made += bytesOf(output);
    for (const TensorId input : std::set(op.op.inputs.begin(), op.op.inputs.end())) {
      if (!input || contains(graph_.outputs, input) ||
          !std::ranges::all_of(readers_[input.value], [&](int reader) { return schedule.done[reader]; }))
        continue;
      freed += bytesOf(input);
      const size_t index = std::ranges::find(op.op.inputs, input) - op.op.inputs.begin();
      shares |= bytesOf(input) > 0 && (worksInPlace(op, index) || (index == 0 && offsetOfView(op)));
    }
    schedule.peak = std::max(schedule.peak, schedule.alive + (shares ? 0 : made));
    schedule.alive += made - freed;
    return schedule;
  }

 private:
  const Operator& operatorAt(int position) const { return graph_.operators[graph_.order[position]]; }
  int64_t bytesOf(TensorId id) const {
    return model_.isConstant(graph_.tensors[id]) || graph_.tensors[id].isVariable ? 0
                                                                                  : declaredBytes(graph_.tensors[id]);
  }

  const Model& model_;
  const Subgraph& graph_;
  std::vector<std::vector<int>> readers_;
  std::vector<std::vector<int>> earlier_;
};

}  // namespace

void reorderForMemory(Model& model, const Progress& progress) {
  constexpr size_t beamWidth = 48;
  constexpr int mostChoices = 8;
  const std::vector<OperatorId> former = model.subgraphs[model.mainSubgraph()].order;
  const auto count = static_cast<int>(former.size());
  const Scheduler scheduler(model);
  Schedule unchanged = scheduler.start();
  std::vector beam{unchanged};
  const auto rank = [](const Schedule& schedule) { return std::tuple(schedule.peak, schedule.alive, schedule.moved); };
  for (int step = 0; step < count; ++step) {
    progress.throwIfCancelled();
    unchanged = scheduler.after(std::move(unchanged), step);
    std::unordered_map<std::vector<bool>, Schedule> best;
    for (const Schedule& schedule : beam)
      for (int position = 0, choices = 0; position < count && choices < mostChoices; ++position) {
        if (!scheduler.isReady(schedule, position)) continue;
        ++choices;
        const Schedule next = scheduler.after(schedule, position);
        if (const auto [known, isNew] = best.try_emplace(next.done, next); !isNew && rank(next) < rank(known->second))
          known->second = next;
      }
    beam.clear();
    for (auto& [done, schedule] : best) beam.push_back(std::move(schedule));
    std::ranges::sort(beam, [&](const Schedule& a, const Schedule& b) {
      return rank(a) != rank(b) ? rank(a) < rank(b) : a.order < b.order;
    });
    beam.resize(std::min(beam.size(), beamWidth));
  }
  if (beam.front().peak >= unchanged.peak) return;
  std::ranges::transform(beam.front().order, model.subgraphs.edit(model.mainSubgraph()).order.begin(),
                         [&](int position) { return former[position]; });
}

}  // namespace flatlens
