#include "core/tools/fit/fit_report.h"

#include "core/base/text.h"
#include "core/model/connections.h"
#include "core/tools/check/validator.h"

namespace flatlens {
namespace {

std::string microVerdict(const std::vector<Problem>& problems) {
  const size_t errors = countErrors(problems);
  if (errors > 0) return fmt::format("cannot run it: {}", counted(errors, "obstacle"));
  return problems.empty() ? "no obstacle found"
                          : fmt::format("no obstacle found, {}", counted(problems.size(), "warning"));
}

void findDelegation(FitReport& report, const Model& model) {
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Placements placements = report.target->place(model, id);
    for (const OperatorId op : model.subgraphs[id].order)
      if (placements[op.value].isDelegated)
        report.delegated += !model.dialect().hasOwnRuntime || calledSubgraphs(model[OperatorRef{id, op}]).empty();
      else
        report.notDelegated.emplace_back(OperatorRef{id, op}, placements[op.value].whyNotDelegated);
  }
}

void addArenaFigures(std::vector<FitFigure>& figures, const Model& model, const ArenaPlan& arena) {
  figures.push_back({arena.isExact() ? "Arena" : "Arena, at least",
                     fmt::format("{} on {}", exactBytesText(arena.requiredBytes), arena.target->name)});
  const bool hasScratch =
      std::ranges::any_of(arena.blocks, [](const ArenaBlock& block) { return static_cast<bool>(block.scratchOf); });
  figures.push_back({hasScratch ? "Activations and scratch" : "Activations",
                     exactBytesText(arena.bytes) + (arena.offline ? ", planned offline" : "")});
  if (arena.variableBytes > 0) figures.push_back({"Variables", exactBytesText(arena.variableBytes)});
  if (arena.recordBytes > 0) figures.push_back({"Interpreter's records", exactBytesText(arena.recordBytes)});
  if (arena.kernelBytes > 0) figures.push_back({"Kernels' state", exactBytesText(arena.kernelBytes)});
  if (arena.requiredBytes > arena.runningBytes())
    figures.push_back({"More while it plans", exactBytesText(arena.requiredBytes - arena.runningBytes())});
  figures.push_back({"Most alive at once", fmt::format("{}, at {}", byteSizeText(arena.peakLiveBytes),
                                                       describe(model, arena.steps[arena.peakStep]))});
}

}  // namespace

FitReport reportFit(const Model& model, const ModelFile& origin, const Progress& progress, FitDetail detail,
                    const Target& target) {
  FitReport report{.target = &target, .footprint = measureFootprint(model, detail)};
  progress.report(0.2);
  try {
    report.file = measureFileParts(model, origin);
  } catch (const Error& error) {
    report.whyNoFile = error.what();
  }
  progress.report(0.5);
  try {
    report.arena = planArena(model, target, progress);
  } catch (const Error& error) {
    report.whyNoArena = error.what();
  }
  if (model.dialect().hasOwnRuntime) findDelegation(report, model);
  if (!model.dialect().hasTargets) return report;
  progress.report(0.9);
  report.runtime = findRuntimeNeeds(model);
  const Target& micro = target.runtime == Runtime::Micro ? target : microTarget;
  std::vector<Problem> problems;
  for (Problem& problem : checkModel(model, {}, micro))
    (problem.code.starts_with("micro-") ? report.microProblems : problems).push_back(std::move(problem));
  if (countErrors(problems) > 0)
    report.microProblems.insert(report.microProblems.begin(),
                                {Severity::Error, "micro-invalid", problems.front().where,
                                 fmt::format("the model has {}; the first is: {}",
                                             counted(countErrors(problems), "error"), problems.front().message)});
  report.resolverSource = microResolverSource(model);
  report.ethos = findEthosProgram(model);
  if (!target.delegate.empty()) findDelegation(report, model);
  return report;
}

std::string multiplyAccumulatesText(const Footprint& footprint) {
  if (!footprint.hasHiddenWork) return groupedDigits(footprint.multiplyAccumulates);
  return footprint.multiplyAccumulates == 0 ? "unknown" : "at least " + groupedDigits(footprint.multiplyAccumulates);
}

std::string exactBytesText(int64_t bytes) {
  if (bytes < 1024) return byteSizeText(bytes);
  return fmt::format("{} ({} B)", byteSizeText(bytes), groupedDigits(bytes));
}

std::vector<FitFigure> summarizeFit(const Model& model, const FitReport& report) {
  const Footprint& total = report.footprint.total;
  std::vector<FitFigure> figures{{"Parameters", groupedDigits(total.parameters)},
                                 {"Weights", exactBytesText(total.weightBytes)}};
  if (model.dialect().declaresShapes) figures.push_back({"Multiply-accumulates", multiplyAccumulatesText(total)});
  figures.push_back({"File", report.file ? exactBytesText(report.file->bytes) : "unknown: " + report.whyNoFile});
  if (report.file && report.file->externalBytes > 0)
    figures.push_back({"In other files", exactBytesText(report.file->externalBytes)});
  if (report.arena)
    addArenaFigures(figures, model, *report.arena);
  else
    figures.push_back({"Arena", "unknown: " + report.whyNoArena});
  if (report.ethos) {
    figures.push_back({"Accelerator", report.ethos->accelerator.empty() ? "an Ethos-U" : report.ethos->accelerator});
    figures.push_back({"Its arena, by the file", exactBytesText(report.ethos->arenaBytes)});
    figures.push_back({"Its flash, by the file", exactBytesText(report.ethos->flashBytes)});
  }
  if (!report.target->delegate.empty() && model.dialect().hasTargets)
    figures.push_back(
        {report.target->delegate, fmt::format("runs {} of {}", report.delegated,
                                              counted(report.delegated + report.notDelegated.size(), "operator"))});
  if (model.dialect().hasOwnRuntime)
    figures.push_back({"Delegated", fmt::format("{} of {}", report.delegated,
                                                counted(report.delegated + report.notDelegated.size(), "operator"))});
  if (!model.dialect().hasTargets) return figures;
  figures.push_back({"Oldest runtime", oldestRuntimeText(report.runtime)});
  figures.push_back({"TFLite Micro", microVerdict(report.microProblems)});
  return figures;
}

}  // namespace flatlens
