// Edits that make a runtime take the model.

#include "core/tools/adapt/adapt.h"

#include "core/base/text.h"
#include "core/model/references.h"
#include "core/targets/litert/versions.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/tools/edit/editing.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

Demands demandsOf(const Editing& e) {
  Demands demands{&e.target(referenceTarget), e.option("--runtime").value_or("")};
  require(demands.release.empty() || demands.target->runtime != Runtime::Micro,
          "--runtime names a release of TensorFlow Lite, and TFLite Micro has none");
  require(!e.has("--runtime") || within("--runtime", [&] { return isLaterRelease(demands.release, "1.4"); }),
          "--runtime takes a release such as 2.14");
  const std::string list = e.option("--only-ops").value_or("");
  for (const std::string_view type : listItems(list))
    demands.onlyOperators.insert(makeOperatorCode(trimmed(type))->type);
  require(!e.has("--only-ops") || !demands.onlyOperators.empty(), "--only-ops needs a list, such as CONV_2D,ADD");
  return demands;
}

Adaptation startAdaptation(Editing& e) {
  constexpr int64_t mostSamples = 32, largeModel = 300'000'000;
  requireSound(e.before);
  require(e.before.format->isForLiteRt, "convert it to .tflite first");
  require(compressedTensors(e.before).empty(), "its weights are compressed; adapt the model that it was made from");
  Trials trials;
  if (const SampleRequest request = requestedSamples(e); !request.inputs.isEmpty()) {
    std::vector<std::string> notes;
    trials = sampleTrials(e.before, request, {}, mostSamples, notes, e.progress);
  } else {
    try {
      trials = randomTrials(e.before, totalMultiplyAccumulates(e.before) > largeModel ? 2 : 8);
    } catch (const Error& error) {
      e.note({}, fmt::format("there are no random inputs to measure on: {}", error.what()));
    }
  }
  return {e.before, demandsOf(e), std::move(trials), e.progress};
}

void finishAdaptation(Editing& e, const Adaptation& adaptation) {
  e.model = adaptation.model();
  for (const std::string& step : adaptation.steps())
    e.note({}, e.verb() == "adapt" ? step : step.substr(e.verb().size() + 2));
}

void adapt(Editing& e) {
  Adaptation adaptation = startAdaptation(e);
  adaptation.cure();
  const std::vector<std::string> obstacles = adaptation.obstacles();
  require(obstacles.empty() || e.has("--partial"), "no cure is known for {}; --partial keeps what can be done",
          printable(fmt::to_string(fmt::join(obstacles, "; nor for "))));
  finishAdaptation(e, adaptation);
  for (const std::string& obstacle : obstacles) e.note({}, "no cure is known for " + printable(obstacle));
  if (e.has("--runtime")) {
    // A runtime also looks up the codes that no operator has.
    const std::string release = *e.option("--runtime");
    std::erase_if(e.model.operatorCodes, [&](const OperatorCodePtr& code) {
      const std::string since = firstReleaseWith(code->type, code->version);
      return code->custom.empty() && (since.empty() || isLaterRelease(since, release));
    });
  }
  e.note({}, adaptation.steps().empty() ? "it needs no change" : adaptation.verdict());
}

void applyRewrite(Editing& e) {
  const Rewrite& rewrite = findRewrite(e.verb());
  std::set<OperatorRef> chosen;
  for (const size_t argument : e.flagged("--op")) chosen.insert(e.op(argument));
  Adaptation adaptation = startAdaptation(e);
  OperatorScope scope = [&](const Model&, OperatorRef op) { return chosen.empty() || chosen.contains(op); };
  if (chosen.empty() && rewrite.reach == Rewrite::Reach::WhereRefused) scope = adaptation.refused();
  require(adaptation.apply(rewrite, scope) || chosen.empty(), "it does not apply to {}",
          chosen.empty() ? "" : describe(e.before, *chosen.begin()));
  finishAdaptation(e, adaptation);
  if (adaptation.steps().empty()) e.note({}, "it finds nothing to change");
}

}  // namespace

std::vector<EditVerb> adaptVerbs() {
  std::vector<EditVerb> verbs{{"adapt", "[--runtime VERSION] [--only-ops LIST] [--partial] [--target NAME] [SAMPLES]",
                               "Rewrites the model so that the target runs it, and measures each step.", adapt}};
  for (const Rewrite& rewrite : allRewrites())
    verbs.push_back({rewrite.name, "[--op OP]... [--target NAME] [SAMPLES]", rewrite.help, applyRewrite});
  return verbs;
}

}  // namespace flatlens
