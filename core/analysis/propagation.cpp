#include "core/analysis/propagation.h"

#include <set>

#include "core/analysis/data_flow.h"
#include "core/base/limits.h"
#include "core/tensor/ggml_blocks.h"

namespace flatlens {
namespace {

/// Subgraphs that each call the next twice, with different shapes, would otherwise be walked without end.
constexpr int mostResizingsByOneCall = 1000;

class Propagation {
 public:
  Propagation(Model& model, const Model& before, const PropagationOptions& options)
      : model_(model), before_(before), options_(options) {}

  void run() {
    const auto isEdited = [&](SubgraphId id) { return model_.subgraphs.find(id) != before_.subgraphs.find(id); };
    // Entry points come first, since they hand their shapes to the subgraphs that they call.
    for (const SubgraphId id : entrySubgraphs(model_))
      if (options_.everything || isEdited(id)) walk(id);
    for (const SubgraphId id : model_.subgraphs.ids())
      if (!walked_.contains(id) && (options_.everything || isEdited(id))) walk(id);
    // New results reach the callers, and theirs in turn.
    for (size_t changed = 0; changed < withNewResults_.size();) {
      changed = withNewResults_.size();
      for (const SubgraphId id : model_.subgraphs.ids())
        if (!walked_.contains(id) && callsForNewResults(model_.subgraphs[id])) walk(id);
    }
  }

 private:
  bool callsForNewResults(const Subgraph& subgraph) const {
    for (const OperatorId id : subgraph.order)
      for (const SubgraphCall& call : calledSubgraphs(subgraph.operators[id]))
        if (withNewResults_.contains(call.subgraph)) return true;
    return false;
  }

  static OutputTypes resultsOf(const Subgraph* subgraph) {
    OutputTypes results;
    if (subgraph)
      for (const TensorId id : subgraph->outputs)
        if (const Tensor* tensor = subgraph->tensors.find(id)) results.push_back(tensor->arrayType());
    return results;
  }

  static bool differs(const Tensor* now, const Tensor* former) {
    if (now == former) return false;
    return !now || !former || now->type != former->type || now->shape != former->shape || now->buffer != former->buffer;
  }

  void walk(SubgraphId id) {
    if (std::ranges::find(active_, id) != active_.end() || std::ssize(active_) > limits::callDepth) return;
    active_.push_back(id);
    walked_.insert(id);
    static const Subgraph none;
    const Subgraph& former = before_.subgraphs.find(id) ? before_.subgraphs[id] : none;
    const Subgraph& subgraph = model_.subgraphs.edit(id);
    Inference inference(model_, id);
    // Integers that may be a shape: they can change while their own type and shape stay.
    std::set<TensorId> newValues;
    const auto isNews = [&](TensorId tensor) {
      return differs(subgraph.tensors.find(tensor), former.tensors.find(tensor)) || newValues.contains(tensor);
    };
    for (const OperatorId opId : subgraph.order) {
      const OperatorRef ref{id, opId};
      if (options_.prepare) options_.prepare(ref);
      const Operator& op = subgraph.operators[opId];
      const bool reached =
          options_.everything || &op != former.operators.find(opId) || std::ranges::any_of(op.inputs, isNews);
      if (!reached && !(model_.subgraphs.idLimit() > 1 && hasEditedCallee(op))) continue;
      const OpSpec& spec = opSpec(op);
      const Inferred inferred = spec.callsSubgraphs() ? inferCall(ref, spec, reached) : inference.infer(opId);
      if (options_.inspect) options_.inspect(ref, inferred);
      if (!inferred.outputs) continue;
      for (size_t i = 0; i < op.outputs.size(); ++i) {
        if (!subgraph.tensors.find(op.outputs[i])) continue;
        const ArrayType& type = (*inferred.outputs)[i];
        declare({id, op.outputs[i]}, type, op);
        if (type.shape.size() <= 2 && (type.element == ElementType::Int32 || type.element == ElementType::Int64))
          newValues.insert(op.outputs[i]);
      }
    }
    if (resultsOf(&subgraph) != resultsOf(&former)) withNewResults_.insert(id);
    active_.pop_back();
  }

