// Fixing dynamic axes, through calls and loops.

#include "core/analysis/data_flow.h"
#include "core/analysis/propagation.h"
#include "core/model/connections.h"
#include "core/model/constants.h"
#include "core/model/declared_size.h"
#include "core/model/references.h"
#include "core/ops/declared_op.h"
#include "core/ops/op_spec.h"
#include "core/rewrite/folding.h"
#include "core/tensor/ggml_blocks.h"
#include "core/tools/adapt/rewrites.h"

namespace flatlens {
namespace {

/// Each level is tried before it is changed, so the work doubles.
constexpr int deepestFixedCall = 8;

/// Copies can be tried and dropped.
class ShapeFixer {
 public:
  explicit ShapeFixer(Model model) : model(std::move(model)) {}

  Model model;
  int changes = 0;

  /// Gives the outputs' shapes, if all are fixed.
  std::optional<std::vector<Shape>> fix(SubgraphId id, const std::vector<Shape>& arguments, int depth = 0) {
    fixedFor_[id] = arguments;
    GraphWriter writer(model, id);
    std::set<TensorId> unknown;
    const auto isUnknown = [&](TensorId tensor) { return unknown.contains(tensor); };
    for (size_t i = 0; i < arguments.size(); ++i) declare(writer, writer.graph.inputs[i], arguments[i]);
    for (const OperatorId opId : writer.graph.order) {
      writer.followForwards(opId);
      const Operator op = writer.graph.operators[opId];
      const std::optional<std::vector<Shape>> shapes =
          std::ranges::any_of(op.inputs, isUnknown) ? std::nullopt : outputShapes(writer, opId, depth);
      for (size_t i = 0; i < op.outputs.size(); ++i)
        if (shapes)
          declare(writer, op.outputs[i], shapes->at(i));
        else if (opSpec(op).rule || opSpec(op).callsSubgraphs() || !hasFixedShape(writer[op.outputs[i]]) ||
                 writer[op.outputs[i]].shape.empty() || std::ranges::any_of(op.inputs, isUnknown))
          unknown.insert(op.outputs[i]);
      if (shapes && (foldOperator(writer, opId, true) || dropNeedlessBroadcast(writer, op)))
        ++changes;
      else
        writer.keep(opId);
    }
    writer.finish();
    if (std::ranges::any_of(writer.graph.outputs, isUnknown)) return std::nullopt;
    return shapesOf(writer.graph, writer.graph.outputs);
  }

  static std::vector<Shape> shapesOf(const Subgraph& subgraph, std::span<const TensorId> tensors) {
    std::vector<Shape> shapes;
    for (const TensorId tensor : tensors) shapes.push_back(subgraph.tensors[tensor].shape);
    return shapes;
  }

 private:
  void declare(GraphWriter& writer, TensorId id, const Shape& shape) {
    if (hasFixedShape(writer[id]) && writer[id].shape == shape) return;
    Tensor& tensor = writer.graph.tensors.edit(id);
    tensor.shapeSignature.clear();
    declareShape(tensor, shape);
    ++changes;
  }

  static bool dropNeedlessBroadcast(GraphWriter& writer, const Operator& op) {
    if (&opSpec(op) != &knownOpSpec("BROADCAST_TO") || writer[op.inputs[0]].shape != writer[op.outputs[0]].shape)
      return false;
    writer.forward(op.outputs[0], op.inputs[0]);
    return true;
  }

  std::optional<std::vector<Shape>> outputShapes(GraphWriter& writer, OperatorId id, int depth) {
    if (opSpec(writer.graph.operators[id]).callsSubgraphs()) {
      if (depth == deepestFixedCall) return std::nullopt;
      ShapeFixer trial = *this;
      return trial.fixCall({writer.id, id}, depth) ? fixCall({writer.id, id}, depth) : std::nullopt;
    }
    const std::optional<OutputTypes> types = outputsFromConstants(model, {writer.id, id});
    if (!types) return std::nullopt;
    std::vector<Shape> shapes;
    for (const ArrayType& type : *types) shapes.push_back(type.shape);
    return shapes;
  }

