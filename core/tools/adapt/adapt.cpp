#include "core/tools/adapt/adapt.h"

#include "core/analysis/data_flow.h"
#include "core/analysis/propagation.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/model/references.h"
#include "core/tools/check/validator.h"

namespace flatlens {
namespace {

/// Rewrites feed each other, as when a loop in a composite has a Flex operator, but not for long.
constexpr int mostCuringRounds = 40;

/// Drops what the rewrite has left without a use, and no more.
void tidyAfterRewrite(Model& model, const Model& before) {
  const std::set<SubgraphId> wasReached = reachableSubgraphs(before, entrySubgraphs(before)),
                             isReached = reachableSubgraphs(model, entrySubgraphs(model));
  for (const SubgraphId id : model.subgraphs.ids())
    if (!isReached.contains(id) && (wasReached.contains(id) || !before.subgraphs.find(id)))
      model.subgraphs.remove(id);
    else if (&model.subgraphs[id] != before.subgraphs.find(id))
      removeDeadOperators(model, id);
  propagateShapes(model, before, {});
}

void takeSizesOfSamples(Model& model, const Trials& trials) {
  std::map<TensorRef, Shape> sizes;
  for (const auto& [entry, inputs] : trials.calls)
    for (size_t i = 0; i < inputs.size(); ++i) {
      const TensorRef port{entry, model.subgraphs[entry].inputs[i]};
      require(sizes.try_emplace(port, inputs[i]->shape()).first->second == inputs[i]->shape(),
              "the samples of {} differ in size, so it cannot be fixed", describe(model, port));
      if (model[port].shape != inputs[i]->shape()) declareShape(model.edit(port), inputs[i]->shape());
    }
}

std::string distanceText(const std::variant<TrialOutputs, std::string>& before,
                         const std::variant<TrialOutputs, std::string>& after) {
  if (const auto* why = std::get_if<std::string>(&before)) return "not measured, since the model did not run: " + *why;
  if (const auto* why = std::get_if<std::string>(&after)) fail("the result does not run: {}", *why);
  return OutputDistance(std::get<TrialOutputs>(before), std::get<TrialOutputs>(after)).text();
}

}  // namespace

Adaptation::Adaptation(Model model, Demands demands, Trials trials, Progress progress)
    : model_(std::move(model)),
      demands_(std::move(demands)),
      trials_(std::move(trials)),
      progress_(std::move(progress)) {}

Adaptation::Outcome Adaptation::outcomeOf(const Model& model, const Target& target) const {
  try {
    require(!trials_.calls.empty(), "its inputs cannot be made up");
    return outputsOfTrials(std::make_shared<const Model>(model), target, trials_, progress_);
  } catch (const Error& error) {
    return error.what();
  }
}

bool Adaptation::apply(const Rewrite& rewrite, const OperatorScope& scope) {
  Model changed = model_;
  if (rewrite.name == "static-shapes") takeSizesOfSamples(changed, trials_);
  const int changes = rewrite.apply(changed, scope);
  return changes > 0 && accept(rewrite, std::move(changed), changes);
}

bool Adaptation::accept(const Rewrite& rewrite, Model changed, int changes) {
  tidyAfterRewrite(changed, model_);
  if (!original_) latest_ = original_ = outcomeOf(model_, referenceTarget);
  Outcome outcome = outcomeOf(changed, referenceTarget);
  const std::string distance = within(rewrite.name, [&] { return distanceText(*latest_, outcome); });
  require(!rewrite.isExact || distance == "exact" || latest_->index() == 1, "{} would change the outputs, with {}",
          rewrite.name, distance);
  steps_.push_back(fmt::format("{}: {}; {}", rewrite.name, counted(changes, "change"), distance));
  latest_ = std::move(outcome);
  model_ = std::move(changed);
  return true;
}

OperatorScope Adaptation::refused() const {
  return [demands = demands_](const Model& model, OperatorRef ref) { return !demands.objection({model, ref}).empty(); };
}

int64_t Adaptation::countOperators(const Model& model, const OperatorScope& scope) const {
  int64_t count = 0;
  for (const SubgraphId id : model.subgraphs.ids())
    count += std::ranges::count_if(model.subgraphs[id].order, [&](OperatorId op) { return scope(model, {id, op}); });
  return count;
}

void Adaptation::cureOperators(bool fixesShapes) {
  const auto helps = [&](const Rewrite& rewrite) {
    // One scale costs accuracy, and every target has another cure.
    return rewrite.name != "per-tensor-scales" && (fixesShapes || rewrite.name != "static-shapes") &&
           apply(rewrite, refused());
  };
  for (int round = 0; round < mostCuringRounds && !obstacles().empty(); ++round)
    if (std::ranges::none_of(allRewrites(), helps)) return;
}

void Adaptation::cure() {
  const bool isMicro = demands_.target->runtime == Runtime::Micro;
  if ((isMicro || !demands_.release.empty()) && !isAllInline(model_)) {
    storeWeightsInline(model_);
    steps_.emplace_back("store-weights inline: exact");
  }
  if (isMicro) keepFirstEntry();
  // TFLite Micro resizes nothing. Elsewhere, dynamic axes stay unless they are in the way.
  cureOperators(isMicro);
  if (const int64_t left = countOperators(model_, refused()); left > 0 && !isMicro) {
    Adaptation fixed = *this;
    fixed.cureOperators(true);
    if (countOperators(fixed.model_, refused()) < left) *this = std::move(fixed);
  }
  if (demands_.target->runtime == Runtime::LiteRt) closeDelegateGaps();
  apply(findRewrite("remove-transposes"), {});
}

/// TFLite Micro cannot run the others, yet gives them room, and its planner may crash on them.
void Adaptation::keepFirstEntry() {
  const Model before = model_;
  std::erase_if(trials_.calls, [&](const Trials::Call& call) { return call.entry != model_.mainSubgraph(); });
  for (const Signature& signature : before.signatures)
    if (signature.subgraph != model_.mainSubgraph())
      steps_.push_back(fmt::format("the signature '{}' is removed, since TFLite Micro runs only the first subgraph",
                                   printable(signature.key)));
  if (std::erase_if(model_.signatures, [&](const Signature& each) { return each.subgraph != model_.mainSubgraph(); }) >
      0)
    tidyAfterRewrite(model_, before);
}

/// Type by type, and only where all that it writes goes to the delegate.
void Adaptation::closeDelegateGaps() {
  const auto leftOutOf = [&](const Model& model) {
    std::set<OperatorRef> leftOut;
    for (const SubgraphId id : model.subgraphs.ids()) {
      const Placements placements = demands_.target->place(model, id);
      for (const OperatorId op : model.subgraphs[id].order)
        if (!placements[op.value].isDelegated) leftOut.insert({id, op});
    }
    return leftOut;
  };
  for (bool improves = true; std::exchange(improves, false);) {
    std::set<std::string> types;
    for (const OperatorRef op : leftOutOf(model_)) types.insert(model_[op].type());
    for (const std::string& type : types)
      for (const Rewrite* rewrite : {&findRewrite("merge-axes"), &findRewrite("expand-ops")}) {
        const std::set<OperatorRef> leftOut = leftOutOf(model_);
        Model changed = model_;
        const int changes = rewrite->apply(changed, [&](const Model& model, OperatorRef op) {
          return leftOut.contains(op) && model[op].type() == type;
        });
        if (changes > 0 && leftOutOf(changed).size() + changes <= leftOut.size() &&
            countOperators(changed, refused()) <= countOperators(model_, refused()))
          improves = accept(*rewrite, std::move(changed), changes);
      }
  }
}

std::string Adaptation::verdict() const {
  const Target& target = targetThatRuns(model_, *demands_.target);
  return fmt::format("on {}, against the original on the reference kernels: {}", target.name,
                     distanceText(original_.value_or(outcomeOf(model_, referenceTarget)), outcomeOf(model_, target)));
}

std::vector<std::string> Adaptation::obstacles() const {
  std::vector<std::string> found;
  std::set<std::string> causes;
  std::set<EntityRef> named;
  for (const SubgraphId id : model_.subgraphs.ids())
    for (const OperatorId op : model_.subgraphs[id].order) {
      const OperatorRef ref{id, op};
      const std::string why = demands_.objection({model_, ref});
      if (why.empty()) continue;
      named.insert(ref);
      if (causes.insert(model_[ref].type() + why).second) found.push_back(describe(model_, ref) + ": " + why);
    }
  for (const Problem& problem : checkModel(model_, {}, *demands_.target))
    if (problem.severity == Severity::Error && !named.contains(problem.where)) found.push_back(problem.message);
  return found;
}

void offerCures(const Model& model, const Target& target, std::vector<Problem>& problems) {
  constexpr int mostTried = 20;
  const auto isDamage = [](const Problem& problem) {
    return problem.severity == Severity::Error && !problem.onlyInLiteRt && !problem.code.starts_with("micro-") &&
           !problem.code.starts_with("litert-");
  };
  if (!model.format->isForLiteRt || std::ranges::any_of(problems, isDamage)) return;
  for (int tried = 0; Problem & problem : problems) {
    const auto* op = std::get_if<OperatorRef>(&problem.where);
    if (problem.severity != Severity::Error || !problem.fix.empty() || !op || ++tried > mostTried) continue;
    for (const Rewrite& rewrite : allRewrites()) {
      Model changed = model;
      try {
        if (rewrite.apply(changed, [&](const Model&, OperatorRef each) { return each == *op; }) == 0) continue;
      } catch (const Error&) {
        continue;
      }
      const bool mendsShape = problem.code == "micro-shape" && rewrite.name == "static-shapes";
      if (!mendsShape && changed.find(*op) && !Demands{&target}.objection({changed, *op}).empty()) continue;
      problem.fix = {std::string(rewrite.name), "--target", std::string(target.name)};
      break;
    }
  }
}

}  // namespace flatlens