  bool hasEditedCallee(const Operator& op) const {
    return std::ranges::any_of(calledSubgraphs(op), [&](const SubgraphCall& call) {
      return model_.subgraphs.find(call.subgraph) != before_.subgraphs.find(call.subgraph);
    });
  }

  /// As a runtime does, this gives the callees' inputs the shapes of the arguments.
  Inferred inferCall(OperatorRef ref, const OpSpec& spec, bool passArguments) {
    const Operator& op = model_[ref];
    OutputTypes arguments;
    for (size_t i = spec.firstArgument(); i < op.inputs.size(); ++i) {
      const Tensor* argument = model_.find(TensorRef{ref.subgraph, op.inputs[i]});
      if (!argument) return {};
      arguments.push_back(argument->arrayType());
    }
    std::optional<OutputTypes> results;
    bool agreed = true;
    for (const SubgraphCall& call : calledSubgraphs(op)) {
      if (!model_.subgraphs.find(call.subgraph)) return {};
      const std::vector<TensorId> parameters = model_.subgraphs[call.subgraph].inputs;
      if (parameters.size() != arguments.size()) return {};
      bool resized = false;
      for (size_t i = 0; i < parameters.size() && passArguments; ++i) {
        const Tensor* parameter = model_.find(TensorRef{call.subgraph, parameters[i]});
        if (!parameter || parameter->type != arguments[i].element) return {};
        if (parameter->shape == arguments[i].shape) continue;
        declareShape(model_.edit(TensorRef{call.subgraph, parameters[i]}), arguments[i].shape);
        resized = true;
      }
      if (resized && ++resizings_[ref] > mostResizingsByOneCall) return {};
      if (resized || !walked_.contains(call.subgraph)) walk(call.subgraph);
      if (spec.call == Call::Loop && call.role == "cond") continue;
      const OutputTypes given = resultsOf(&model_.subgraphs[call.subgraph]);
      agreed &= given == (spec.call == Call::Loop ? arguments : results.value_or(given));
      results = given;
    }
    if (!results || !agreed || results->size() != op.outputs.size()) return {};
    return {.outputs = results};
  }

  void declare(TensorRef ref, const ArrayType& type, const Operator& producer) {
    const Tensor& current = model_[ref];
    const bool retyped = memoryType(valueType(current.type)) != memoryType(valueType(type.element));
    if ((!retyped && current.shape == type.shape) || model_.isConstant(current)) return;
    const Tensor* source =
        producer.inputs.empty() ? nullptr : model_.find(TensorRef{ref.subgraph, producer.inputs.front()});
    Tensor& tensor = model_.edit(ref);
    if (tensor.shape != type.shape) declareShape(tensor, type.shape);
    if (!retyped) return;
    tensor.type = type.element;
    tensor.quantization = source && source->type == tensor.type && !source->quantization.isPerChannel()
                              ? source->quantization
                              : Quantization();
  }

  Model& model_;
  const Model& before_;
  const PropagationOptions& options_;
  std::vector<SubgraphId> active_;
  std::set<SubgraphId> walked_;
  std::map<OperatorRef, int> resizings_;
  std::set<SubgraphId> withNewResults_;
};

}  // namespace

void propagateShapes(Model& model, const Model& before, const PropagationOptions& options) {
  Propagation(model, before, options).run();
}

void declareShape(Tensor& tensor, const Shape& shape) {
  if (tensor.shapeSignature.size() != shape.size()) tensor.shapeSignature.clear();
  for (size_t axis = 0; axis < tensor.shapeSignature.size(); ++axis)
    if (!isDynamicAxis(tensor, axis)) tensor.shapeSignature[axis] = shape[axis];
  tensor.shape = shape;
  tensor.omitsShape = false;
  tensor.hasRank |= shape.empty();
}

}  // namespace flatlens