  /// A loop must keep its shapes, and branches must agree. A subgraph that is called with other shapes is copied.
  std::optional<std::vector<Shape>> fixCall(OperatorRef ref, int depth) {
    const OpSpec& spec = opSpec(model[ref]);
    const std::vector<Shape> arguments =
        shapesOf(model.subgraphs[ref.subgraph], std::span(model[ref].inputs).subspan(spec.firstArgument()));
    std::optional<std::vector<Shape>> results;
    if (spec.call == Call::Loop) results = arguments;
    for (auto [role, callee] : calledSubgraphs(model[ref])) {
      if (fixedFor_.contains(callee) && fixedFor_[callee] != arguments) {
        const SubgraphId copy = model.subgraphs.add(model.subgraphs[callee]);
        redirectCalls(model.edit(ref), {{std::exchange(callee, copy), copy}});
      }
      const std::optional<std::vector<Shape>> given = fix(callee, arguments, depth + 1);
      if (role == "cond") continue;
      if (!given || given != results.value_or(*given)) return std::nullopt;
      results = given;
    }
    return results;
  }

  std::map<SubgraphId, std::vector<Shape>> fixedFor_;
};

}  // namespace

std::optional<OutputTypes> outputsFromConstants(const Model& model, OperatorRef ref) {
  constexpr int64_t largestRead = 4096;
  const DeclaredOp op(model, ref);
  const OpSpec& spec = opSpec(op.op);
  if (!spec.rule) return std::nullopt;
  std::vector<ArrayType> types(op.op.inputs.size());
  std::vector<ArrayPtr> values(types.size());
  std::vector<Operand> operands(types.size());
  try {
    for (size_t i = 0; i < types.size(); ++i) {
      if (!op.hasInput(i)) continue;
      types[i] = {valueType(op.input(i).type), op.input(i).shape};
      if (op.isConstant(i) && !contains(op.subgraph.inputs, op.op.inputs[i]) &&
          declaredElements(op.input(i)) <= largestRead)
        values[i] = share(decodeConstant(model, op.input(i)));
      operands[i] = {&op.input(i), &types[i], values[i].get(), op.isConstant(i)};
    }
    return inferOutputs({model, ref, spec, operands});
  } catch (const ValueNotKnown&) {
    return std::nullopt;
  } catch (const Error& error) {
    fail("{} does not take the sizes in the file; give it others with resize-input: {}", describe(model, ref),
         error.what());
  }
}

bool hasSettledShapes(const GraphWriter& writer, OperatorId id) {
  const Operator& op = writer.graph.operators[id];
  const auto isPlain = [&](TensorId tensor) {
    return !tensor || (hasFixedShape(writer[tensor]) && declaredElements(writer[tensor]) > 0 &&
                       !writer[tensor].quantization.isPerChannel() && holdsRealValues(writer[tensor].type));
  };
  if (!std::ranges::all_of(op.inputs, isPlain) || !std::ranges::all_of(op.outputs, isPlain)) return false;
  const std::optional<OutputTypes> computed = outputsFromConstants(writer.model, {writer.id, id});
  return computed && std::ranges::equal(*computed, op.outputs, [&](const ArrayType& type, TensorId output) {
           return type.shape == writer[output].shape;
         });
}

int fixShapes(Model& model) {
  ShapeFixer fixer(model);
  for (const SubgraphId id : entrySubgraphs(model)) {
    // A batch of 1 is what people mean. Elsewhere a 1 only stands in for a size.
    for (const TensorId input : model.subgraphs[id].inputs)
      for (size_t axis = 1; axis < model[TensorRef{id, input}].shape.size(); ++axis)
        require(!isDynamicAxis(model[TensorRef{id, input}], axis) || model[TensorRef{id, input}].shape[axis] != 1,
                "the file does not say how long axis {} of {} is; give the size first with resize-input, or a 1 with "
                "set-shape",
                axis, describe(model, TensorRef{id, input}));
    fixer.fix(id, ShapeFixer::shapesOf(model.subgraphs[id], model.subgraphs[id].inputs));
  }
  if (fixer.changes > 0) model = fixer.model;
  return fixer.changes;
}

}  // namespace flatlens
