#include "core/tools/evaluate/evaluation.h"

#include "core/base/text.h"
#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/samples/model_metadata.h"

namespace flatlens {
namespace {

bool isOneRow(const Shape& shape) { return std::ranges::count(shape, 1) + 1 >= std::ssize(shape); }

/// The output that is scored, and how it picks a class.
struct ScoredOutput {
  ScoredOutput(const Model& model, const EntryPoint& entry, const std::string& name) {
    std::vector<std::string> names;
    std::vector<size_t> fitting;
    for (const Port& port : entry.outputs) {
      const Shape& shape = model[port.tensor].shape;
      const bool isNamed = name == port.name() || name == port.tensorName || name == referenceText(port.tensor) ||
                           name == std::to_string(names.size());
      if (name.empty() ? entry.outputs.size() == 1 || (isOneRow(shape) && elementCount(shape) > 1) : isNamed)
        fitting.push_back(names.size());
      names.push_back(printable(port.name()));
    }
    require(fitting.size() == 1, "say which output to score with --output; there are {}", fmt::join(names, ", "));
    position = fitting.front();
    tensor = entry.outputs[position].tensor;
    const Tensor& declared = model[tensor];
    count = elementCount(declared.shape);
    isRow = isOneRow(declared.shape);
    isClassNumber = count == 1 && !isFloat(declared.type) && !declared.quantization.isAffine();
    threshold = endsInSigmoid(model.subgraphs[tensor.subgraph]) ? 0.5 : 0;
  }

  bool endsInSigmoid(const Subgraph& subgraph) const {
    const Connections connections(subgraph);
    TensorId value = tensor.id;
    for (size_t step = 0; step < subgraph.order.size() && connections.producer(value); ++step) {
      const Operator& op = subgraph.operators[connections.producer(value)];
      const OpSpec& spec = opSpec(op);
      if (spec.standing != Standing::Conversion && spec.category != Category::Shape)
        return &spec == &knownOpSpec("LOGISTIC");
      value = op.inputs.at(spec.dataInput);
    }
    return false;
  }

  Prediction predict(std::span<const double> numbers) const {
    if (isClassNumber) return {static_cast<int64_t>(numbers[0]), 1};
    if (numbers.size() == 1) return {numbers[0] > threshold, numbers[0]};
    const auto best = std::ranges::max_element(numbers);
    return {best - numbers.begin(), *best};
  }

  size_t position = 0;
  TensorRef tensor;
  int64_t count = 0;
  bool isRow = false;
  bool isClassNumber = false;
  double threshold = 0;  ///< for a single score: it is a probability, or else a logit
};

/// The probability of the second of two classes, or the only score.
double positiveScore(std::span<const double> scores) {
  const bool areShares = std::ranges::min(scores) >= 0 && std::abs(scores.front() + scores.back() - 1) < 0.02;
  return scores.size() == 1 || areShares ? scores.back() : 1 / (1 + std::exp(scores[0] - scores[1]));
}

class Evaluator {
 public:
  Evaluator(const EvaluationRequest& request, const std::function<void(const SampleOutcome&)>& listener)
      : request_(request), listener_(listener) {
    require(!request.models.empty(), "there is no model to evaluate");
    for (const EvaluatedModel& each : request.models)
      within(each.name, [&] {
        const SampleRunner& runner = runners_.emplace_back(each.model, request.signature, request.run, threads_);
        const ScoredOutput& output = outputs_.emplace_back(runner.model(), runner.entry(), request.output);
        require(output.count == outputs_.front().count || output.isClassNumber || outputs_.front().isClassNumber,
                "it gives {} numbers, but the first model {}", output.count, outputs_.front().count);
        result_.models.push_back({each.name});
        for (const Problem& mistake : runners_.back().machine(0).program()->mistakes())
          result_.notes.push_back(each.name + ": " + printable(mistake.message));
      });
    SampleRequest samples = request.samples;
    samples.notSample = request.answers.path;
    result_.samples = std::make_shared<const SampleSet>(runners_[0].model(), runners_[0].entry(), samples);
    std::ranges::copy(result_.samples->notes(), std::back_inserter(result_.notes));
    findAnswers();
  }

