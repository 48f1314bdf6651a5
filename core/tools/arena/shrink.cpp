#include "core/tools/arena/shrink.h"

#include "core/base/text.h"
#include "core/rewrite/copies.h"
#include "core/rewrite/trials.h"
#include "core/targets/micro/offline_plan.h"
#include "core/tools/arena/cuts.h"
#include "core/tools/arena/offline_packing.h"
#include "core/tools/arena/reorder.h"

namespace flatlens {
namespace {

/// Past this many operators, only the plan is improved.
constexpr size_t mostSearchedOperators = 2000;
constexpr size_t mostPackedBlocks = 6000;

class OptionFinder {
 public:
  OptionFinder(const Model& model, const ShrinkOptions& options, const Progress& progress)
      : options_(options), progress_(progress), original_(model) {}

  std::vector<ArenaOption> find() {
    const ArenaPlan plan = planArena(original_, *options_.target, progress_);
    require(plan.isExact(), "its arena cannot be known: flatlens lacks {}", fmt::join(plan.missing, ", and "));
    found_.push_back({std::make_shared<const Model>(original_), plan.requiredBytes, 0,
                      totalMultiplyAccumulates(original_), "as it is"});
    Model base = original_;
    std::erase_if(base.metadata, [](const Metadata& entry) { return entry.name == offlinePlanName; });
    offer(base, {});
    if (base.subgraphs[base.mainSubgraph()].order.size() <= mostSearchedOperators) search(std::move(base));
    return unbeaten();
  }

 private:
  void search(Model base) {
    std::vector<std::string> means;
    if (const int copies = removeTransposes(base) + foldPads(base); copies > 0)
      offer(base, means = {counted(copies, "copying operator") + " removed"});
    const std::vector<OperatorId> order = base.subgraphs[base.mainSubgraph()].order;
    const Model ordered = base;
    reorderForMemory(base, progress_);
    const bool isReordered = order != base.subgraphs[base.mainSubgraph()].order;
    searchCuts(ordered, means);
    if (!isReordered) return;
    means.emplace_back("another order");
    offer(base, means);
    searchCuts(base, means);
  }

  void searchCuts(const Model& base, const std::vector<std::string>& means) {
    const CutSearch search(base, *options_.target, progress_);
    const Subgraph& graph = base.subgraphs[base.mainSubgraph()];
    const double allowed = options_.mostExtraMacs * found_[0].macs, peak = static_cast<double>(search.peakBytes());
    std::set<std::vector<const Cut*>> tried{{}};
    for (int step = 0; step < 80; ++step) {
      progress_.report(step / 80.0);
      // From the fewest records to the fewest MACs: the price is that of all the model's MACs, in peaks.
      for (const double price : {0.0, 0.05, 0.4, 100.0}) {
        const auto cuts = search.cheapest(static_cast<int64_t>(peak * std::pow(0.96, step)),
                                          price * peak / std::max<int64_t>(found_[0].macs, 1));
        if (!cuts) return;
        std::vector<std::string> all = means;
        int64_t extraMacs = 0;
        for (const Cut* cut : *cuts) {
          extraMacs += cut->extraMacs;
          all.push_back(fmt::format("op:{} to op:{} in {} {}", graph.order[cut->run.first].value,
                                    graph.order[cut->run.last].value, cut->run.strips,
                                    cut->byChannels ? "groups of channels" : "strips"));
        }
        if (extraMacs <= allowed && tried.insert(*cuts).second) offer(search.applied(*cuts), all);
      }
    }
  }

