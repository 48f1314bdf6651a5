#include "core/tools/edit/resize/resize_stage.h"

#include "core/analysis/data_flow.h"
#include "core/analysis/propagation.h"
#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/ops/state_names.h"
#include "core/tools/edit/resize/size_patcher.h"

namespace flatlens {
namespace {

bool readsVariable(const Operator& op) {
  return opSpec(op).has(Trait::OnVariable) && opSpec(op).has(Trait::ReadsState);
}

bool assignsVariable(const Operator& op) {
  return opSpec(op).has(Trait::OnVariable) && opSpec(op).has(Trait::WritesState);
}

class ResizeStage {
 public:
  ResizeStage(Editing& editing, std::optional<BatchChange> batch, OperatorRef& firstGuess, bool isText)
      : e_(editing),
        model_(editing.model),
        former_(editing.model),
        batch_(batch),
        firstGuess_(firstGuess),
        isText_(isText) {}

  void run(const InputShapes& shapes) {
    const size_t noteCount = e_.notes.size();
    // An attempt shows which loop constants and variables have to grow, and the next starts with them grown.
    for (size_t known = SIZE_MAX; known != grownArguments_.size() + grownVariables_.size();) {
      known = grownArguments_.size() + grownVariables_.size();
      model_ = former_;
      e_.notes.resize(noteCount);
      try {
        attempt(shapes);
      } catch (const Error&) {
        if (known == grownArguments_.size() + grownVariables_.size()) throw;
      }
    }
  }

 private:
  void attempt(const InputShapes& shapes) {
    for (const auto& [input, shape] : shapes) declareShape(model_.edit(input), shape);
    unsure_.clear();
    ConstantInputs constants(e_);
    growLoopConstants(constants);
    growVariables(constants);
    SizePatcher patcher(e_, former_, batch_);
    patcher.keepsFirstPlace = isText_;
    const auto blockedBy = [&](OperatorRef ref) { return describe(model_, ref) + " blocks the resize"; };
    const auto prepare = [&](OperatorRef ref) {
      try {
        patcher.patch(ref);
        if (!firstGuess_.id) firstGuess_ = patcher.firstGuess();
      } catch (const Error& error) {
        fail("{}: {}", blockedBy(ref), error.what());
      }
    };
    const auto inspect = [&](OperatorRef ref, const Inferred& inferred) {
      try {
        inspectOperator(patcher, ref, inferred);
      } catch (const Error& error) {
        fail("{}: {}", blockedBy(ref), error.what());
      }
    };
    propagateShapes(model_, former_, {.prepare = prepare, .inspect = inspect});
  }

  bool isResized(SubgraphId subgraph, TensorId id) const {
    const Tensor* former = former_.find(TensorRef{subgraph, id});
    return former && former->shape != model_[TensorRef{subgraph, id}].shape;
  }

  void inspectOperator(SizePatcher& patcher, OperatorRef ref, const Inferred& inferred) {
    const Operator& op = model_[ref];
    const bool resized = std::ranges::any_of(op.inputs, [&](TensorId input) { return isResized(ref.subgraph, input); });
    const bool isTimeMajor = batch_ && batch_->reading == BatchChange::Reading::TimeMajor;
    const bool loops = opSpec(op).call == Call::Loop;
    // A sequence is gathered from slices whose size only a run tells, and a run then proves the result.
    const auto isUnsure = [&](TensorId id) {
      const Tensor* tensor = model_.find(TensorRef{ref.subgraph, id});
      return unsure_.contains({ref.subgraph, id}) || (tensor && std::ranges::count(tensor->shapeSignature, -1) > 0);
    };
    if (isTimeMajor && !loops && !inferred.outputs &&
        (inferred.refusal.empty() || std::ranges::any_of(op.inputs, isUnsure))) {
      for (const TensorId output : op.outputs) unsure_.insert({ref.subgraph, output});
      return;
    }
    if (resized && batch_) noticeVariables(ref, !inferred.refusal.empty());
    if (!inferred.refusal.empty() && resized) fail("{}", inferred.refusal);
    if (assignsVariable(op)) requireVariableFits(ref);
    if (resized && loops && !inferred.outputs && noticeLoopConstants(ref)) fail("its constants have to grow");
    if (resized && loops && isTimeMajor) return settleSequences(ref);
    if (inferred.outputs) return patcher.observe(ref, *inferred.outputs);
    if (!resized) return;
    for (const TensorId output : op.outputs)
      if (const Tensor* tensor = model_.find(TensorRef{ref.subgraph, output}))
        require(std::ranges::count(tensor->shapeSignature, -1) > 0, "flatlens cannot tell what size its outputs take");
  }

