// Operators that call subgraphs, against those subgraphs.

#include "core/base/text.h"
#include "core/model/references.h"
#include "core/tools/check/checks.h"

namespace flatlens {
namespace {

void requireSameTypes(const Subgraph& caller, std::span<const TensorId> operands, const Subgraph& callee,
                      std::span<const TensorId> ports, std::string_view noun) {
  require(operands.size() == ports.size(), "has {} but needs {}", counted(ports.size(), noun), operands.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    const Tensor* operand = caller.tensors.find(operands[i]);
    const Tensor* port = callee.tensors.find(ports[i]);
    if (operand && port && memoryType(operand->type) != memoryType(port->type))
      fail("has {} as {} {} but needs {}", port->type, noun, i, operand->type);
  }
}

bool isOneBoolean(const Tensor* tensor) {
  return tensor && tensor->type == ElementType::Bool &&
         std::ranges::all_of(tensor->shape, [](int32_t size) { return size == 1; });
}

void requireMatchingPorts(const Subgraph& caller, const Operator& op, const OpSpec& spec, std::string_view role,
                          const Subgraph& callee) {
  const auto arguments = std::span(op.inputs).subspan(std::min(spec.firstArgument(), op.inputs.size()));
  requireSameTypes(caller, arguments, callee, callee.inputs, "input");
  if (spec.call == Call::Loop && role == "cond") {
    require(callee.outputs.size() == 1 && isOneBoolean(callee.tensors.find(callee.outputs[0])) &&
                callee.tensors[callee.outputs[0]].shape.size() <= 1,
            "must give exactly one BOOL");
    return;
  }
  requireSameTypes(caller, op.outputs, callee, callee.outputs, "output");
  if (spec.call == Call::Loop) requireSameTypes(caller, arguments, callee, callee.outputs, "output");
}

/// By subgraph id: a number that it shares with just the subgraphs that it leads to and that lead back to it.
/// This is Kosaraju's method, with stacks of its own because a file says how deep calls go.
std::vector<int32_t> callCircles(const Model& model) {
  const size_t count = model.subgraphs.idLimit();
  std::vector<std::vector<int32_t>> callees(count), callers(count);
  for (const SubgraphId id : model.subgraphs.ids())
    for (const OperatorId op : model.subgraphs[id].order)
      for (const SubgraphCall& call : calledSubgraphs(model[OperatorRef{id, op}])) {
        if (!model.subgraphs.find(call.subgraph)) continue;
        callees[id.value].push_back(call.subgraph.value);
        callers[call.subgraph.value].push_back(id.value);
      }

  std::vector<int32_t> finished;
  std::vector<bool> seen(count);
  for (int32_t root = 0; root < count; ++root) {
    if (seen[root]) continue;
    for (std::vector path{root}; !path.empty();) {
      seen[path.back()] = true;
      std::vector<int32_t>& untried = callees[path.back()];
      while (!untried.empty() && seen[untried.back()]) untried.pop_back();
      if (untried.empty()) {
        finished.push_back(path.back());
        path.pop_back();
      } else {
        path.push_back(untried.back());
      }
    }
  }

  std::vector<int32_t> circles(count, -1);
  std::ranges::reverse(finished);
  for (const int32_t root : finished)
    for (std::vector pending{root}; !pending.empty();) {
      const int32_t member = pending.back();
      pending.pop_back();
      if (circles[member] >= 0) continue;
      circles[member] = root;
      pending.insert(pending.end(), callers[member].begin(), callers[member].end());
    }
  return circles;
}

void checkCall(Findings& findings, OperatorRef ref, const std::vector<SubgraphCall>& calls,
               const std::vector<int32_t>& circles) {
  const Model& model = findings.model;
  const Subgraph& caller = model.subgraphs[ref.subgraph];
  const Operator& op = caller.operators[ref.id];
  const OpSpec& spec = opSpec(op);
  const auto reject = [&](std::string_view code, const std::string& message) {
    findings.runError(code, ref, message);
    findings.malformed.insert(ref);
  };
  if (spec.callsSubgraphs() && calls.empty()) reject("missing-subgraph", "its options name no subgraph");
  if (spec.call == Call::Loop && calls.size() == 2 && calls[0].subgraph == calls[1].subgraph)
    reject("call-mismatch", "its condition and its body are the same subgraph");
  if (spec.call == Call::Branch && !op.inputs.empty() && !isOneBoolean(caller.tensors.find(op.inputs[0])))
    reject("call-mismatch", "its condition must be one BOOL");
  for (const SubgraphCall& call : calls) {
    const Subgraph* callee = model.subgraphs.find(call.subgraph);
    if (!callee) {
      reject("missing-subgraph", fmt::format("its {} subgraph does not exist", call.role));
    } else if (circles[call.subgraph.value] == circles[ref.subgraph.value]) {
      reject("recursion",
             fmt::format("its {}, {}, leads back to this operator", call.role, describe(model, call.subgraph)));
    } else if (spec.callsSubgraphs()) {
      try {
        requireMatchingPorts(caller, op, spec, call.role, *callee);
      } catch (const Error& error) {
        reject("call-mismatch", fmt::format("its {}, {}, {}", call.role, describe(model, call.subgraph), error.what()));
      }
    }
  }
}

}  // namespace

void checkCalls(Findings& findings) {
  const std::vector<int32_t> circles = callCircles(findings.model);
  for (const SubgraphId id : findings.model.subgraphs.ids()) {
    const Subgraph& subgraph = findings.model.subgraphs[id];
    for (const OperatorId op : subgraph.order) {
      const std::vector<SubgraphCall> calls = calledSubgraphs(subgraph.operators[op]);
      if (!calls.empty() || opSpec(subgraph.operators[op]).callsSubgraphs())
        checkCall(findings, {id, op}, calls, circles);
    }
  }
}

}  // namespace flatlens