  /// With an offline plan where that is smaller.
  void offer(const Model& model, std::vector<std::string> means) {
    if (countErrors(options_.target->findProblems(model)) > countErrors(options_.target->findProblems(original_)))
      return;
    const ArenaPlan plan = planArena(model, *options_.target, progress_);
    ArenaOption option{std::make_shared<const Model>(model), plan.requiredBytes, 0, totalMultiplyAccumulates(model)};
    if (plan.blocks.size() <= mostPackedBlocks) {
      const auto planned = std::make_shared<Model>(model);
      addOfflinePlan(*planned, plan, plan.blocks.size() < 1000 ? 96 : 12, progress_);
      if (const int64_t bytes = planArena(*planned, *options_.target, progress_).requiredBytes;
          bytes < option.arenaBytes) {
        option.model = planned;
        option.arenaBytes = bytes;
        means.emplace_back("an offline plan");
      }
    }
    option.means = means.empty() ? "planning at run time" : fmt::to_string(fmt::join(means, "; "));
    found_.push_back(std::move(option));
  }

  std::vector<ArenaOption> unbeaten() {
    const auto cost = [&](const ArenaOption& option) {
      return std::pair(std::max(option.macs, found_[0].macs), -option.arenaBytes);
    };
    std::ranges::stable_sort(found_.begin() + 1, found_.end(), {}, cost);
    std::vector kept{found_[0]};
    for (ArenaOption& option : found_)
      if (option.arenaBytes < kept.back().arenaBytes) kept.push_back(std::move(option));
    for (ArenaOption& option : kept) option.fileBytes = savedBytes(*option.model);
    return kept;
  }

  const ShrinkOptions& options_;
  const Progress& progress_;
  const Model& original_;
  std::vector<ArenaOption> found_;
};

}  // namespace

std::vector<ArenaOption> findArenaOptions(const Model& model, const ShrinkOptions& options, const Progress& progress) {
  require(options.target->runtime == Runtime::Micro, "only TFLite Micro has an arena; choose one of its targets");
  require(options.mostExtraMacs >= 0, "the extra MACs cannot be negative");
  within("the target does not run the model, which `adapt` may cure",
         [&] { return Program(std::make_shared<const Model>(model), *options.target).model(); });
  return OptionFinder(model, options, progress).find();
}

const ArenaOption& chooseArenaOption(std::span<const ArenaOption> found, const ShrinkOptions& options) {
  if (!options.mostArenaBytes) return found.back();
  for (const ArenaOption& option : found)
    if (option.arenaBytes <= *options.mostArenaBytes) return option;
  const Model& least = *found.back().model;
  const ArenaPlan plan = planArena(least, *options.target);
  const ArenaBlock largest =
      plan.blocks.empty() ? ArenaBlock() : std::ranges::max(plan.blocks, {}, [&](const ArenaBlock& block) {
        return block.firstStep <= plan.peakStep && plan.peakStep <= block.lastStep ? block.bytes : 0;
      });
  fail("{} bytes are out of reach: the least is {}, of which {} are records and state{}",
       groupedDigits(*options.mostArenaBytes), groupedDigits(plan.requiredBytes),
       groupedDigits(plan.requiredBytes - plan.bytes),
       plan.blocks.empty() ? ""
                           : fmt::format(". In the way is {}, with {} bytes at {}", describe(least, largest),
                                         groupedDigits(largest.bytes), describe(least, plan.steps[plan.peakStep])));
}

void requireSameOutputs(const Model& original, const Model& changed, const Target& target, const Progress& progress) {
  Trials trials = randomTrials(original, keepsState(original) ? 12 : 3);
  std::erase_if(trials.calls, [&](const Trials::Call& call) { return call.entry != original.mainSubgraph(); });
  TrialOutputs expected;
  try {
    expected = outputsOfTrials(std::make_shared<const Model>(original), target, trials, progress);
  } catch (const RunError& error) {
    // A plan changes no operator, so there is nothing to compare.
    if (original.subgraphs[original.mainSubgraph()].order == changed.subgraphs[changed.mainSubgraph()].order) return;
    fail("the result cannot be checked, since the model does not run on random inputs: {}", error.what());
  }
  const OutputDistance distance(expected,
                                outputsOfTrials(std::make_shared<const Model>(changed), target, trials, progress));
  require(distance.isExact(), "the result would give other outputs, with {}", distance.text());
}

}  // namespace flatlens
