#pragma once

#include "core/samples/answers.h"
#include "core/samples/sample_runs.h"
#include "core/tools/evaluate/scores.h"

namespace flatlens {

struct EvaluatedModel {
  std::string name;
  ModelPtr model;
};

struct EvaluationRequest {
  std::vector<EvaluatedModel> models;
  std::string signature;
  std::string output;  ///< needed where several could be meant
  RunOptions run;
  SampleRequest samples;
  Answers::Request answers;
};

/// What one model says of one sample.
struct Prediction {
  int64_t choice = -1;  ///< the class, if it picks one
  double score = 0;     ///< of that class, or else the first number
  double error = 0;     ///< for regression, the mean absolute one
};

struct SampleOutcome {
  int64_t sample = 0;
  std::string name;
  std::optional<double> answer;  ///< the class, or the first number
  std::vector<Prediction> predictions;

  bool isWrong(size_t model) const {
    return answer && predictions[model].choice >= 0 && predictions[model].choice != *answer;
  }
  bool isDisputed() const {
    return std::ranges::count(predictions, predictions[0].choice, &Prediction::choice) < std::ssize(predictions);
  }
};

/// A figure that does not apply has a count of zero.
struct ModelScore {
  std::string name;
  Rate top1;
  Rate top5;
  Rate agreement;        ///< with the first model
  ErrorStats fromFirst;  ///< of the output's real values
  Confusion confusion;
  ThresholdCurve curve;  ///< for two classes
  RegressionError regression;
};

struct Evaluation {
  const Target* target = nullptr;
  std::shared_ptr<const SampleSet> samples;
  int64_t scored = 0;
  SampleFailures failures;
  std::string answersFrom;  ///< empty without answers
  std::vector<std::string> classNames;
  std::vector<ModelScore> models;
  std::vector<std::string> notes;

  /// Its label, or else its number. It may hold the model's text.
  std::string className(int64_t index) const;
};

/// Runs every model on every sample, each time from its initial state. `listener` hears of the samples in order.
Evaluation evaluate(const EvaluationRequest& request, const Progress& progress = {},
                    const std::function<void(const SampleOutcome&)>& listener = {});

/// Shares, from 0 to 1.
struct AccuracyLimits {
  std::optional<double> leastTop1;
  std::optional<double> largestDrop;  ///< from the first model's
};

/// A sentence for each model that is past a limit. Fails when there are no classes to hold to them.
std::vector<std::string> brokenLimits(const Evaluation& evaluation, const AccuracyLimits& limits);

}  // namespace flatlens
