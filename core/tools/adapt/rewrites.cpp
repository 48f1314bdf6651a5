#include "core/tools/adapt/rewrites.h"

#include "core/ops/declared_op.h"
#include "core/ops/op_spec.h"
#include "core/ops/tflite/custom/list_step.h"
#include "core/rewrite/copies.h"
#include "core/rewrite/float_twin.h"
#include "core/targets/litert/versions.h"

namespace flatlens {
namespace {

using Step = bool(GraphWriter&, OperatorId, const Operator&);

/// The first of the steps that takes it, for each operator.
template <Step*... steps>
int eachOperator(Model& model, const OperatorScope& scope) {
  return replaceOperators(model, [&](GraphWriter& writer, OperatorId id, const Operator& op) {
    return scope(writer.model, {writer.id, id}) && (steps(writer, id, op) || ...);
  });
}

bool scopeHas(const Model& model, const OperatorScope& scope, bool (*test)(const DeclaredOp&)) {
  for (const SubgraphId id : model.subgraphs.ids())
    for (const OperatorId op : model.subgraphs[id].order)
      if (test({model, {id, op}}) && scope(model, {id, op})) return true;
  return false;
}

int replaceFlex(Model& model, const OperatorScope& scope) {
  const bool hasLists =
      scopeHas(model, scope, [](const DeclaredOp& op) { return opSpec(op.op).formAs<ListStep>() != nullptr; });
  const int lists = hasLists ? replaceTensorLists(model) : 0;
  return lists + eachOperator<replaceFlexFunction>(model, scope);
}

int toSigned(Model& model, const OperatorScope& scope) {
  const auto isUnsigned = [](const DeclaredOp& op) {
    return op.input(opSpec(op.op).dataInput).type == ElementType::UInt8;
  };
  return scopeHas(model, scope, isUnsigned) ? makeSigned(model) : 0;
}

bool widenOwnWeights(GraphWriter& writer, OperatorId id, const Operator& /*op*/) {
  if (!widenWeights(writer, id)) return false;
  writer.keep(id);
  return true;
}

/// Past a version whose reason flatlens does not know, it cannot tell.
bool lowerVersion(GraphWriter& writer, OperatorId id, const Operator& op) {
  const int needed = neededVersion({writer.model, writer.graph, op});
  const std::vector<OpVersion>& versions = opSpec(op).versions;
  if (op.code->version <= needed || op.code->version > std::ssize(versions) ||
      std::count_if(versions.begin() + needed, versions.begin() + op.code->version,
                    [](const OpVersion& each) { return !each.isNeeded; }) > 0)
    return false;
  writer.graph.operators.edit(id).code = makeOperatorCode(op.type(), needed);
  writer.keep(id);
  return true;
}

}  // namespace

std::span<const Rewrite> allRewrites() {
  using enum Rewrite::Reach;
  static constexpr auto rewrites = std::to_array<Rewrite>({
      {"replace-flex", "Writes Flex's lists of tensors and its element-wise operators with built-in ones.",
       replaceFlex},
      {"inline-calls", "Puts a composite's decomposition, a called subgraph or a decided branch in place of the call.",
       eachOperator<inlineCall>, Everywhere, true},
      {"static-shapes", "Fixes every dynamic axis at its size in the file, and computes all that follows from shapes.",
       [](Model& model, const OperatorScope&) { return fixShapes(model); }, Everywhere, true},
      {"unroll-loops", "Writes out each loop whose number of rounds is fixed.", eachOperator<unrollLoop>, Everywhere,
       true},
      {"remove-transposes", "Removes transposes that undo each other, also across element-wise operators.",
       [](Model& model, const OperatorScope&) { return removeTransposes(model); }, Everywhere, true},
      {"lower-versions", "Gives operators the lowest version that their types and options need.",
       eachOperator<lowerVersion>, Everywhere, true},
      {"uint8-to-int8", "Computes in INT8 in place of UINT8, with symmetric weights. Inputs and outputs stay.",
       toSigned},
      {"merge-axes", "Computes an operator of more than 4 axes with fewer.", eachOperator<mergeAxes>, WhereRefused,
       true},
      {"expand-ops", "Writes an operator with simpler ones.",
       eachOperator<expandMovement, expandLayer, expandFunction, expandPostProcess>, WhereRefused},
      {"widen-weights", "Gives float operators plain FLOAT32 weights in place of FLOAT16, sparse or quantized ones.",
       eachOperator<foldDecoder, widenOwnWeights>},
      {"compute-in-float", "Computes a quantized operator in FLOAT32, between DEQUANTIZE and QUANTIZE.",
       eachOperator<computeInFloat>, WhereRefused},
      {"per-tensor-scales", "Gives each layer's weights one scale, as some NPUs need.", eachOperator<useOneScale>},
  });
  return rewrites;
}

const Rewrite& findRewrite(std::string_view name) { return *std::ranges::find(allRewrites(), name, &Rewrite::name); }

}  // namespace flatlens