  /// A variable that is assigned the batch, or no longer fits it, holds a state for each item.
  void noticeVariables(OperatorRef ref, bool refused) {
    const Subgraph& subgraph = former_.subgraphs[ref.subgraph];
    const Connections& connections = formerConnections(ref.subgraph);
    const Operator& op = subgraph.operators[ref.id];
    if (assignsVariable(op)) {
      if (const std::string name = usedStateName(subgraph, connections, op); !name.empty())
        grownVariables_.insert(name);
      return;
    }
    if (!refused) return;
    const std::vector<bool> sources = withAncestors(subgraph, {ref.id});
    for (const OperatorId id : subgraph.order)
      if (sources[id.value] && readsVariable(subgraph.operators[id]) &&
          isAssigned(subgraph, connections, subgraph.operators[id]))
        grownVariables_.insert(usedStateName(subgraph, connections, subgraph.operators[id]));
  }

  const Connections& formerConnections(SubgraphId id) {
    return formerConnections_.try_emplace(id, former_.subgraphs[id]).first->second;
  }

  static bool isAssigned(const Subgraph& subgraph, const Connections& connections, const Operator& read) {
    const std::string name = usedStateName(subgraph, connections, read);
    return !name.empty() && std::ranges::any_of(subgraph.order, [&](OperatorId id) {
      return assignsVariable(subgraph.operators[id]) &&
             usedStateName(subgraph, connections, subgraph.operators[id]) == name;
    });
  }

  void requireVariableFits(OperatorRef ref) {
    const Subgraph& subgraph = model_.subgraphs[ref.subgraph];
    const Operator& op = subgraph.operators[ref.id];
    if (op.inputs.size() != 2 || !isResized(ref.subgraph, op.inputs[1])) return;
    const Connections& connections = formerConnections(ref.subgraph);
    const std::string name = usedStateName(subgraph, connections, op);
    const Shape& assigned = subgraph.tensors[op.inputs[1]].shape;
    for (const OperatorId id : subgraph.order) {
      const Operator& read = subgraph.operators[id];
      if (!readsVariable(read) || read.outputs.empty() || usedStateName(subgraph, connections, read) != name) continue;
      const Shape& held = subgraph.tensors[read.outputs[0]].shape;
      require(held == assigned, "it would store {} in a variable of {}", shapeText(assigned), shapeText(held));
    }
  }

  void growVariables(ConstantInputs& constants) {
    if (grownVariables_.empty()) return;
    for (const SubgraphId subgraphId : former_.subgraphs.ids()) {
      const Subgraph& subgraph = former_.subgraphs[subgraphId];
      const Connections& connections = formerConnections(subgraphId);
      for (const OperatorId id : subgraph.order) {
        const Operator& op = subgraph.operators[id];
        if (!grownVariables_.contains(usedStateName(subgraph, connections, op))) continue;
        const bool reads = readsVariable(op);
        if (reads ? op.outputs.empty() : op.inputs.size() != 2) continue;
        const TensorRef state{subgraphId, reads ? op.outputs[0] : op.inputs[1]};
        const Tensor& tensor = former_[state];
        if (tensor.shape.empty() || tensor.shape[0] != batch_->from) continue;
        Shape grown = tensor.shape;
        grown[0] = batch_->to;
        if (reads) {
          e_.note(state, fmt::format("this state of {} becomes {}", shapeText(tensor.shape), shapeText(grown)));
          declareShape(model_.edit(state), grown);
        } else {
          growInitialValue(constants, {subgraphId, id}, 1);
        }
      }
    }
  }

