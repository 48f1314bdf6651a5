#include <filesystem>

#include "core/api/handles.h"
#include "core/tools/evaluate/evaluation.h"
#include "core/tools/evaluate/evaluation_report.h"

namespace flatlens::api {

namespace {

InputRequest inputsOf(const Trial& trial) {
  if (trial.samples.empty()) return {.randomSeed = 0, .options = valueOptions(trial.format)};
  return {.files = {trial.samples}, .options = valueOptions(trial.format)};
}

Evaluation evaluationOf(const std::vector<Model>& models, const Trial& trial, const std::string& truth,
                        const std::stop_token& stop) {
  EvaluationRequest request{.signature = trial.signature,
                            .run = {.target = &findTarget(trial.target)},
                            .samples = {inputsOf(trial)},
                            .answers = {truth}};
  for (const Model& model : models) request.models.push_back({Access::compared(model).name, Access::runnable(model)});
  return flatlens::evaluate(request, {stop});
}

std::vector<Table> tablesOf(const std::vector<ReportTable>& given) {
  std::vector<Table> tables;
  tables.reserve(given.size());
  for (const ReportTable& table : given) tables.push_back({table.title, table.rows});
  return tables;
}

constexpr size_t mostRows = 20;

}  // namespace

ComparedModel Access::compared(const Model& model) {
  const Model::Data& data = *model.data_;
  const std::string name = data.path.empty() ? "model" : std::filesystem::path(data.path).filename().string();
  return data.model == data.origin.model ? ComparedModel{data.model, name, data.origin.bytes}
                                         : ComparedModel{data.model, name + ", edited"};
}

Report evaluationReport(const std::vector<Model>& models, const Trial& trial, const std::string& truth,
                        const std::stop_token& stop) {
  const Evaluation evaluation = evaluationOf(models, trial, truth, stop);
  return {
      {evaluationHeadline(evaluation)}, tablesOf(evaluationTables(evaluation, mostRows)), evaluationJson(evaluation)};
}

Report compare(const Model& a, const Model& b, const std::optional<Trial>& trial, const std::stop_token& stop) {
  const auto comparison =
      std::make_shared<const Comparison>(Both<ComparedModel>{Access::compared(a), Access::compared(b)}, Progress{stop});
  std::optional<NumericComparison> numbers;
  if (trial)
    numbers = compareNumbers(*comparison,
                             PairedInputs(comparison, trial->signature, inputsOf(*trial), {trial->randomSamples}),
                             {{.target = &findTarget(trial->target)}}, {stop});
  const flatlens::Report report{*comparison, numbers ? &*numbers : nullptr};
  return {reportSummary(report), tablesOf(reportTables(report, mostRows)), jsonReport(report)};
}

std::vector<Score> evaluate(const std::vector<Model>& models, const std::string& samples, const std::string& truth,
                            std::string_view target, const InputFormat& format) {
  require(!samples.empty(), "no samples are named");
  const Evaluation evaluation = evaluationOf(models, {samples, 1, format, std::string(target)}, truth, {});
  Score common{evaluation.scored};
  for (const SampleFailures::Failure& failure : evaluation.failures.first) common.failures.push_back(failure.message);
  const auto share = [](const Rate& rate) { return rate.count > 0 ? rate.value() : NAN; };
  std::vector<Score> scores;
  scores.reserve(evaluation.models.size());
  for (const ModelScore& each : evaluation.models)
    scores.push_back({common.samples, common.failures, share(each.top1), share(each.top5), share(each.agreement),
                      each.regression.meanAbsolute()});
  return scores;
}

}  // namespace flatlens::api
