#include "core/tools/fit/arena_plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/model/declared_size.h"
#include "core/model/references.h"
#include "core/ops/state_names.h"
#include "core/targets/micro/kernels.h"
#include "core/targets/micro/offline_plan.h"
#include "core/tools/fit/gap_finder.h"
#include "core/tools/fit/lifetimes.h"

namespace flatlens {
namespace {

int64_t alignedBytes(const Model& model, TensorRef ref) {
  constexpr int64_t alignment = 16;
  const Tensor& tensor = model[ref];
  const int64_t bytes = declaredBytes(tensor);
  if (bytes > limits::plannedTensorBytes || std::ranges::any_of(tensor.shape, [](int32_t size) { return size < 0; }))
    fail("{} has the shape {}, for which no arena has room", describe(model, ref), shapeText(tensor.shape));
  return (bytes + alignment - 1) / alignment * alignment;
}

class ArenaPlanner {
 public:
  ArenaPlanner(const Model& model, const Progress& progress)
      : model_(model), progress_(progress), lifetimes_(findLifetimes(model, progress)) {}

  ArenaPlan plan() && {
    if (const auto offsets = offlineOffsets(model_))
      offsets_ = *offsets;
    else
      plan_.notes.emplace_back("The file's offline plan does not fit its tensors, and is ignored.");
    for (const SubgraphId id : model_.subgraphs.ids()) collectBlocks(id, readOperators(id));
    numberSteps();
    placeBlocks();
    findPeak();
    writeNotes();
    return std::move(plan_);
  }

 private:
  /// Counts resource variables, and gives their handles, which the kernel keeps itself.
  std::map<TensorId, const Operator*> readOperators(SubgraphId id) {
    const Subgraph& subgraph = model_.subgraphs[id];
    std::map<TensorId, const Operator*> handles;
    for (const OperatorId opId : subgraph.order) {
      const Operator& op = subgraph.operators[opId];
      const OpSpec& spec = opSpec(op);
      if (asksForScratch({model_, subgraph, op})) withScratch_.insert(op.type());
      if (!spec.has(Trait::OnVariable)) continue;
      if (spec.has(Trait::NamesState) && !op.outputs.empty() && op.options.is(spec.options))
        handles[op.outputs.front()] = &op;
      if (!spec.has(Trait::WritesState) || op.inputs.size() != 2 || !subgraph.tensors.find(op.inputs[1])) continue;
      const auto handle = handles.find(op.inputs[0]);
      if (handle == handles.end()) continue;
      if (variables_.insert(stateName(*handle->second)).second)
        plan_.variableBytes += alignedBytes(model_, {id, op.inputs[1]});
    }
    return handles;
  }

  void collectBlocks(SubgraphId id, const std::map<TensorId, const Operator*>& handles) {
    const Subgraph& subgraph = model_.subgraphs[id];
    for (const TensorId tensorId : subgraph.tensors.ids()) {
      const Tensor& tensor = subgraph.tensors[tensorId];
      const int32_t offset = offsets_.empty() ? offsetPlannedAtRunTime : offsets_[tensorsSeen_++];
      const bool offline = offset != offsetPlannedAtRunTime;
      if (!tensor.isVariable && (model_.isConstant(tensor) || externalBufferOf(tensor) || handles.contains(tensorId)))
        continue;
      const int64_t bytes = alignedBytes(model_, {id, tensorId});
      const Lifetime life = lifetimes_.tensors[id.value][tensorId.value];
      unsized_ += elementSize(memoryType(tensor.type)) == 0;
      dynamic_ += std::ranges::count(tensor.shapeSignature, -1) > 0;
      if (tensor.isVariable && !offline)
        plan_.variableBytes += bytes;
      else if (bytes > 0)
        plan_.blocks.push_back({{id, tensorId}, offline ? offset : 0, bytes, life.first, life.last, offline});
    }
  }

