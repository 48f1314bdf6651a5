#include "core/tools/fit/fit_report.h"

#include "core/base/text.h"
#include "core/tools/check/validator.h"

namespace flatlens {
namespace {

std::string microVerdict(const std::vector<Problem>& problems) {
  const size_t errors = countErrors(problems);
  if (errors > 0) return fmt::format("cannot run it: {}", counted(errors, "obstacle"));
  return problems.empty() ? "no obstacle found"
                          : fmt::format("no obstacle found, {}", counted(problems.size(), "warning"));
}

}  // namespace

FitReport reportFit(const Model& model, const ModelFile& origin, const Progress& progress, FitDetail detail) {
  FitReport report{.footprint = measureFootprint(model, detail)};
  progress.report(0.2);
  try {
    report.file = measureFileParts(model, origin);
  } catch (const Error& error) {
    report.whyNoFile = error.what();
  }
  progress.report(0.5);
  try {
    report.arena = planArena(model, progress);
  } catch (const Error& error) {
    report.whyNoArena = error.what();
  }
  if (!model.dialect().hasTargets) return report;
  progress.report(0.9);
  report.runtime = findRuntimeNeeds(model);
  report.microProblems = findMicroProblems(model);
  std::vector<Problem> problems = checkModel(model);
  std::erase_if(problems, [](const Problem& problem) { return problem.onlyInLiteRt; });
  if (countErrors(problems) > 0)
    report.microProblems.insert(report.microProblems.begin(),
                                {Severity::Error, "micro-invalid", problems.front().where,
                                 fmt::format("the model has {}; the first is: {}",
                                             counted(countErrors(problems), "error"), problems.front().message)});
  report.resolverSource = microResolverSource(model);
  return report;
}

std::string exactBytesText(int64_t bytes) {
  if (bytes < 1024) return byteSizeText(bytes);
  return fmt::format("{} ({} B)", byteSizeText(bytes), groupedDigits(bytes));
}

std::vector<FitFigure> summarizeFit(const Model& model, const FitReport& report) {
  const Footprint& total = report.footprint.total;
  std::vector<FitFigure> figures{{"Parameters", groupedDigits(total.parameters)},
                                 {"Weights", exactBytesText(total.weightBytes)}};
  if (model.dialect().declaresShapes)
    figures.push_back({"Multiply-accumulates", groupedDigits(total.multiplyAccumulates)});
  figures.push_back({"File", report.file ? exactBytesText(report.file->bytes) : "unknown: " + report.whyNoFile});
  if (report.file && report.file->externalBytes > 0)
    figures.push_back({"In other files", exactBytesText(report.file->externalBytes)});
  if (const std::optional<ArenaPlan>& arena = report.arena) {
    figures.push_back({"Arena, at least", exactBytesText(arena->leastArenaBytes())});
    if (arena->variableBytes > 0 || arena->offline)
      figures.push_back({"Activations", exactBytesText(arena->bytes) + (arena->offline ? ", planned offline" : "")});
    if (arena->variableBytes > 0) figures.push_back({"Variables", exactBytesText(arena->variableBytes)});
    figures.push_back({"Most alive at once", fmt::format("{}, at {}", byteSizeText(arena->peakLiveBytes),
                                                         describe(model, arena->steps[arena->peakStep]))});
  } else {
    figures.push_back({"Arena", "unknown: " + report.whyNoArena});
  }
  if (!model.dialect().hasTargets) return figures;
  figures.push_back({"Oldest runtime", oldestRuntimeText(report.runtime)});
  figures.push_back({"TFLite Micro", microVerdict(report.microProblems)});
  return figures;
}

}  // namespace flatlens
