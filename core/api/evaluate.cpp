#include "core/api/handles.h"
#include "core/tools/evaluate/evaluation.h"

namespace flatlens::api {

std::vector<Score> evaluate(const std::vector<Model>& models, const std::string& samples, const std::string& truth,
                            std::string_view target, const InputFormat& format) {
  EvaluationRequest request{.run = {.target = &findTarget(target)},
                            .samples = {{.files = {samples}, .options = valueOptions(format)}},
                            .answers = {truth}};
  for (const Model& model : models)
    request.models.push_back({fmt::format("model {}", request.models.size()), Access::runnable(model)});
  const Evaluation evaluation = flatlens::evaluate(request);
  Score common{evaluation.scored};
  for (const SampleFailures::Failure& failure : evaluation.failures.first) common.failures.push_back(failure.message);
  const auto share = [](const Rate& rate) { return rate.count > 0 ? rate.value() : NAN; };
  std::vector<Score> scores;
  for (const ModelScore& each : evaluation.models)
    scores.push_back({common.samples, common.failures, share(each.top1), share(each.top5), share(each.agreement),
                      each.regression.meanAbsolute()});
  return scores;
}

}  // namespace flatlens::api