  /// The value is a constant, or a constant that is quantized or dequantized first.
  void growInitialValue(ConstantInputs& constants, OperatorRef reader, size_t input) {
    const Subgraph& subgraph = former_.subgraphs[reader.subgraph];
    const Connections& connections = formerConnections(reader.subgraph);
    const TensorId id = subgraph.operators[reader.id].inputs[input];
    const Operator* producer = subgraph.operators.find(connections.producer(id));
    if (producer && (opSpec(*producer).has(Trait::Quantizes) || opSpec(*producer).has(Trait::Dequantizes)) &&
        !producer->inputs.empty() && subgraph.tensors.find(producer->inputs[0])) {
      reader.id = connections.producer(id);
      input = 0;
    }
    const Tensor& tensor = model_[TensorRef{reader.subgraph, model_[reader].inputs[input]}];
    if (model_.isConstant(tensor) && !tensor.shape.empty() && tensor.shape[0] == batch_->from)
      constants.replace(reader, input, repeatAlong(decodeConstant(model_, tensor), 0, batch_->to));
  }

  /// True when the body gives a new shape to a value that starts as a constant.
  bool noticeLoopConstants(OperatorRef ref) {
    const Operator& op = model_[ref];
    const std::vector<SubgraphCall> calls = calledSubgraphs(op);
    const Subgraph* body = calls.size() == 2 ? model_.subgraphs.find(calls[1].subgraph) : nullptr;
    if (!body || body->outputs.size() != op.inputs.size()) return false;
    bool noticed = false;
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const Tensor& start = model_[TensorRef{ref.subgraph, op.inputs[i]}];
      const Shape& next = body->tensors[body->outputs[i]].shape;
      if (model_.isConstant(start) && start.shape != next && start.shape.size() == next.size() &&
          isResized(calls[1].subgraph, body->outputs[i]))
        noticed |= grownArguments_.try_emplace({ref, i}, next).second;
    }
    return noticed;
  }

  /// What a loop's body gives in a size that only a run tells is a sequence [steps, batch, ...], and keeps its shape.
  void settleSequences(OperatorRef ref) {
    const Operator op = model_[ref];
    const SubgraphId body = calledSubgraphs(op).at(1).subgraph;
    require(op.outputs.size() == op.inputs.size() && model_.subgraphs[body].outputs.size() == op.inputs.size(),
            "it does not give what it takes");
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const Tensor start = model_[TensorRef{ref.subgraph, op.inputs[i]}];
      const TensorRef result{body, model_.subgraphs[body].outputs[i]};
      if (unsure_.contains(result) && model_.isConstant(start) && start.shape.size() > 1 &&
          start.shape[1] == batch_->from) {
        (grownArguments_[{ref, i}] = start.shape)[1] = batch_->to;
        fail("its constants have to grow");
      }
      if (unsure_.contains(result)) declareShape(model_.edit(result), start.shape);
      declareShape(model_.edit(TensorRef{ref.subgraph, op.outputs[i]}), start.shape);
    }
  }

  void growLoopConstants(ConstantInputs& constants) {
    for (const auto& [place, shape] : grownArguments_) {
      const auto& [loop, input] = place;
      Array value = decodeConstant(model_, model_[TensorRef{loop.subgraph, model_[loop].inputs[input]}]);
      e_.note(loop,
              fmt::format("its constant of {} is repeated to fill {}", shapeText(value.shape()), shapeText(shape)));
      for (size_t axis = 0; axis < shape.size(); ++axis)
        if (value.shape()[axis] != shape[axis]) value = repeatAlong(value, axis, shape[axis]);
      constants.replace(loop, input, value);
    }
  }

  Editing& e_;
  Model& model_;
  const Model former_;
  std::optional<BatchChange> batch_;
  OperatorRef& firstGuess_;
  bool isText_;
  std::set<TensorRef> unsure_;  ///< those whose shape only a run tells
  std::map<std::pair<OperatorRef, size_t>, Shape> grownArguments_;
  std::set<std::string> grownVariables_;
  std::map<SubgraphId, Connections> formerConnections_;
};

}  // namespace

void resizeStage(Editing& editing, const InputShapes& shapes, std::optional<BatchChange> batch, OperatorRef& firstGuess,
                 bool isText) {
  ResizeStage(editing, batch, firstGuess, isText).run(shapes);
}

}  // namespace flatlens
