#include "core/ops/executorch/entries.h"

#include <set>

#include "core/base/text.h"
#include "core/ops/cost.h"

namespace flatlens::et {
namespace {

Recipe recipeOf(const OpContext& op) {
  Composer composer(op);
  Terms results = op.spec().formAs<KernelForm>()->compose(composer);
  return std::move(composer).finish(std::move(results));
}

OutputTypes recipeRule(const OpContext& op) {
  const Recipe recipe = recipeOf(op);
  OutputTypes types;
  for (const Term result : recipe.results) types.push_back(recipe.slots[result.value].type);
  return types;
}

double recipeCost(const OpContext& op, const Shape& /*output*/) {
  try {
    const Recipe recipe = recipeOf(op);
    double cost = 0;
    for (const Recipe::Step& step : recipe.steps)
      if (step.native) cost += declaredMultiplyAccumulates(recipe.parts, {SubgraphId(0), step.native});
    return cost;
  } catch (const Error&) {
    return 0;
  } catch (const ValueNotKnown&) {
    return 0;
  }
}

Evaluate prepareRecipe(const KernelSetup& op, KernelSet kernels) {
  Evaluate evaluate = evaluatorOf(recipeOf(op), kernels);
  if (!op.spec().hasEffects || !op.declaredInput(0).isVariable) return evaluate;
  require(op.outputArrayType() == op.arrayType(0), "its result does not fit the state that it replaces");
  return [evaluate](KernelCall& call) {
    ArrayPtr result;
    KernelCall inner(call, {&result, 1}, call.resources(), call.threads());
    evaluate(inner);
    dispatchReal(result->type(),
                 [&]<typename T>() { std::ranges::copy(result->values<T>(), call.state<T>(0).begin()); });
    call.setOutput(0, *result);
  };
}

constexpr Kernel recipeKernel{
    .types = anyType,
    .prepare = [](const KernelSetup& op) { return prepareRecipe(op, KernelSet::Reference); },
    .fast = [](const KernelSetup& op, const simd::Routines&) { return prepareRecipe(op, KernelSet::Fast); }};

const char* lasting(std::string_view text) {
  static std::set<std::string> texts;
  return texts.emplace(text).first->c_str();
}

}  // namespace

Entry enter(Catalog& ops, std::string_view type, Category category, std::string_view parameters, Compose compose) {
  KernelForm form{.compose = compose};
  Roles roles;
  const char* others = "input";
  for (const std::string_view word : split(parameters, ' ')) {
    if (word.empty()) continue;
    const size_t stars = word.find_first_not_of('*');
    const auto kind = static_cast<KernelForm::Kind>(stars);
    form.parameters.push_back({std::string(word.substr(stars)), kind});
    if (kind == KernelForm::Kind::Tensor) roles.push_back(maybe(lasting(word.substr(stars))));
    if (kind == KernelForm::Kind::TensorList) others = lasting(word.substr(stars));
  }
  roles.push_back(many(others));
  const char* help = type.starts_with("xnn::") ? "A node that XNNPACK computes." : "A kernel of ExecuTorch.";
  Entry entry = ops.add(lasting(type), category, roles, "", help).outputs({many("output")}).dataInput(0).form(form);
  if (!compose || type.ends_with('_')) entry.hasEffects();
  if (compose) entry.computes(recipeRule, recipeKernel);
  return category == Category::Layer && compose ? entry.costs(recipeCost) : entry;
}

std::string delegateType(std::string_view backend) { return fmt::format("delegate::{}", backend); }

}  // namespace flatlens::et
