#include "core/tools/diff/numeric_comparison.h"

#include <map>
#include <set>

#include "core/model/connections.h"
#include "core/samples/labels.h"
#include "core/tools/diff/probes.h"

namespace flatlens {
namespace {

/// Less than float32 keeps through a long sum in another order, and than 8 bits keep through a sound layer.
constexpr double sqnrOfFloatRounding = 100;
constexpr double sqnrOfQuantization = 20;

class NumberComparer {
 public:
  NumberComparer(const Comparison& comparison, const PairedInputs& inputs, const NumericOptions& options)
      : comparison_(comparison), inputs_(inputs), options_(options), factors_(comparison) {
    RunOptions keepingAll = options.run;
    keepingAll.keepAllValues = true;
    for (const Side side : bothSides) {
      if (side == SideB && options.targetOfB) keepingAll.target = options.targetOfB;
      result_.targets[side] = keepingAll.target;
      machines_[side] = std::make_unique<Machine>(comparison.sides[side].model, keepingAll);
      scratch_[side] = std::make_unique<Machine>(machines_[side]->program(), options.run);
      for (const Problem& mistake : machines_[side]->program()->mistakes())
        result_.notes.push_back("warning: " + mistake.message);
    }
  }

  NumericComparison run(const Progress& progress) {
    for (int64_t sample = 0; sample < inputs_.size(); ++sample) {
      progress.report(static_cast<double>(sample) / inputs_.size());
      std::vector<std::string> notes;
      invoke(inputs_.load(sample, sample == 0 ? result_.notes : notes), progress);
      for (const SubgraphMatch& match : comparison_.matching.subgraphs())
        if (hasRun(SideA, match) && hasRun(SideB, match)) measure(match, progress);
      ++result_.samples;
    }
    collectTensors();
    rank();
    judge();
    return std::move(result_);
  }

 private:
  void invoke(const Both<std::vector<ArrayPtr>>& values, const Progress& progress) {
    for (const Side side : bothSides)
      within(comparison_.sides[side].name, [&] {
        machines_[side]->restore({});
        machines_[side]->start(inputs_.entryPoints()[side].subgraph, values[side]);
        machines_[side]->run(progress.stop);
        progress.throwIfCancelled();
      });
  }

  bool hasRun(Side side, const SubgraphMatch& match) const {
    return machines_[side]->state().lastCalls.contains(match.ids[side]);
  }

  void measure(const SubgraphMatch& match, const Progress& progress) {
    const auto [entry, isNew] = probes_.try_emplace(match.ids[SideB]);
    if (isNew)
      entry->second = findProbes(comparison_, match, match.ids[SideB] == inputs_.entryPoints()[SideB].subgraph);
    for (TensorError& probe : entry->second) {
      progress.throwIfCancelled();
      const Both<ArrayPtr> values{
          factors_.forOtherSide(SideA, probe.tensors, machines_[SideA]->value(probe.tensors[SideA])),
          machines_[SideB]->value(probe.tensors[SideB])};
      addValues(probe.accumulated, comparison_, probe.tensors, values);
      if (options_.keepValues && !probe.values[SideA]) probe.values = values;
      if (!probe.isOutput || !values[SideA] || !values[SideB]) continue;
      if (laidOutLike(comparison_, values[SideA], *values[SideB]))
        countAgreement(probe.tensors, values);
      else
        misshapenOutputs_.insert(probe.tensors);
    }
    addLocalErrors(comparison_, factors_, match, {machines_[SideA].get(), machines_[SideB].get()},
                   {scratch_[SideA].get(), scratch_[SideB].get()}, entry->second, progress);
  }

  void countAgreement(Both<TensorRef> outputs, const Both<ArrayPtr>& values) {
    Both<int64_t> best{};
    for (const Side side : bothSides) {
      const RealValues scores(comparison_.model(side), outputs[side], *values[side]);
      if (!looksLikeScores(scores)) return;
      best[side] = topClasses(scores, {}, 1).front().index;
    }
    const auto [place, isNew] = agreementPlaces_.emplace(outputs, result_.agreements.size());
    if (isNew) result_.agreements.push_back({outputs});
    result_.agreements[place->second].agreeing += best[SideA] == best[SideB];
  }

