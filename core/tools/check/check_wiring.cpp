// Who reads and writes each tensor, and in which order.

#include "core/analysis/data_flow.h"
#include "core/model/references.h"
#include "core/tools/check/checks.h"

namespace flatlens {
namespace {

class WiringCheck {
 public:
  WiringCheck(Findings& findings, SubgraphId id)
      : findings_(findings),
        model_(findings.model),
        id_(id),
        subgraph_(model_.subgraphs[id]),
        writers_(subgraph_.tensors.idLimit()),
        supplied_(subgraph_.tensors.idLimit()) {}

  void run() {
    checkPorts(subgraph_.inputs, "input");
    checkPorts(subgraph_.outputs, "output");
    for (const TensorId input : subgraph_.inputs)
      if (subgraph_.tensors.find(input)) supplied_[input.value] = true;
    for (const OperatorId op : subgraph_.order) checkOperands({id_, op});
    for (const OperatorId op : subgraph_.order)
      for (const TensorId input : subgraph_.operators[op].inputs)
        if (isDangling(input)) reportDanglingInput({id_, op}, {id_, input});
    for (const TensorId output : subgraph_.outputs)
      if (isDangling(output))
        findings_.runError("dangling-tensor", TensorRef{id_, output}, "it is an output, but nothing gives it a value")
            .fix = {"remove-output", referenceText(TensorRef{id_, output})};
    checkOrder();
    checkUse();
  }

 private:
  void checkPorts(const std::vector<TensorId>& ports, std::string_view noun) {
    for (size_t i = 0; i < ports.size(); ++i)
      if (ports[i] && !subgraph_.tensors.find(ports[i]))
        findings_.error("missing-tensor", id_, fmt::format("its {} {} is a tensor that does not exist", noun, i));
  }

  void checkOperands(OperatorRef ref) {
    const Operator& op = subgraph_.operators[ref.id];
    const auto isMissing = [&](TensorId tensor) { return tensor && !subgraph_.tensors.find(tensor); };
    if (std::ranges::any_of(op.inputs, isMissing) || std::ranges::any_of(op.outputs, isMissing) ||
        std::ranges::any_of(op.intermediates, isMissing)) {
      findings_.error("missing-tensor", ref, "it refers to a tensor that does not exist");
      findings_.malformed.insert(ref);
    }
    if (op.code->builtin < model_.format->lowestBuiltin)
      findings_.error("unknown-operator", ref, "only Circle has this operator");
    for (const TensorId output : op.outputs) {
      const Tensor* tensor = subgraph_.tensors.find(output);
      if (!tensor || tensor->isVariable) continue;
      if (writers_[output.value] || supplied_[output.value] || model_.isConstant(*tensor))
        reportSecondWriter(ref, output);
      writers_[output.value] = ref.id;
    }
  }

  void reportSecondWriter(OperatorRef writer, TensorId id) {
    const TensorRef ref{id_, id};
    const std::string name = describe(model_, writer);
    if (writers_[id.value]) {
      const std::string other = describe(model_, OperatorRef{id_, writers_[id.value]});
      findings_.runError("written-twice", ref, fmt::format("both {} and {} write it", other, name));
    } else if (supplied_[id.value]) {
      findings_.runError("written-twice", ref, fmt::format("it is an input, but {} writes it", name)).fix = {
          "remove-input", referenceText(ref)};
    } else {
      findings_.runError("written-twice", ref, fmt::format("it is a constant, but {} writes it", name)).fix = {
          "clear-data", referenceText(ref)};
    }
  }

  /// True once for each tensor that has elements but no source.
  bool isDangling(TensorId id) {
    const Tensor* tensor = subgraph_.tensors.find(id);
    if (!tensor || writers_[id.value] || supplied_[id.value]) return false;
    supplied_[id.value] = true;
    return !hasInitialValue(model_, *tensor) && std::ranges::find(tensor->shape, 0) == tensor->shape.end();
  }

  /// An NPU's program takes its scratch memory as such a tensor.
  void reportDanglingInput(OperatorRef reader, TensorRef tensor) {
    if (model_[reader].code->custom == "ethos-u" && model_[tensor].name.find("scratch") != std::string::npos) return;
    const std::string message = fmt::format("{} reads it, but nothing gives it a value", describe(model_, reader));
    findings_.runError("dangling-tensor", tensor, message).fix = {"add-input", referenceText(tensor)};
  }

  void checkOrder() {
    if (isInExecutionOrder(subgraph_)) return;
    if (const OperatorId op = findCycle(subgraph_)) {
      findings_.runError("cycle", OperatorRef{id_, op}, "it depends on its own output");
      return;
    }
    std::vector<bool> done(subgraph_.operators.idLimit());
    for (const OperatorId op : subgraph_.order) {
      for (const TensorId input : subgraph_.operators[op].inputs) {
        if (!subgraph_.tensors.find(input) || !writers_[input.value] || done[writers_[input.value].value]) continue;
        const std::string writer = describe(model_, OperatorRef{id_, writers_[input.value]});
        findings_
            .runError("wrong-order", OperatorRef{id_, op},
                      fmt::format("it runs before {}, whose output it reads", writer))
            .fix = {"sort-operators"};
        return;
      }
      done[op.value] = true;
    }
  }

  void checkUse() {
    if (!findings_.isReachable(id_)) {
      findings_.warning("unused-subgraph", id_, "nothing calls it and no signature names it").fix = {"delete-subgraph",
                                                                                                     locationText(id_)};
      return;
    }
    const std::vector<bool> live = liveOperators(model_, id_);
    std::vector<OperatorId> dead;
    std::ranges::copy_if(subgraph_.order, std::back_inserter(dead), [&](OperatorId op) { return !live[op.value]; });
    if (dead.empty()) return;
    const std::string others = dead.size() > 1 ? fmt::format(", nor on {} more before it", dead.size() - 1) : "";
    findings_.warning("dead-operator", OperatorRef{id_, dead.back()}, "no output depends on it" + others).fix = {
        "prune"};
  }

  Findings& findings_;
  const Model& model_;
  SubgraphId id_;
  const Subgraph& subgraph_;
  std::vector<OperatorId> writers_;
  std::vector<bool> supplied_;
};

}  // namespace

void checkWiring(Findings& findings, SubgraphId id) { WiringCheck(findings, id).run(); }

}  // namespace flatlens
