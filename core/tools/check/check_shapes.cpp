// Types and shapes. As in LiteRT they are inferred from the inputs on, so a stale declaration is no error.

#include "core/analysis/data_flow.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/declared_size.h"
#include "core/model/references.h"
#include "core/ops/declared_op.h"
#include "core/tensor/ggml_blocks.h"
#include "core/tools/check/checks.h"

namespace flatlens {
namespace {

/// A type, and whether every run is sure to have its shape.
struct ShapeFact {
  ArrayType type;
  bool certain = false;
};

using ShapeFacts = std::vector<ShapeFact>;

bool isFullyDeclared(const Tensor& tensor, size_t fromAxis) {
  if (tensor.shape.empty()) return tensor.hasRank;
  for (size_t axis = fromAxis; axis < tensor.shape.size(); ++axis)
    if (isDynamicAxis(tensor, axis)) return false;
  return true;
}

class ShapeCheck {
 public:
  explicit ShapeCheck(Findings& findings) : findings_(findings), model_(findings.model) {}

  void run() {
    for (const SubgraphId id : entrySubgraphs(model_))
      if (!visits_.contains(id)) visit(id, declaredInputs(id), 0);
    for (const SubgraphId id : model_.subgraphs.ids())
      if (!visits_.contains(id)) visit(id, declaredInputs(id), 0);
  }

 private:
  struct Visit {
    OutputTypes arguments;
    ShapeFacts results;
  };

  struct Walk {
    SubgraphId id;
    const Subgraph& subgraph;
    Inference inference;
    std::vector<bool> uncertain;
    Placements placements;

    ShapeFact fact(TensorId tensor) const {
      return subgraph.tensors.find(tensor) ? ShapeFact{inference.type(tensor), !uncertain[tensor.value]} : ShapeFact();
    }
  };

  /// A model with a dynamic batch is expected to work at the batch that it stores. Other dynamic sizes, stored as 1,
  /// are often too small for it.
  ShapeFacts declaredInputs(SubgraphId id) const {
    ShapeFacts facts;
    for (const TensorId input : model_.subgraphs[id].inputs) {
      const Tensor* tensor = model_.find(TensorRef{id, input});
      facts.push_back(tensor ? ShapeFact{tensor->arrayType(), isFullyDeclared(*tensor, tensor->shape.size() > 1)}
                             : ShapeFact());
    }
    return facts;
  }

  /// Each subgraph is checked once, with the arguments of its first call.
  ShapeFacts visit(SubgraphId id, const ShapeFacts& arguments, int depth) {
    OutputTypes types;
    for (const ShapeFact& argument : arguments) types.push_back(argument.type);
    if (const auto [known, isNew] = visits_.try_emplace(id, Visit{types, {}}); !isNew)
      return known->second.arguments == types ? known->second.results : ShapeFacts();

    const Subgraph& subgraph = model_.subgraphs[id];
    Walk walk{
        id, subgraph, {model_, id}, std::vector<bool>(subgraph.tensors.idLimit()), findings_.target.place(model_, id)};
    for (size_t i = 0; i < arguments.size(); ++i) {
      const TensorId input = subgraph.inputs[i];
      if (!subgraph.tensors.find(input)) continue;
      if (subgraph.tensors[input].shape != types[i].shape) walk.inference.assume(input, types[i]);
      walk.uncertain[input.value] = !arguments[i].certain;
    }
    for (const OperatorId op : subgraph.order) checkOperator(walk, op, depth);
    ShapeFacts results;
    for (const TensorId output : subgraph.outputs) results.push_back(walk.fact(output));
    return visits_[id].results = results;
  }

  void checkOperator(Walk& walk, OperatorId id, int depth) {
    const OperatorRef ref{walk.id, id};
    const Operator& op = walk.subgraph.operators[id];
    const OpSpec& spec = opSpec(op);
    bool certain = true;
    Inferred inferred;
    if (!findings_.malformed.contains(ref)) {
      certain = std::ranges::none_of(op.inputs, [&](TensorId input) { return input && walk.uncertain[input.value]; });
      inferred = spec.callsSubgraphs() ? inferCall(walk, op, spec, depth) : walk.inference.infer(id);
      if (!inferred.outputs) explain(ref, inferred.refusal, certain || inferred.isAboutTypes);
      if (inferred.refusal.empty())
        if (std::string refusal = walk.inference.kernelRefusal(id, inferred, walk.placements[id.value].variant);
            !refusal.empty())
          findings_.kernelRefusals[ref] = std::move(refusal);
      if (spec.rule && !inferred.outputs && inferred.refusal.empty()) {
        const Inferred guessed = walk.inference.inferWithMadeUpValues(id);
        if (!guessed.outputs) explain(ref, guessed.refusal, false);
        // Made-up values may be no permutation or size, but what rearranges elements keeps their type.
        const DeclaredOp declared(model_, ref);
        if (!guessed.outputs && spec.category == Category::Shape && spec.has(Trait::KeepsScale) &&
            declared.hasInput(spec.dataInput) && declared.hasOutput())
          compareType(ref, {walk.id, op.outputs[0]}, valueType(declared.input(spec.dataInput).type));
        for (size_t i = 0; guessed.outputs && i < op.outputs.size(); ++i)
          if (op.outputs[i]) compareType(ref, {walk.id, op.outputs[i]}, (*guessed.outputs)[i].element);
      }
    }
    // A variable has the shape of its last assignment, whatever is declared.
    if (spec.has(Trait::ReadsState) && spec.has(Trait::OnVariable)) inferred.outputs.reset();
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      const Tensor* declared = walk.subgraph.tensors.find(op.outputs[i]);
      if (!declared) continue;
      walk.uncertain[op.outputs[i].value] =
          inferred.outputs ? !certain : !inferred.refusal.empty() || !isFullyDeclared(*declared, 0);
      if (inferred.outputs) compare(walk, ref, static_cast<int>(i), (*inferred.outputs)[i], certain);
    }
  }