  /// A called subgraph's tensors come just before the results of its call.
  void collectTensors(SubgraphId id) {
    auto node = probes_.extract(id);
    if (!node) return;
    for (TensorError& probe : node.mapped()) {
      if (probe.producer)
        for (const SubgraphCall& call : calledSubgraphs(comparison_.model(SideB)[probe.op()]))
          collectTensors(call.subgraph);
      if (probe.accumulated.count == 0) continue;
      result_.rescaledTensors += factors_.has(probe.tensors);
      result_.tensors.push_back(std::move(probe));
    }
  }

  void collectTensors() {
    collectTensors(inputs_.entryPoints()[SideB].subgraph);
    while (!probes_.empty()) collectTensors(probes_.begin()->first);
  }

  void rank() {
    const std::vector<TensorError>& tensors = result_.tensors;
    std::vector<std::pair<double, size_t>> ranked;
    for (size_t i = 0; i < tensors.size(); ++i)
      if (tensors[i].local.differing > 0) ranked.emplace_back(tensors[i].local.sqnr(), i);
    std::ranges::sort(ranked);
    std::set<OperatorRef> seen;
    for (const auto& [sqnr, index] : ranked)
      if (seen.insert(tensors[index].op()).second) result_.ranking.push_back(index);
  }

  std::optional<size_t> findFirstDivergence() const {
    // What follows a tensor that is rounded otherwise carries its rounding.
    bool allAlike = true;
    for (size_t i = 0; i < result_.tensors.size(); ++i) {
      const TensorError& tensor = result_.tensors[i];
      allAlike &=
          storeAlike(comparison_.model(SideA)[tensor.tensors[SideA]], comparison_.model(SideB)[tensor.tensors[SideB]]);
      if (options_.limits.isSet() ? !options_.limits.allow(tensor.accumulated)
                                  : tensor.accumulated.sqnr() < (allAlike ? sqnrOfFloatRounding : sqnrOfQuantization))
        return i;
    }
    return std::nullopt;
  }

  void judge() {
    const std::vector<TensorError>& tensors = result_.tensors;
    result_.firstDivergence = findFirstDivergence();

    const Both<EntryPoint>& entries = inputs_.entryPoints();
    const SubgraphMatch& match = *comparison_.matching.find(SideA, entries[SideA].subgraph);
    result_.uncomparedOutputs = std::ssize(misshapenOutputs_);
    for (size_t i = 0; i < entries[SideA].outputs.size(); ++i)
      result_.uncomparedOutputs += !match.outputs.partner(SideA, PortId(i));
    if (options_.limits.isSet())
      result_.withinLimits =
          result_.uncomparedOutputs == 0 && std::ranges::all_of(tensors, [&](const TensorError& tensor) {
            return !tensor.isOutput || options_.limits.allow(tensor.accumulated);
          });
  }

  const Comparison& comparison_;
  const PairedInputs& inputs_;
  const NumericOptions& options_;
  const ChannelFactors factors_;
  Both<std::unique_ptr<Machine>> machines_;
  Both<std::unique_ptr<Machine>> scratch_;
  std::map<SubgraphId, std::vector<TensorError>> probes_;  ///< by subgraph of B
  std::map<Both<TensorRef>, size_t> agreementPlaces_;
  std::set<Both<TensorRef>> misshapenOutputs_;
  NumericComparison result_;
};

}  // namespace

bool ErrorLimits::allow(const ErrorStats& stats) const {
  return (!leastSqnr || stats.sqnr() >= *leastSqnr) && (!largestError || stats.largest <= *largestError);
}

NumericComparison compareNumbers(const Comparison& comparison, const PairedInputs& inputs,
                                 const NumericOptions& options, const Progress& progress) {
  NumericComparison numbers = NumberComparer(comparison, inputs, options).run(progress);
  numbers.blame = findBlame(comparison, inputs, progress);
  return numbers;
}

}  // namespace flatlens
