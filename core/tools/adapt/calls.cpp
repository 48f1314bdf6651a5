// Writing called subgraphs into their callers.

#include "core/analysis/data_flow.h"
#include "core/base/limits.h"
#include "core/model/connections.h"
#include "core/ops/op_spec.h"
#include "core/rewrite/folding.h"
#include "core/tools/adapt/rewrites.h"

namespace flatlens {
namespace {

/// Writes a subgraph's operators into its caller, as often as asked. The copies share its constants and variables.
class Inliner {
 public:
  Inliner(GraphWriter& writer, SubgraphId callee) : writer_(writer), callee_(writer.model.subgraphs[callee]) {}

  /// Gives the results, which are the `wanted` tensors where an operator computes them.
  std::vector<TensorId> write(std::span<const TensorId> arguments, std::span<const TensorId> wanted = {}) {
    std::map<TensorId, TensorId> copies;
    for (size_t i = 0; i < arguments.size(); ++i) copies[callee_.inputs.at(i)] = arguments[i];
    for (size_t i = 0; i < wanted.size(); ++i)
      if (!hasInitialValue(writer_.model, callee_.tensors[callee_.outputs.at(i)]))
        copies.try_emplace(callee_.outputs[i], wanted[i]);
    const auto copy = [&](TensorId& tensor) {
      if (!tensor) return;
      const bool isShared = !copies.contains(tensor) && hasInitialValue(writer_.model, callee_.tensors[tensor]);
      TensorId& known = (isShared ? shared_ : copies)[tensor];
      if (!known) known = adopted(tensor);
      tensor = known;
    };
    for (const OperatorId id : callee_.order) {
      Operator op = callee_.operators[id];
      for (auto* operands : {&op.inputs, &op.outputs, &op.intermediates}) std::ranges::for_each(*operands, copy);
      if (const OperatorId added = writer_.graph.operators.add(std::move(op)); !foldOperator(writer_, added, false))
        writer_.keep(added);
    }
    std::vector<TensorId> results = callee_.outputs;
    std::ranges::for_each(results, copy);
    return results;
  }

 private:
  TensorId adopted(TensorId id) {
    Tensor tensor = callee_.tensors[id];
    if (Record details = tensor.quantization.details(); details.is("BlockwiseQuantization")) {
      for (const char* field : {"scales", "zero_points"})
        if (const Tensor* part = callee_.tensors.find(TensorId(details.integer(field))))
          details.setInteger(field, writer_.adopted(*part).value);
      tensor.quantization.rest.setTable("details", std::move(details));
    }
    return writer_.adopted(std::move(tensor));
  }

  GraphWriter& writer_;
  const Subgraph callee_;
  std::map<TensorId, TensorId> shared_;
};

SubgraphId calleeFor(const Operator& op, std::string_view role) {
  const std::vector<SubgraphCall> calls = calledSubgraphs(op);
  const auto found = std::ranges::find(calls, role, &SubgraphCall::role);
  return found == calls.end() ? SubgraphId() : found->subgraph;
}

void forwardResults(GraphWriter& writer, const Operator& op, const std::vector<TensorId>& results) {
  for (size_t i = 0; i < results.size(); ++i)
    if (results[i] != op.outputs.at(i)) writer.forward(op.outputs[i], results[i]);
}

/// False, with the writer spoilt, when the condition is not constant or the loop is too long.
bool writeRounds(GraphWriter& writer, const Operator& op) {
  constexpr size_t mostOperators = 100'000;
  Inliner condition(writer, calleeFor(op, "cond")), body(writer, calleeFor(op, "body"));
  const size_t bodySize = writer.model.subgraphs[calleeFor(op, "body")].order.size();
  std::vector<TensorId> values = op.inputs;
  for (int round = 0;; ++round) {
    const TensorId goesOn = condition.write(values).at(0);
    if (!writer.isConstant(goesOn)) return false;
    if (writer.value(goesOn).number(0) == 0) break;
    if (round == limits::unrolledSteps || round * bodySize > mostOperators) return false;
    values = body.write(values);
  }
  forwardResults(writer, op, values);
  return true;
}

/// A callee's variable tensors belong to it, whoever calls.
bool sharesState(const Model& model, const Operator& op) {
  return std::ranges::any_of(calledSubgraphs(op), [&](const SubgraphCall& call) {
    const Subgraph& callee = model.subgraphs[call.subgraph];
    const bool hasVariables =
        std::ranges::any_of(callee.tensors.ids(), [&](TensorId id) { return callee.tensors[id].isVariable; });
    int callers = 0;
    for (const SubgraphId id : hasVariables ? model.subgraphs.ids() : std::vector<SubgraphId>())
      for (const OperatorId each : model.subgraphs[id].order)
        callers += static_cast<int>(
            std::ranges::count(calledSubgraphs(model[OperatorRef{id, each}]), call.subgraph, &SubgraphCall::subgraph));
    return callers > 1;
  });
}

}  // namespace

bool inlineCall(GraphWriter& writer, OperatorId /*id*/, const Operator& op) {
  const OpSpec& spec = opSpec(op);
  SubgraphId callee;
  if (spec.call == Call::Plain) callee = calledSubgraphs(op).at(0).subgraph;
  if (spec.call == Call::Branch && writer.isConstant(op.inputs[0]))
    callee = calleeFor(op, writer.value(op.inputs[0]).number(0) != 0 ? "then" : "else");
  if (!callee || sharesState(writer.model, op)) return false;
  forwardResults(writer, op,
                 Inliner(writer, callee).write(std::span(op.inputs).subspan(spec.firstArgument()), op.outputs));
  return true;
}

bool unrollLoop(GraphWriter& writer, OperatorId /*id*/, const Operator& op) {
  if (opSpec(op).call != Call::Loop || sharesState(writer.model, op)) return false;
  {
    Model scratch = writer.model;
    if (GraphWriter trial(scratch, writer.id); !writeRounds(trial, op)) return false;
  }
  return writeRounds(writer, op);
}

}  // namespace flatlens