  void explain(OperatorRef ref, const std::string& refusal, bool certain) {
    const Operator& op = model_[ref];

    try {
      checkArity(opSpec(op), op);
    } catch (const Error& error) {
      findings_.runError("arity", ref, error.what());
      return;
    }
    if (refusal.empty()) return;
    if (refusal.starts_with("flatlens") && model_.dialect().hasOwnRuntime)
      findings_.warning("unchecked-operator", ref, refusal);
    else if (certain)
      findings_.runError("operand-mismatch", ref, refusal);
    else if (!hasRefused_)
      findings_.warning("operand-mismatch", ref, refusal + " (at the stored sizes, which a run may change)");
    hasRefused_ = true;
  }

  void compareType(OperatorRef ref, TensorRef output, ElementType computed) {
    const Tensor& declared = model_[output];
    if (memoryType(valueType(declared.type)) != memoryType(valueType(computed)))
      findings_
          .runError(
              "type-mismatch", ref,
              fmt::format("it computes {} but {} is declared {}", computed, describe(model_, output), declared.type))
          .fix = {"set-type", referenceText(output), typeName(computed)};
  }

  void compareKeptShape(OperatorRef ref, TensorRef output, const Shape& computed) {
    const Shape& declared = model_[output].shape;
    if (elementCount(computed) == declaredElements(model_[output]) || declared == Shape{0}) return;
    Problem& problem = findings_.runError("micro-shape", ref,
                                          fmt::format("it gives {}, but TFLite Micro keeps the declared shape {}",
                                                      shapeText(computed), shapeText(declared)));
    problem.fix = {"infer-shapes"};
    problem.isReproduced = true;
  }

  void compare(Walk& walk, OperatorRef ref, int index, const ArrayType& computed, bool certain) {
    const TensorRef output{walk.id, model_[ref].outputs[index]};
    const Tensor& declared = model_[output];
    compareType(ref, output, computed.element);
    if (declared.shape == computed.shape) return;
    if (walk.placements[ref.id.value].variant.keepsDeclaredShapes) return compareKeptShape(ref, output, computed.shape);
    walk.inference.assume(output.id, {declared.type, computed.shape});
    // XNNPACK goes by what is declared, and fails on more axes than it has room for.
    if (declared.shape.size() > std::max<size_t>(computed.shape.size(), 6))
      findings_
          .runError("stale-shape", output,
                    fmt::format("it is declared with {} axes but has {}", declared.shape.size(), computed.shape.size()))
          .fix = {"infer-shapes"};
    else if (certain && isFullyDeclared(declared, 0))
      findings_
          .warning(
              "stale-shape", output,
              fmt::format("it is declared {} but computed as {}", shapeText(declared.shape), shapeText(computed.shape)))
          .fix = {"infer-shapes"};
  }

  /// Gives outputs only where all branches, or all rounds, are sure to agree.
  Inferred inferCall(const Walk& walk, const Operator& op, const OpSpec& spec, int depth) {
    if (depth > limits::callDepth) return {};
    ShapeFacts arguments;
    OutputTypes carried;
    for (size_t i = spec.firstArgument(); i < op.inputs.size(); ++i)
      carried.push_back(arguments.emplace_back(walk.fact(op.inputs[i])).type);
    std::optional<OutputTypes> agreed = spec.call == Call::Loop ? std::optional(carried) : std::nullopt;
    bool sure = true;
    for (const SubgraphCall& call : calledSubgraphs(op)) {
      const ShapeFacts results = visit(call.subgraph, arguments, depth + 1);
      if (spec.call == Call::Loop && call.role == "cond") continue;
      OutputTypes types;
      for (const ShapeFact& result : results) {
        types.push_back(result.type);
        sure &= result.certain;
      }
      sure &= types.size() == op.outputs.size() && types == agreed.value_or(types);
      agreed = types;
    }
    return {.outputs = sure ? agreed : std::nullopt};
  }

  Findings& findings_;
  const Model& model_;

  std::map<SubgraphId, Visit> visits_;

  /// After one refusal, those about uncertain shapes are most likely its echoes.
  bool hasRefused_ = false;
};

}  // namespace

void checkShapes(Findings& findings) { ShapeCheck(findings).run(); }

}  // namespace flatlens