  Evaluation run(const Progress& progress) {
    result_.target = request_.run.target;
    result_.failures = forEachSample(*result_.samples, threads_, request_.samples.inputs.options.canAsk,
                                     std::bind_front(&Evaluator::compute, this), progress);
    // A background class in front that only one side counts gives a score of almost zero.
    const Rate& top1 = result_.models[0].top1;
    for (const int step : {-1, 1})
      if (top1.count >= 20 && outputs_[0].count > 10 && top1.value() < 0.05 && 2 * offByOne_[step > 0] > top1.count)
        fail("the model's classes are those of {} {} 1, as with a background class; give --class-offset {}",
             result_.answersFrom, step > 0 ? "plus" : "minus", request_.answers.classOffset + step);
    return std::move(result_);
  }

 private:
  using Numbers = std::vector<double>;

  void findAnswers() {
    Answers::Request answers = request_.answers;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (answers.labels.empty()) answers.labels = packedLabelsOf(runners_[i].model(), outputs_[i].tensor);
      if (!outputs_[i].isClassNumber) answers.outputs = outputs_[i].count;
    }
    answers_.emplace(*result_.samples, answers);
    result_.classNames = answers_->classNames();
    if (answers_->exist()) result_.answersFrom = answers_->source();
    picksClasses_ = answers_->exist() ? answers_->areClasses()
                                      : outputs_[0].isRow && (outputs_[0].count > 1 || outputs_[0].isClassNumber ||
                                                              outputs_[0].threshold > 0);
  }

  SampleResult compute(int64_t sample, int thread) {
    const Numbers answer = answers_->exist() ? answers_->of(sample) : Numbers();
    const InputRequest inputs = result_.samples->request(sample);
    std::vector<Numbers> given;
    std::vector<std::string> notes;
    for (size_t i = 0; i < runners_.size(); ++i) {
      const std::vector<ArrayPtr>& outputs =
          runners_[i].run(forModel(inputs, i), thread, false, i == 0 && sample == 0 ? &notes : nullptr);
      const RealValues values(runners_[i].model(), outputs_[i].tensor, *outputs[outputs_[i].position]);
      values.read(0, given.emplace_back(values.stored().size()));
      require(std::ssize(given.back()) == outputs_[i].count, "{} gives {} numbers for it, not {}",
              request_.models[i].name, given.back().size(), outputs_[i].count);
      require(std::ranges::none_of(given.back(), [](double x) { return std::isnan(x); }), "{} gives NaN for it",
              request_.models[i].name);
    }
    return [=, this] {
      std::ranges::copy(notes, std::back_inserter(result_.notes));
      tally(sample, answer, given);
    };
  }

  /// Stored integers mean what they do to the first model whose input has their type.
  InputRequest forModel(InputRequest inputs, size_t model) const {
    for (NamedArray& given : inputs.arrays) {
      const auto inputOf = [&](const SampleRunner& runner) {
        return runner.entry().inputs.at(given.name.empty() ? 0 : inputNamed(runner.entry().inputs, given.name)).tensor;
      };
      const auto owner = std::ranges::find_if(runners_, [&](const SampleRunner& runner) {
        const Tensor& input = runner.model()[inputOf(runner)];
        return input.type == given.array.type() && isQuantizedType(input.type) && input.quantization.isAffine();
      });
      if (owner != runners_.end() && &*owner != &runners_[model])
        given.array = RealValues(owner->model(), inputOf(*owner), given.array).toFloat32();
    }
    return inputs;
  }

