#include "core/tools/arena/cuts.h"

#include <numeric>

#include "core/model/declared_size.h"
#include "core/ops/cost.h"
#include "core/targets/micro/kernel_memory.h"
#include "core/tools/arena/aliases.h"
#include "core/tools/arena/channel_parts.h"

namespace flatlens {

CutSearch::CutSearch(const Model& model, const Target& target, const Progress& progress)
    : model_(model),
      graph_(model.subgraphs[model.mainSubgraph()]),
      lives_(graph_.tensors.idLimit()),
      cutsFrom_(graph_.order.size()) {
  constexpr size_t longestRun = 36;
  measure(target);
  for (size_t first = 0; first < graph_.order.size(); ++first) {
    progress.throwIfCancelled();
    size_t lastRead = first;
    for (size_t last = first; last < std::min(first + longestRun, graph_.order.size()) && rules_[last]; ++last) {
      // Nothing is gained by cutting where little is alive.
      const bool matters = 12 * *std::max_element(&alive_[first], &alive_[last] + 1) > peakBytes();
      if (last > first && lastRead <= last && matters) addCutsOf(first, last);
      lastRead = std::max(lastRead, lives_[at(last).op.outputs[0].value].last);
    }
  }
}

void CutSearch::measure(const Target& target) {
  const size_t count = graph_.order.size();
  for (const TensorId input : graph_.inputs) lives_[input.value] = {declaredBytes(graph_.tensors[input]), 0, 0, true};
  for (size_t position = 0; position < count; ++position) {
    for (const TensorId output : at(position).op.outputs)
      lives_[output.value] = {declaredBytes(graph_.tensors[output]), position, position};
    for (const TensorId input : at(position).op.inputs)
      if (input) lives_[input.value].last = position;
  }
  for (const TensorId output : graph_.outputs) lives_[output.value].last = count;

  const int64_t word = target.processor == Processor::X64 ? 8 : 4;
  sliceRecords_ = (8 + 2 * 3) * word;
  for (size_t position = 0; position < count; ++position) {
    const DeclaredOp op = at(position);
    rules_.push_back(rowRuleOf(op));
    macs_.push_back(declaredMultiplyAccumulates(model_, {model_.mainSubgraph(), graph_.order[position]}));
    const KernelMemory memory = kernelMemory(op, target).value_or(KernelMemory());
    int64_t& records = records_.emplace_back(
        std::accumulate(memory.state.begin(), memory.state.end(), (8 + 3) * word + memory.options.bytes));
    for (const KernelMemory::Request& request : memory.requests) records += request.keptBytes;
    int64_t& alive = alive_.emplace_back(0);
    for (const Life& life : lives_) alive += life.first <= position && position <= life.last ? life.bytes : 0;
    for (size_t i = 0; i < op.op.inputs.size(); ++i)
      if (op.hasInput(i) && !op.isConstant(i) &&
          ((i == 0 && offsetOfView(op)) || (worksInPlace(op, i) && lives_[op.op.inputs[i].value].last == position))) {
        alive -= declaredBytes(op.output());
        break;
      }
  }
}

/// What comes from before the run, and so stays alive while it is repeated.
int64_t CutSearch::bytesAround(size_t first) const {
  int64_t bytes = 0;
  for (const Life& life : lives_) bytes += (life.isInput || life.first < first) && life.last >= first ? life.bytes : 0;
  return bytes;
}

void CutSearch::addCutsOf(size_t first, size_t last) {
  const int64_t around = bytesAround(first), uncut = *std::max_element(&alive_[first], &alive_[last] + 1);
  if (around + declaredBytes(at(last).output()) >= uncut) return;
  const auto offer = [&](const std::optional<Cut>& cut) {
    if (cut && cut->peakBytes < uncut) cutsFrom_[first].push_back(*cut);
  };
  for (const int pieces : {2, 3, 4, 5, 7, 10, 14, 19, 28}) {
    for (const bool slicesEagerly : {false, true})
      if (pieces <= rules_[last]->window.output) offer(inBalancedStrips({first, last, pieces, slicesEagerly}, around));
    if (pieces <= 5 && 4 * pieces <= at(last).output().shape[3] && isExpandedBlock(model_, first, last))
      offer(inChannelParts({first, last, pieces}, around));
  }
}

std::optional<Cut> CutSearch::inStrips(const StripRun& run, int64_t around) const {
  const std::vector<Strip> strips = planStrips(graph_, rules_, run);
  if (strips.empty()) return std::nullopt;
  Cut cut{run, false, 0, 2 * sliceRecords_};
  const auto bytesOf = [&](size_t position, Rows rows) {
    return lives_[at(position).op.outputs[0].value].bytes / rules_[position]->window.output * rows.count();
  };
  for (const Strip& strip : strips) {
    int64_t alive = around + bytesOf(run.last, {0, strip.result.first});
    for (size_t position = run.first; position <= run.last; ++position) {
      const DeclaredOp op = at(position);
      const StripStep& step = strip.steps[position - run.first];
      int64_t freed = 0;
      bool shares = false;
      for (const size_t i : rules_[position]->inputs) {
        const Life& life = lives_[op.op.inputs[i].value];
        const bool isInside = !life.isInput && life.first >= run.first;
        const Rows has = isInside ? strip.steps[life.first - run.first].output : Rows();
        cut.recordBytes += has == step.input ? 0 : sliceRecords_;
        if (!isInside || life.last != position) continue;
        freed += bytesOf(life.first, has);
        shares |= worksInPlace(op, i);
      }
      cut.peakBytes = std::max(cut.peakBytes, alive + (shares ? 0 : bytesOf(position, step.output)));
      alive += bytesOf(position, step.output) - freed;
      cut.recordBytes += records_[position];
      cut.extraMacs += macs_[position] / rules_[position]->window.output * step.output.count();
    }
    if (strip.steps.back().output == strip.result) continue;
    cut.peakBytes = std::max(cut.peakBytes, alive + bytesOf(run.last, strip.result));
    cut.recordBytes += sliceRecords_;
  }
  for (size_t position = run.first; position <= run.last; ++position) {
    cut.recordBytes -= records_[position];
    cut.extraMacs -= macs_[position];
  }
  return cut;
}

/// Later strips have less room, and those at the ends have fewer extra rows, so a few even ones are not the best.
std::optional<Cut> CutSearch::inBalancedStrips(const StripRun& run, int64_t around) const {
  std::optional<Cut> best = inStrips(run, around);
  for (bool improves = best && run.strips <= std::ssize(run.shifts) + 1; std::exchange(improves, false);)
    for (int edge = 0; edge < run.strips - 1; ++edge)
      for (const int direction : {-1, 1}) {
        StripRun moved = best->run;
        moved.shifts[edge] = static_cast<int8_t>(moved.shifts[edge] + direction);
        if (const std::optional<Cut> cut = inStrips(moved, around); cut && cut->peakBytes < best->peakBytes)
          std::tie(best, improves) = std::pair(cut, true);
      }
  return best;
}

Cut CutSearch::inChannelParts(const StripRun& run, int64_t around) const {
  const auto bytesOf = [&](size_t position) { return lives_[at(position).op.outputs[0].value].bytes; };
  const int64_t result = bytesOf(run.last);
  // Channels are not joined in place.
  Cut cut{run, true, 2 * result + around,
          2 * sliceRecords_ * run.strips * static_cast<int64_t>(run.last - run.first + 1)};
  if (const Life& input = lives_[at(run.first).op.inputs[0].value]; input.last == run.first)
    cut.peakBytes -= input.bytes;
  for (size_t position = run.first; position <= run.last; ++position)
    cut.peakBytes = std::max(cut.peakBytes, around + (result * (run.strips - 1) + bytesOf(position) +
                                                      (position > run.first ? bytesOf(position - 1) : 0)) /
                                                         run.strips);
  return cut;
}

std::optional<std::vector<const Cut*>> CutSearch::cheapest(int64_t mostBytes, double bytesPerMac) const {
  const size_t count = alive_.size();
  std::vector<double> costs(count + 1, INFINITY);
  std::vector<const Cut*> choices(count);
  costs[count] = 0;
  for (size_t position = count; position-- > 0;) {
    if (alive_[position] <= mostBytes) costs[position] = costs[position + 1];
    for (const Cut& cut : cutsFrom_[position])
      if (const double cost =
              costs[cut.run.last + 1] + cut.recordBytes + bytesPerMac * std::max<int64_t>(cut.extraMacs, 0);
          cut.peakBytes <= mostBytes && cost < costs[position])
        std::tie(costs[position], choices[position]) = std::pair(cost, &cut);
  }
  if (std::isinf(costs[0])) return std::nullopt;
  std::vector<const Cut*> cuts;
  for (size_t position = 0; position < count; ++position)
    if (choices[position]) position = cuts.emplace_back(choices[position])->run.last;
  return cuts;
}

Model CutSearch::applied(std::span<const Cut* const> cuts) const {
  Model model = model_;
  GraphWriter writer(model, model.mainSubgraph());
  // The pieces have their sizes built in, so no runtime may resize the model any more.
  for (const TensorId tensor : graph_.tensors.ids()) writer.graph.tensors.edit(tensor).shapeSignature.clear();
  size_t position = 0;
  for (const Cut* cut : cuts) {
    while (position < cut->run.first) writer.keep(graph_.order[position++]);
    if (cut->byChannels)
      writeChannelParts(writer, cut->run.first, cut->run.last, cut->run.strips);
    else
      writeStrips(writer, rules_, cut->run);
    position = cut->run.last + 1;
  }
  while (position < graph_.order.size()) writer.keep(graph_.order[position++]);

  writer.finish();
  return model;
}

}  // namespace flatlens
