#include "core/tools/fit/arena_plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/model/declared_size.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "core/targets/micro/allocator.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/targets/micro/kernels.h"
#include "core/targets/micro/offline_plan.h"
#include "core/tools/fit/gap_finder.h"
#include "core/tools/fit/lifetimes.h"

namespace flatlens {
namespace {

int64_t roundedTo16(int64_t bytes) { return (bytes + 15) / 16 * 16; }

int64_t alignedBytes(const Model& model, TensorRef ref) {
  const Tensor& tensor = model[ref];
  const int64_t bytes = declaredBytes(tensor);
  if (bytes > limits::plannedTensorBytes || std::ranges::any_of(tensor.shape, [](int32_t size) { return size < 0; }))
    fail("{} has the shape {}, for which no arena has room", describe(model, ref), shapeText(tensor.shape));
  return roundedTo16(bytes);
}

class ArenaPlanner {
 public:
  ArenaPlanner(const Model& model, const Target& target, const Progress& progress)
      : model_(model), progress_(progress), lifetimes_(findLifetimes(model, progress)), plan_{.target = &target} {}

  ArenaPlan follow(const StatedPlan& stated) && {
    for (const auto& [ref, offset] : stated.offsets) {
      const Lifetime life = model_[ref].isVariable ? Lifetime{0, static_cast<int>(lifetimes_.steps.size()) - 1}
                                                   : lifetimes_.tensors[ref.subgraph.value][ref.id.value];
      const int64_t bytes = alignedBytes(model_, ref);
      if (bytes > 0) plan_.blocks.push_back({ref, offset, bytes, life.first, life.last, true});
    }
    plan_.requiredBytes = plan_.bytes = stated.bytes;
    plan_.offline = true;
    plan_.missing.emplace_back("what the runtime and its delegates allocate for themselves");
    numberSteps();
    findPeak();
    return std::move(plan_);
  }

  ArenaPlan plan() && {
    if (const auto offsets = offlineOffsets(model_))
      offsets_ = *offsets;
    else
      plan_.notes.emplace_back("The file's offline plan does not fit its tensors, and is ignored.");
    for (const SubgraphId id : model_.subgraphs.ids()) collectBlocks(id);
    MicroAllocator allocator(model_, *plan_.target);
    collectScratch(allocator);
    allocator.finish(std::ssize(plan_.blocks), variables_);
    std::erase_if(plan_.blocks, [](const ArenaBlock& block) { return block.bytes == 0; });
    numberSteps();
    placeBlocks();
    findPeak();
    addTail(allocator);
    writeNotes();
    return std::move(plan_);
  }

 private:
  void collectBlocks(SubgraphId id) {
    const Subgraph& subgraph = model_.subgraphs[id];
    // The kernel keeps a variable's handle itself.
    std::set<TensorId> handles;
    for (const OperatorId op : subgraph.order)
      if (const OpSpec& spec = opSpec(subgraph.operators[op]);
          spec.has(Trait::OnVariable) && spec.has(Trait::NamesState))
        handles.insert(subgraph.operators[op].outputs.begin(), subgraph.operators[op].outputs.end());
    for (const TensorId tensorId : subgraph.tensors.ids()) {
      const Tensor& tensor = subgraph.tensors[tensorId];
      const int32_t offset = offsets_.empty() ? offsetPlannedAtRunTime : offsets_[tensorsSeen_++];
      const bool offline = offset != offsetPlannedAtRunTime;
      if (!tensor.isVariable && (model_.isConstant(tensor) || externalBufferOf(tensor) || handles.contains(tensorId)))
        continue;
      const int64_t bytes = alignedBytes(model_, {id, tensorId});
      const Lifetime life = lifetimes_.tensors[id.value][tensorId.value];
      unsized_ += elementSize(memoryType(tensor.type)) == 0 && tensor.type != ElementType::Resource;
      dynamic_ += std::ranges::count(tensor.shapeSignature, -1) > 0;
      if (tensor.isVariable && !offline)
        variables_.push_back(declaredBytes(tensor));
      else if (bytes > 0)
        plan_.blocks.push_back({{id, tensorId}, offline ? offset : 0, bytes, life.first, life.last, offline});
    }
  }

  void collectScratch(const MicroAllocator& allocator) {
    for (const auto& [op, bytes] : allocator.scratch) {
      require(bytes >= 0 && bytes <= limits::plannedTensorBytes, "{} needs more scratch memory than any arena has",
              describe(model_, op));
      const Lifetime life = lifetimes_.operators[op.subgraph.value][op.id.value];
      plan_.blocks.push_back({{op.subgraph, {}}, 0, roundedTo16(bytes), life.first, life.last, false, op.id});
    }
  }

  void addTail(const MicroAllocator& allocator) {
    plan_.variableBytes = allocator.variableBytes;
    plan_.recordBytes = allocator.recordBytes;
    plan_.kernelBytes = allocator.kernelBytes;
    plan_.setupPeakBytes = allocator.setupPeakBytes;
    plan_.requiredBytes = roundedTo16(std::max(plan_.runningBytes(), plan_.setupPeakBytes));
    for (const std::string& type : allocator.unknownKernels)
      plan_.missing.push_back("what the kernel of " + printable(type) + " takes");
    if (!compressedTensors(model_).empty())
      plan_.missing.emplace_back("the room to unpack weights in COMPRESSION_METADATA");
    if (unsized_ > 0) plan_.missing.push_back(counted(unsized_, "tensor") + " of no fixed size");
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

    if (dynamic_ > 0)
      notes.push_back(fmt::format("Dynamic axes count at the size in the file, in {}.", counted(dynamic_, "tensor")));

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
  std::vector<int64_t> variables_;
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

std::string describe(const Model& model, const ArenaBlock& block) {
  return block.scratchOf ? "scratch of " + describe(model, OperatorRef{block.tensor.subgraph, block.scratchOf})
                         : describe(model, block.tensor);
}

std::string arenaCaveat(const ArenaPlan& plan) {
  if (!plan.isExact())
    return fmt::format("The real arena is larger: this leaves out {}.", fmt::join(plan.missing, ", and "));
  return fmt::format("The arena is that of {}, and must start on a boundary of 16 bytes.", plan.target->title);
}

ArenaPlan planArena(const Model& model, const Target& target, const Progress& progress) {
  require(model.dialect().declaresShapes, "a {} does not state its tensors' sizes; convert it to .tflite first",
          model.format->title);
  static constexpr Target ownRuntime{"its own plan", "the file's own plan"};
  if (model.format->statedPlan)
    return ArenaPlanner(model, ownRuntime, progress).follow(model.format->statedPlan(model));
  return ArenaPlanner(model, target.runtime == Runtime::Micro ? target : microTarget, progress).plan();
}

}  // namespace flatlens