  void tally(int64_t sample, const Numbers& answer, const std::vector<Numbers>& given) {
    SampleOutcome outcome{sample, listener_ ? result_.samples->name(sample) : "",
                          answer.empty() ? std::nullopt : std::optional(answer[0])};
    for (size_t i = 0; i < given.size(); ++i) {
      ModelScore& score = result_.models[i];
      Prediction& prediction = outcome.predictions.emplace_back(picksClasses_ ? outputs_[i].predict(given[i])
                                                                              : Prediction{.score = given[i].at(0)});
      if (given[i].size() == given[0].size()) addErrors(score.fromFirst, given[0], given[i]);
      if (picksClasses_) score.agreement.add(prediction.choice == outcome.predictions[0].choice);
      if (answer.empty()) continue;
      if (picksClasses_) {
        tallyClass(score, static_cast<int64_t>(answer[0]), prediction.choice,
                   outputs_[i].isClassNumber ? Numbers() : given[i]);
        continue;
      }
      const double before = score.regression.stats.sumOfErrors;
      score.regression.add(answer, given[i]);
      prediction.error = (score.regression.stats.sumOfErrors - before) / std::ssize(answer);
    }
    if (const double miss = outcome.predictions[0].choice - outcome.answer.value_or(NAN); std::abs(miss) == 1)
      ++offByOne_[miss > 0];
    ++result_.scored;
    if (listener_) listener_(outcome);
  }

  static void tallyClass(ModelScore& score, int64_t answer, int64_t choice, const Numbers& scores) {
    score.top1.add(choice == answer);
    ++score.confusion[{answer, choice}];
    if (scores.size() == 1 || scores.size() == 2) score.curve.add(positiveScore(scores), answer == 1);
    if (scores.size() < 2) return;
    int64_t ahead = 0;
    for (int64_t i = 0; i < std::ssize(scores); ++i)
      ahead += scores[i] > scores[answer] || (scores[i] == scores[answer] && i < answer);
    score.top5.add(ahead < 5);
  }

  const EvaluationRequest& request_;
  const std::function<void(const SampleOutcome&)>& listener_;
  const int threads_ = std::max(usableCores() / request_.run.threads, 1);
  std::vector<SampleRunner> runners_;
  std::vector<ScoredOutput> outputs_;
  std::optional<Answers> answers_;
  bool picksClasses_ = false;
  std::array<int64_t, 2> offByOne_{};
  Evaluation result_;
};

}  // namespace

std::string Evaluation::className(int64_t index) const {
  return index >= 0 && index < std::ssize(classNames) && !classNames[index].empty() ? classNames[index]
                                                                                    : std::to_string(index);
}

Evaluation evaluate(const EvaluationRequest& request, const Progress& progress,
                    const std::function<void(const SampleOutcome&)>& listener) {
  return Evaluator(request, listener).run(progress);
}

std::vector<std::string> brokenLimits(const Evaluation& evaluation, const AccuracyLimits& limits) {
  constexpr double rounding = 1e-12;
  const Rate& first = evaluation.models.front().top1;
  require(first.count > 0 || (!limits.leastTop1 && !limits.largestDrop),
          "a limit on the accuracy needs the samples' classes; give --truth FILE");
  require(!limits.largestDrop || evaluation.models.size() > 1, "--max-drop needs a second model");
  std::vector<std::string> broken;
  for (const ModelScore& model : evaluation.models) {
    const double top1 = model.top1.value(), drop = first.value() - top1;
    if (top1 + rounding < limits.leastTop1.value_or(0))
      broken.push_back(
          fmt::format("{} is right on {:.2f}%, less than {:.2f}%", model.name, 100 * top1, 100 * *limits.leastTop1));
    if (drop - rounding > limits.largestDrop.value_or(1))
      broken.push_back(
          fmt::format("{} loses {:.2f} points, more than {:.2f}", model.name, 100 * drop, 100 * *limits.largestDrop));
  }
  return broken;
}

}  // namespace flatlens
