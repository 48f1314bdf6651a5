#include "core/tools/quantize/quantize.h"

#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/model/declared_size.h"
#include "core/model/references.h"
#include "core/ops/declared_op.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/rewrite/float_twin.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/tools/fit/arena_plan.h"
#include "core/tools/quantize/preparation.h"
#include "core/tools/quantize/scale_groups.h"
#include "core/tools/quantize/stored_weights.h"

namespace flatlens {
namespace {

using Activations = QuantizeOptions::Activations;

/// The noise that 8-bit activations may add to the outputs before the worst get 16: 20 dB.
constexpr double toleratedNoise = 0.01;
/// Where 4 bits are allowed, this share of the weights gets them.
constexpr double usualNarrowShare = 0.82;

/// How many of the tensors that need it most get 16 bits, and how many of the layers that mind it least get 4.
struct Choice {
  size_t wide = 0;
  size_t narrow = 0;
};

std::optional<int64_t> exactArena(const Model& model, const Target& target, const Progress& progress) {
  try {
    const ArenaPlan plan = planArena(model, target, progress);
    return plan.isExact() ? std::optional(plan.requiredBytes) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

struct Judge {
  const Target* target;
  Trials trials;
  TrialOutputs expected;

  QuantizeTrial operator()(std::string title, const Model& model, const Progress& progress) const {
    QuantizeTrial trial{std::move(title), savedBytes(model), exactArena(model, *target, progress)};
    if (!trials.calls.empty())
      trial.distance = OutputDistance(expected, outputsOfTrials(std::make_shared<const Model>(model),
                                                                targetThatRuns(model, *target), trials, progress));
    return trial;
  }
};

class QuantizeRun {
 public:
  QuantizeRun(const Model& model, const QuantizeOptions& options, const Progress& progress)
      : original_(std::make_shared<const Model>(model)),
        options_(options),
        progress_(progress),
        floats_(std::make_shared<const Model>(floatTwin(options.reference ? *options.reference : model))) {}

  QuantizeReport run(Model& result) {
    loadSamples();
    if (!fitted_.calls.empty() && options_.activations != Activations::Float)
      prepared_ = prepareForIntegers(floats_, fitted_, options_.activations == Activations::Sixteen, progress_);
    else
      prepared_.calibration->model = floats_;
    progress_.report(0.5);
    listOperators();
    rankLayers();
    progress_.report(0.8);
    Choice choice = usualChoice();
    result = meetBudgets(choice);
    report_.target = &targetThatRuns(result, *options_.target);
    report_.before = measured("before", *original_);
    report_.after = measured("after", result);
    describeForms();
    for (const Choice other : {Choice{0, choice.narrow}, Choice{0, 0}})
      if (const std::string title = titleOf(other);
          title != titleOf(choice) && std::ranges::count(report_.others, title, &QuantizeTrial::title) == 0)
        report_.others.push_back(measured(title, build(other)));
    report_.seen = std::move(prepared_.calibration->seen);
    return std::move(report_);
  }

 private:
  const Calibration& calibration() const { return *prepared_.calibration; }
  bool makesIntegers() const { return !calibration().seen.empty(); }

  /// A fifth of the samples is kept back to judge by.
  void loadSamples() {
    constexpr int64_t mostSamples = 640;
    report_.judgedOn = "random inputs";
    if (options_.samples.inputs.isEmpty()) {
      require(options_.activations == Activations::Auto || options_.activations == Activations::Float,
              "quantizing activations needs samples; give them with --input");
      require(!hasQuantizedActivations(*original_),
              "calibrating a quantized model again needs samples; give them with --input");
      judged_ = randomTrials(*floats_, 4);
    } else {
      SampleRequest request = options_.samples;
      if (hasVariables()) request.splitting = Splitting::Stream;
      const Trials all = sampleTrials(*original_, request, options_.signature, mostSamples, report_.notes, progress_);
      fitted_.streams = judged_.streams = all.streams;
      for (size_t i = 0; i < all.calls.size(); ++i)
        ((all.streams ? i >= all.calls.size() - all.calls.size() / 5 : i % 5 == 4) ? judged_ : fitted_)
            .calls.push_back(all.calls[i]);
      if (!request.inputs.files.empty())
        report_.judgedOn = judged_.calls.empty() ? "the samples that it was fitted to, since there are so few"
                                                 : "samples that it was not fitted to";
      if (judged_.calls.empty()) judged_ = fitted_;
    }
    report_.fittedSamples = fitted_.calls.size();
    report_.judgedSamples = judged_.calls.size();
    TrialOutputs expected;
    try {
      expected = outputsOfTrials(floats_, referenceTarget, judged_, progress_);
    } catch (const Error& error) {
      require(fitted_.calls.empty(), "the float model does not run on the samples: {}", error.what());
      report_.notes.push_back(
          fmt::format("the result is not checked, since the model does not run on random inputs: {}", error.what()));
      judged_ = {};
    }
    report_.judge = Judge{options_.target, judged_, std::move(expected)};
  }

  bool hasVariables() const {
    return std::ranges::any_of(floats_->subgraphs.ids(), [&](SubgraphId id) {
      const Subgraph& subgraph = floats_->subgraphs[id];
      return std::ranges::any_of(subgraph.order,
                                 [&](OperatorId op) { return opSpec(subgraph.operators[op]).has(Trait::OnVariable); });
    });
  }

  void listOperators() {
    const Model& model = *calibration().model;
    const bool isFloat16 = options_.weightBits == 16;
    for (const SubgraphId id : model.subgraphs.ids())
      for (const OperatorId opId : model.subgraphs[id].order) {
        const OperatorRef ref{id, opId};
        const DeclaredOp op(model, ref);
        bool hasFloats = op.output().type == ElementType::Float32;
        int64_t weights = 0;
        for (size_t i = 0; i < op.op.inputs.size(); ++i) {
          hasFloats |= op.input(i).type == ElementType::Float32;
          if (op.input(i).type == ElementType::Float32 && op.isConstant(i) && op.rank(i) > 1)
            weights += declaredElements(op.input(i));
        }
        // Small layers gain little from weights alone, and lose speed.
        if (!hasFloats || (!makesIntegers() && weights < (isFloat16 ? 16 : 1024))) continue;
        OperatorRecipe& recipe = base_.operators[ref];
        if (makesIntegers()) recipe.whyFloat = whyAlwaysFloat(calibration(), ref);
        if (makesIntegers() && recipe.whyFloat.empty())
          recipe.bits = options_.activations == Activations::Sixteen && !isPlainLstm(model, ref) ? 16 : 8;
        if (recipe.whyFloat.empty() || opSpec(op.op).category == Category::Recurrent)
          recipe.weights.bits = isFloat16 ? 16 : 8;
        if (isWeightedLayer(model, ref)) recipe.weights.perChannel = needsScaleForEachChannel(model, ref);
        if (recipe.whyFloat.empty() && isWeightedLayer(model, ref) && !isFloat16) layers_.push_back(ref);
      }
    require(!base_.operators.empty(), "the model has no float {} to quantize",
            fitted_.calls.empty() ? "weights of any size" : "operators");
    for (const SubgraphId id : entrySubgraphs(model)) listPorts(id);
  }

  /// An integer port keeps its scale where that covers the samples, since programs have it built in.
  void listPorts(SubgraphId id) {
    const Subgraph& subgraph = calibration().model->subgraphs[id];
    for (const auto side : {&Subgraph::inputs, &Subgraph::outputs})
      for (size_t i = 0; i < (subgraph.*side).size(); ++i) {
        const TensorRef port{id, (subgraph.*side)[i]};
        const Tensor& former = (*original_)[TensorRef{id, (original_->subgraphs[id].*side).at(i)}];
        const ElementType type = options_.portType.value_or(former.type);
        if (subgraph.tensors[port.id].type != ElementType::Float32 || !isQuantizedType(type)) continue;
        require(calibration().seen.contains(port), "no sample gives {} a value", describe(*calibration().model, port));
        Tensor& wanted = base_.ports[port] = {.type = type};
        if (type != former.type) continue;
        const ValueRange has = rangeOf(former), needs = calibration().seen.at(port).range;
        const float slack = (has.high - has.low) / 8;
        const bool isFarTooWide = side == &Subgraph::outputs && 3 * (needs.high - needs.low) < has.high - has.low;
        if (needs.low > has.low - slack && needs.high < has.high + slack && !isFarTooWide)
          wanted.quantization = {former.quantization.scales, former.quantization.zeroPoints};
        else
          report_.notes.push_back(describe(*calibration().model, port) +
                                  " gets a new scale, which programs must follow");
      }
  }

  int64_t weightCount(OperatorRef layer) const {
    return declaredElements(DeclaredOp(*calibration().model, layer).input(1));
  }

  void rankLayers() {
    if (!fitted_.calls.empty() && !layers_.empty())
      prepared_.calibration->layerInputs = collectLayerInputs(calibration().model, fitted_, progress_);
    for (const bool perChannel : {true, false}) {
      std::vector<OperatorRef> some;
      std::ranges::copy_if(layers_, std::back_inserter(some),
                           [&](OperatorRef layer) { return base_.operators[layer].weights.perChannel == perChannel; });
      roundAhead(calibration(), some, {8, perChannel}, progress_);
    }
    if (options_.weightBits != 4 && !options_.mostBytes) return;
    // The kernels for depthwise layers unpack such weights at every run.
    std::ranges::copy_if(layers_, std::back_inserter(narrowable_), [&](OperatorRef layer) {
      return !opSpec((*calibration().model)[layer]).formAs<LayerForm>()->depthwise;
    });
    std::map<OperatorRef, double> harms;
    if (!fitted_.calls.empty()) harms = harmsOfFourBits(calibration(), narrowable_, fitted_, progress_);
    std::ranges::stable_sort(narrowable_, {},
                             [&](OperatorRef layer) { return (harms[layer] + 1e-9) / weightCount(layer); });
  }

  Choice usualChoice() {
    Choice choice;
    double noise = 0;
    for (const auto& [tensor, harm] : prepared_.harms) {
      noise += harm;
      if (options_.activations == Activations::Auto) widenable_.push_back(tensor);
    }
    std::ranges::stable_sort(widenable_, std::greater(), [&](TensorRef tensor) { return prepared_.harms[tensor]; });
    while (choice.wide < widenable_.size() && noise > toleratedNoise)
      noise -= prepared_.harms[widenable_[choice.wide++]];
    double missing = 0;
    for (const OperatorRef layer : layers_)
      missing += options_.weightBits == 4 ? usualNarrowShare * weightCount(layer) : 0;
    while (choice.narrow < narrowable_.size() && (missing > 0 || options_.blockSize > 0))
      missing -= weightCount(narrowable_[choice.narrow++]);
    return choice;
  }

  Model build(Choice choice) {
    const Model& model = *calibration().model;
    recipe_ = base_;
    const ScaleGroups groups(
        model, [&](OperatorRef op) { return sharesScale(model[op]); },
        [](const Tensor& tensor) { return tensor.type == ElementType::Float32; });
    std::set<TensorRef> wide;
    for (const TensorRef tensor : std::span(widenable_).first(choice.wide))
      for (const TensorRef member : groups.membersWith(tensor)) wide.insert(member);
    for (auto& [ref, each] : recipe_.operators) {
      const auto isWide = [&, id = ref.subgraph](TensorId tensor) { return wide.contains({id, tensor}); };
      if (each.isInteger() && !isPlainLstm(model, ref) &&
          (std::ranges::any_of(model[ref].inputs, isWide) || std::ranges::any_of(model[ref].outputs, isWide)))
        each.bits = 16;
    }
    for (const OperatorRef layer : std::span(narrowable_).first(choice.narrow)) {
      OperatorRecipe& each = recipe_.operators[layer];
      const Shape& shape = DeclaredOp(model, layer).input(1).shape;
      each.weights = {4};
      if (options_.blockSize > 0 && shape.size() == 2 && shape[1] % options_.blockSize == 0)
        each.blockSize = options_.blockSize;
    }
    return applyWithFallbacks(calibration(), recipe_, *options_.target, fitted_.calls.empty() ? judged_ : fitted_,
                              progress_);
  }

  static std::string titleOf(Choice choice) {
    if (choice.wide + choice.narrow == 0) return "without a mix";
    return fmt::format("{} in 16 bits, {} in 4", counted(choice.wide, "tensor"), counted(choice.narrow, "layer"));
  }

  QuantizeTrial measured(std::string title, const Model& model) const {
    return report_.judge(std::move(title), model, progress_);
  }

  /// Gives up precision until the sizes fit, or else spends more until the classes agree.
  Model meetBudgets(Choice& choice) {
    Model model = build(choice);
    const auto excess = [&](const Model& tried) -> std::string {
      if (options_.mostBytes && savedBytes(tried) > *options_.mostBytes)
        return fmt::format("a file of {} bytes", groupedDigits(savedBytes(tried)));
      if (!options_.mostArenaBytes) return {};
      const std::optional<int64_t> arena = exactArena(tried, *options_.target, progress_);
      require(arena.has_value(), "the model's arena cannot be known");
      return *arena > *options_.mostArenaBytes
                 ? fmt::format("an arena of {} bytes, which shrink-arena may lower", groupedDigits(*arena))
                 : "";
    };
    for (std::string over = excess(model); !over.empty(); over = excess(model = build(choice))) {
      if (over.starts_with("a file") && choice.narrow < narrowable_.size())
        ++choice.narrow;
      else if (choice.wide > 0)
        choice.wide -= (choice.wide + 3) / 4;
      else
        fail("the budget is out of reach: the least is {}", over);
    }
    while (options_.leastAgreement) {
      const QuantizeTrial trial = measured(titleOf(choice), model);
      require(trial.distance && trial.distance->agreement() && !fitted_.calls.empty(),
              "--min-agreement needs samples, and a first output that is a row of scores");
      if (*trial.distance->agreement() >= *options_.leastAgreement) break;
      report_.others.push_back(trial);
      const Choice last = choice;
      if (choice.narrow > 0 && !options_.mostBytes)
        choice.narrow = choice.narrow * 2 / 3;
      else
        choice.wide = std::min(2 * choice.wide + 4, widenable_.size());
      require((choice.wide != last.wide || choice.narrow != last.narrow) && excess(model = build(choice)).empty(),
              "the budget is out of reach: the best agreement is {:.1f}%", 100 * *trial.distance->agreement());
    }
    return model;
  }

  void describeForms() {
    for (const auto& [ref, each] : recipe_.operators) {
      const bool hasWeights = each.isInteger() ? isWeightedLayer(*calibration().model, ref) && each.weights.bits == 4
                                               : each.weights.bits != OperatorRecipe::floatBits;
      ++report_.forms[(each.isInteger() ? fmt::format("INT{}", each.bits) : "FLOAT32") +
                      (hasWeights ? fmt::format(" with {}-bit weights", each.weights.bits) : "")];
      if (!each.whyFloat.empty()) report_.floats.emplace_back(ref, each.whyFloat);
    }
    if (!makesIntegers() && report_.floats.size() == recipe_.operators.size())
      fail("nothing can be quantized for {}: {}: {}", options_.target->name,
           describe(*calibration().model, report_.floats[0].first), report_.floats[0].second);
    if (report_.target != options_.target)
      report_.notes.push_back(fmt::format(
          "{} does not run all of the model, so the figures are the reference kernels'; see `check` and `adapt`",
          options_.target->name));
  }

  ModelPtr original_;
  const QuantizeOptions& options_;
  const Progress& progress_;
  ModelPtr floats_;
  Trials fitted_, judged_;

  Preparation prepared_;
  Recipe base_, recipe_;
  std::vector<OperatorRef> layers_, narrowable_;
  std::vector<TensorRef> widenable_;
  QuantizeReport report_;
};

void requireSameEnds(const Model& model, const Model& reference) {
  for (const SubgraphId id : entrySubgraphs(model))
    for (const auto side : {&Subgraph::inputs, &Subgraph::outputs}) {
      const auto isAlike = [&](TensorId a, TensorId b) {
        return model[TensorRef{id, a}].shape == reference[TensorRef{id, b}].shape;
      };
      require(reference.subgraphs.find(id) &&
                  std::ranges::equal(model.subgraphs[id].*side, reference.subgraphs[id].*side, isAlike),
              "the reference has other inputs or outputs than the model");
    }
}

}  // namespace

bool QuantizeReport::hasCollapsed() const {
  return after.distance && after.distance->sqnr() < 3 && after.distance->agreement().value_or(0) < 0.5;
}

std::vector<std::vector<std::string>> trialRows(const QuantizeReport& report) {
  std::vector<std::vector<std::string>> rows{{"model", "bytes", "arena", "same class", "SQNR"}};
  std::vector trials{report.before, report.after};
  trials.insert(trials.end(), report.others.begin(), report.others.end());
  for (const auto& [title, bytes, arena, distance] : trials)
    rows.push_back({title, groupedDigits(bytes), arena ? groupedDigits(*arena) : "unknown",
                    distance && distance->agreement() ? fmt::format("{:.1f}%", 100 * *distance->agreement()) : "-",
                    !distance             ? "-"
                    : distance->isExact() ? "exact"
                                          : fmt::format("{:.1f} dB", distance->sqnr())});
  return rows;
}

QuantizeReport quantizeModel(Model& model, const QuantizeOptions& options, const Progress& progress) {
  const bool hasSamples = !options.samples.inputs.isEmpty();
  const bool keepsFloats = !hasSamples || options.activations == Activations::Float;
  require(options.weightBits == 4 || options.weightBits == 8 || options.weightBits == 16,
          "weights can have 4, 8 or 16 bits");
  require(options.weightBits != 16 || keepsFloats, "FLOAT16 weights go with --activations float");
  require(options.blockSize == 0 ||
              (options.weightBits == 4 && keepsFloats && options.blockSize > 0 && options.blockSize % 32 == 0),
          "blocks go with --weights 4 and float activations, and their size is a multiple of 32");
  require(!keepsFloats || !isQuantizedType(options.portType.value_or(ElementType::Float32)),
          "integer inputs and outputs need quantized activations");
  require(compressedTensors(model).empty() && encodedTensors(model).empty(),
          "its weights are compressed; quantize the model that it was made from");
  if (options.reference) requireSameEnds(model, *options.reference);
  return QuantizeRun(model, options, progress).run(model);
}

}  // namespace flatlens