  void numberSteps() {
    plan_.steps = std::move(lifetimes_.steps);
    if (std::ranges::none_of(plan_.blocks, [](const ArenaBlock& block) { return block.firstStep < 0; })) return;
    plan_.steps.insert(plan_.steps.begin(), {.subgraph = model_.mainSubgraph(), .beforeStart = true});
    for (ArenaBlock& block : plan_.blocks) {
      ++block.firstStep;
      ++block.lastStep;
    }
  }

  void placeBlocks() {
    GapFinder memory(static_cast<int>(plan_.steps.size()));
    const auto take = [&](const ArenaBlock& block) {
      memory.take(block.firstStep, block.lastStep, block.offset, block.bytes);
      plan_.bytes = std::max(plan_.bytes, block.offset + block.bytes);
    };
    std::vector<std::pair<int64_t, size_t>> online;
    for (size_t i = 0; i < plan_.blocks.size(); ++i) {
      plan_.offline |= plan_.blocks[i].offline;
      if (plan_.blocks[i].offline)
        take(plan_.blocks[i]);
      else
        online.emplace_back(plan_.blocks[i].bytes, i);
    }
    // The largest first, and among equals the last tensor first. The result depends on both.
    std::ranges::sort(online, std::greater());
    for (const auto& [bytes, index] : online) {
      progress_.throwIfCancelled();
      require(memory.effort() < limits::planningEffort, "too many tensors are alive at once to plan them in good time");
      ArenaBlock& block = plan_.blocks[index];
      block.offset = memory.lowestGap(block.firstStep, block.lastStep, bytes);
      take(block);
    }
  }

  void findPeak() {
    std::vector<int64_t> changes(plan_.steps.size() + 1);
    for (const ArenaBlock& block : plan_.blocks) {
      changes[block.firstStep] += block.bytes;
      changes[block.lastStep + 1] -= block.bytes;
    }
    int64_t live = 0;
    for (int step = 0; step < std::ssize(plan_.steps); ++step) {
      live += changes[step];
      // An offline plan may put tensors on top of each other.
      plan_.steps[step].liveBytes = std::min(live, plan_.bytes);
    }
    const auto peak = std::ranges::max_element(
        plan_.steps, {}, [](const ArenaStep& step) { return std::pair(step.liveBytes, static_cast<bool>(step.op)); });
    plan_.peakLiveBytes = peak->liveBytes;
    plan_.peakStep = static_cast<int>(peak - plan_.steps.begin());
  }

  void writeNotes() {
    std::vector<std::string>& notes = plan_.notes;
    if (!withScratch_.empty())
      notes.push_back(
          fmt::format("Even the reference kernels add scratch buffers for {}.", fmt::join(withScratch_, ", ")));
    if (dynamic_ > 0)
      notes.push_back(fmt::format("Dynamic axes count at the size in the file, in {}.", counted(dynamic_, "tensor")));
    if (unsized_ > 0) notes.push_back(fmt::format("Left out: {} of no fixed size.", counted(unsized_, "tensor")));
    const auto isIdle = [](const ArenaBlock& block) { return block.lastStep == 0; };
    if (const auto idle = std::ranges::count_if(plan_.blocks, isIdle); idle > 0 && plan_.steps.front().beforeStart)
      notes.push_back(
          fmt::format("Room is made before the start for {} that no planned step uses.", counted(idle, "tensor")));
  }

  const Model& model_;
  const Progress& progress_;
  Lifetimes lifetimes_;
  std::vector<int32_t> offsets_;
  size_t tensorsSeen_ = 0;
  std::set<std::string> variables_;
  std::set<std::string_view> withScratch_;
  uint64_t dynamic_ = 0;
  uint64_t unsized_ = 0;
  ArenaPlan plan_;
};

}  // namespace

std::string describe(const Model& model, const ArenaStep& step) {
  if (step.beforeStart) return "the start (tensors that nothing writes)";
  if (step.op) return describe(model, OperatorRef{step.subgraph, step.op});
  return "the entry of " + describe(model, step.subgraph);
}

ArenaPlan planArena(const Model& model, const Progress& progress) {
  require(model.dialect().declaresShapes, "a {} does not state its tensors' sizes; convert it to .tflite first",
          model.format->title);
  return ArenaPlanner(model, progress).plan();
}

}  // namespace flatlens
