// Giving inputs another size. The batch and the other sizes change in separate stages, since an axis of size 1 tells
// nothing about where it goes, and the batch is the only such axis whose way can be guessed.

#include "core/analysis/data_flow.h"
#include "core/analysis/propagation.h"
#include "core/edit/check.h"
#include "core/edit/resize/size_patcher.h"
#include "core/edit/verbs/families.h"
#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/model/usage.h"

namespace flatlens {
namespace {

using InputShapes = std::map<TensorRef, Shape>;

/// The options of the VAR_HANDLE behind a READ_VARIABLE or ASSIGN_VARIABLE, as a text; empty for other operators.
std::string variableOf(const Subgraph& subgraph, const Connections& connections, const Operator& op) {
  if (!op.type().ends_with("_VARIABLE") || op.inputs.empty()) return {};
  const Operator* handle = subgraph.operators.find(connections.producer(op.inputs[0]));
  if (!handle || !handle->options.is("VarHandleOptions")) return {};
  return fmt::format("{}/{}", handle->options.text("container"), handle->options.text("shared_name"));
}

class ResizeStage {
 public:
  ResizeStage(Editing& editing, std::optional<BatchChange> batch)
      : e_(editing), model_(editing.model), former_(editing.model), batch_(batch) {}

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
    ConstantInputs constants(e_);
    growLoopConstants(constants);
    growVariables(constants);
    SizePatcher patcher(e_, former_, batch_);
    const auto blockedBy = [&](OperatorRef ref) { return describe(model_, ref) + " blocks the resize"; };
    const auto prepare = [&](OperatorRef ref) {
      try {
        patcher.patch(ref);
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
    propagateShapes(model_, former_, {.evaluator = evaluateWithKernels, .prepare = prepare, .inspect = inspect});
  }

  bool isResized(SubgraphId subgraph, TensorId id) const {
    const Tensor* former = former_.find(TensorRef{subgraph, id});
    return former && former->shape != model_[TensorRef{subgraph, id}].shape;
  }

  void inspectOperator(SizePatcher& patcher, OperatorRef ref, const Inferred& inferred) {
    const Operator& op = model_[ref];
    const bool resized = std::ranges::any_of(op.inputs, [&](TensorId input) { return isResized(ref.subgraph, input); });
    if (resized && batch_) noticeVariables(ref, !inferred.refusal.empty());
    if (!inferred.refusal.empty() && resized) fail("{}", inferred.refusal);
    if (op.type() == "ASSIGN_VARIABLE") requireVariableFits(ref);
    if (inferred.outputs) return patcher.observe(ref, *inferred.outputs);
    if (!resized) return;
    if (callFormOf(op).value_or(CallForm()).loops && noticeLoopConstants(ref)) fail("its constants have to grow");
    for (const TensorId output : op.outputs)
      if (const Tensor* tensor = model_.find(TensorRef{ref.subgraph, output}))
        require(std::ranges::count(tensor->shapeSignature, -1) > 0, "flatlens cannot tell what size its outputs take");
  }

  /// A variable that is assigned the batch, or no longer fits it, holds a state for each item.
  void noticeVariables(OperatorRef ref, bool refused) {
    const Subgraph& subgraph = former_.subgraphs[ref.subgraph];
    const Connections& connections = formerConnections(ref.subgraph);
    const Operator& op = subgraph.operators[ref.id];
    if (op.type() == "ASSIGN_VARIABLE") {
      if (const std::string name = variableOf(subgraph, connections, op); !name.empty()) grownVariables_.insert(name);
      return;
    }
    if (!refused) return;
    const std::vector<bool> sources = withAncestors(subgraph, {ref.id});
    for (const OperatorId id : subgraph.order)
      if (sources[id.value] && subgraph.operators[id].type() == "READ_VARIABLE" &&
          isAssigned(subgraph, connections, subgraph.operators[id]))
        grownVariables_.insert(variableOf(subgraph, connections, subgraph.operators[id]));
  }

  const Connections& formerConnections(SubgraphId id) {
    return formerConnections_.try_emplace(id, former_.subgraphs[id]).first->second;
  }

  static bool isAssigned(const Subgraph& subgraph, const Connections& connections, const Operator& read) {
    const std::string name = variableOf(subgraph, connections, read);
    return !name.empty() && std::ranges::any_of(subgraph.order, [&](OperatorId id) {
      return subgraph.operators[id].type() == "ASSIGN_VARIABLE" &&
             variableOf(subgraph, connections, subgraph.operators[id]) == name;
    });
  }

  void requireVariableFits(OperatorRef ref) {
    const Subgraph& subgraph = model_.subgraphs[ref.subgraph];
    const Operator& op = subgraph.operators[ref.id];
    if (op.inputs.size() != 2 || !isResized(ref.subgraph, op.inputs[1])) return;
    const Connections& connections = formerConnections(ref.subgraph);
    const std::string name = variableOf(subgraph, connections, op);
    const Shape& assigned = subgraph.tensors[op.inputs[1]].shape;
    for (const OperatorId id : subgraph.order) {
      const Operator& read = subgraph.operators[id];
      if (read.type() != "READ_VARIABLE" || read.outputs.empty() || variableOf(subgraph, connections, read) != name)
        continue;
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
        if (!grownVariables_.contains(variableOf(subgraph, connections, op))) continue;
        const bool reads = op.type() == "READ_VARIABLE";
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
    if (producer && producer->type().ends_with("QUANTIZE") && !producer->inputs.empty() &&
        subgraph.tensors.find(producer->inputs[0])) {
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
  std::map<std::pair<OperatorRef, size_t>, Shape> grownArguments_;
  std::set<std::string> grownVariables_;
  std::map<SubgraphId, Connections> formerConnections_;
};

/// Runtimes take more channels than the filter has as a grouped convolution, which nobody trained.
void noteRegroupedConvolutions(Editing& e) {
  for (const SubgraphId id : e.before.subgraphs.ids())
    for (const OperatorId op : e.before.subgraphs[id].order) {
      const Operator& layer = e.before[OperatorRef{id, op}];
      if (layer.type() != "CONV_2D" || layer.inputs.empty()) continue;
      const Tensor* former = e.before.find(TensorRef{id, layer.inputs[0]});
      const Tensor* now = e.model.find(TensorRef{id, layer.inputs[0]});
      if (former && now && former->shape.size() == 4 && now->shape.size() == 4 && former->shape[3] != now->shape[3])
        e.note(OperatorRef{id, op},
               fmt::format("it now gets {} channels with a filter for {}, so it computes something else", now->shape[3],
                           former->shape[3]));
    }
}

void resizeInputs(Editing& e) {
  require(e.count() % 2 == 0, "each tensor needs a shape");
  InputShapes resized;
  InputShapes withFormerBatch;
  std::optional<BatchChange> batch;
  for (size_t i = 0; i < e.count(); i += 2) {
    const TensorRef input = e.tensor(i);
    require(contains(e.model.subgraphs[input.subgraph].inputs, input.id), "{} is not an input",
            describe(e.model, input));
    const Shape& former = e.model[input].shape;
    Shape shape = resized[input] = e.shape(i + 1);
    require(std::ranges::all_of(shape, [](int32_t size) { return size > 0; }), "sizes must be at least 1");
    elementCount(shape);
    require(shape.size() == former.size() || former.empty(), "{} has the shape {}, so it needs {} sizes",
            describe(e.model, input), shapeText(former), former.size());
    const Shape& signature = e.model[input].shapeSignature;
    if (!signature.empty() && signature[0] == -1 && !former.empty() && former[0] != shape[0])
      e.note(input, fmt::format("its batch stays dynamic, and shows as ?; it now starts at {}", shape[0]));
    const bool hasBatch = former.size() > 1 && former[0] > 0 && former[0] != shape[0];
    if (hasBatch && !batch) batch = {former[0], shape[0]};
    if (hasBatch && batch->from == former[0] && batch->to == shape[0]) shape[0] = former[0];
    withFormerBatch[input] = shape;
  }
  // The stages compare with the declared shapes, so those have to be true.
  propagateShapes(e.model, e.before, {.evaluator = evaluateWithKernels, .everything = true});
  ResizeStage(e, std::nullopt).run(withFormerBatch);
  if (batch) ResizeStage(e, batch).run(resized);
  noteRegroupedConvolutions(e);

  for (const SubgraphId id : e.model.subgraphs.ids()) {
    const Subgraph& former = e.before.subgraphs[id];
    if (e.model.subgraphs[id].tensors.idLimit() == former.tensors.idLimit()) continue;
    std::vector<TensorId> candidates = e.model.subgraphs[id].tensors.ids();
    const std::vector<bool> wasUsed = usedTensors(former);
    std::erase_if(candidates, [&](TensorId tensor) { return former.tensors.find(tensor) && !wasUsed[tensor.value]; });
    removeIfUnused(e.model.subgraphs.edit(id), candidates);
  }
  for (const SubgraphId id : entrySubgraphs(e.model))
    for (const TensorId output : e.model.subgraphs[id].outputs) {
      const TensorRef ref{id, output};
      if (e.model.find(ref) && e.model[ref].shape != e.before[ref].shape)
        e.note(ref, fmt::format("this output of {} becomes {}", shapeText(e.before[ref].shape),
                                shapeText(e.model[ref].shape)));
    }
}

}  // namespace

std::vector<EditVerb> resizeVerbs() {
  return {{"resize-input", "TENSOR SHAPE [TENSOR SHAPE]...",
           "Gives inputs another batch or resolution, and patches the sizes that are baked into the model.",
           resizeInputs}};
}

}  // namespace flatlens
