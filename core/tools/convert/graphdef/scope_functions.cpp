// Nodes that call functions. A call is replaced by the function's nodes.

#include "core/base/text.h"
#include "core/tools/convert/graphdef/conversion_limits.h"
#include "core/tools/convert/graphdef/draft.h"
#include "core/tools/convert/graphdef/scope.h"

namespace flatlens::lowering {
namespace {

/// Functions that each call the next twice describe a huge graph in a few bytes, so this is asked before converting.
int64_t inlinedSize(Conversion& conversion, SubgraphId id, int depth) {
  if (const auto known = conversion.inlinedSizes.find(id); known != conversion.inlinedSizes.end()) return known->second;
  const Subgraph& function = conversion.model.subgraphs[id];
  if (depth > limits::graphNesting)
    throw PastConversionLimit(fmt::format("function '{}' calls itself, or calls nest past the limit of {}",
                                          printable(function.name), limits::graphNesting));
  int64_t size = 0;
  for (const OperatorId node : function.order) {
    ++size;
    for (const SubgraphCall& call : calledSubgraphs(function.operators[node]))
      size += inlinedSize(conversion, call.subgraph, depth + 1);
    if (size > limits::convertedNodes)
      throw PastConversionLimit(fmt::format("with those it calls, function '{}' is past the limit of {} nodes",
                                            printable(function.name), limits::convertedNodes));
  }
  return conversion.inlinedSizes[id] = size;
}

std::vector<SubgraphCall> functionsOf(const Operator& node, std::string_view options) {
  require(node.options.is(options), "a function that it calls is not in the file");
  return calledSubgraphs(node);
}

}  // namespace

Values Scope::callFunction(SubgraphId function, const Region* region, const std::string& name,
                           const Values& arguments) {
  inlinedSize(conversion_, function, 0);
  const Subgraph& graph = conversion_.model.subgraphs[function];
  require(graph.inputs.size() == arguments.size(), "function '{}' takes {} but is given {}", printable(graph.name),
          counted(graph.inputs.size(), "argument"), arguments.size());
  Scope scope(conversion_, function, region, name + "/", depth_ + 1);
  for (size_t i = 0; i < arguments.size(); ++i) scope.bind(graph.inputs[i], arguments[i]);
  Values results;
  for (const TensorId output : graph.outputs) results.push_back(scope.result(output));
  return results;
}

Values Scope::lowerCall(const Operator& node, const Values& arguments) {
  return callFunction(functionsOf(node, "CallOptions")[0].subgraph, draft_.region(), std::string(draft_.name()),
                      arguments);
}

Values Scope::lowerIf(const Operator& node, const Values& inputs) {
  const std::vector<SubgraphCall> branches = functionsOf(node, "IfOptions");
  Value* predicate = Node(draft_, source_.graph, node, inputs).input(0);
  require(predicate->form.shape().value_or(Shape()).empty() || predicate->element() == ElementType::Bool,
          "its condition must be a scalar");
  const Values arguments(inputs.begin() + 1, inputs.end());
  const Region* region = draft_.region();
  const std::string name = draft_.name();
  if (predicate->constant && predicate->constant->rank() == 0)
    return callFunction(branches[predicate->constant->number(0) != 0 ? 0 : 1].subgraph, region, name, arguments);

  const Region* thenRegion = draft_.newRegion(region);
  Step* choice = newChoice(draft_, predicate, thenRegion, draft_.newRegion(region));
  std::array<Values, 2> results;
  for (const size_t i : {0, 1})
    results[i] = callFunction(branches[i].subgraph, choice->bodies[i].region, choice->bodies[i].name, arguments);
  require(results[0].size() == results[1].size(), "its branches give different numbers of values");
  draft_.moveTo(region, name);
  int stage = 0;
  for (size_t i = 0; i < results[0].size(); ++i)
    stage = std::max(stage, addChoiceResult(draft_, *choice, results[0][i], results[1][i])->stage);
  for (Value* output : choice->outputs) output->stage = stage;
  return choice->outputs;
}

Values Scope::lowerWhile(const Operator& node, const Values& inputs) {
  const std::vector<SubgraphCall> functions = functionsOf(node, "WhileOptions");
  const SourceGraph& body = conversion_.source(functions[1].subgraph);
  require(body.graph.inputs.size() == inputs.size() && body.graph.outputs.size() == inputs.size(),
          "its body must take and give {}", counted(inputs.size(), "value"));
  // Weights are passed from round to round too. Taking them from outside keeps them constants.
  std::vector<size_t> changing;
  for (size_t i = 0; i < inputs.size(); ++i)
    if (body.origin(body.graph.outputs[i]) != body.graph.inputs[i]) changing.push_back(i);
  const auto changingOf = [&](const Values& all) {
    Values some;
    for (const size_t i : changing) some.push_back(all[i]);
    return some;
  };
  const auto withUnchanging = [&](const Values& some) {
    Values all = inputs;
    for (size_t i = 0; i < changing.size(); ++i) all[changing[i]] = some[i];
    return all;
  };
  return withUnchanging(newLoop(
      draft_, changingOf(inputs),
      [&](const Region* region, const std::string& name, const Values& parameters) {
        return callFunction(functions[0].subgraph, region, name, withUnchanging(parameters));
      },
      [&](const Region* region, const std::string& name, const Values& parameters) {
        return changingOf(callFunction(functions[1].subgraph, region, name, withUnchanging(parameters)));
      }));
}

}  // namespace flatlens::lowering
