// Edits that leave what the model computes as it is.

#include "core/analysis/data_flow.h"
#include "core/analysis/propagation.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/model/usage.h"
#include "core/ops/kernel.h"
#include "core/rewrite/folding.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

void dropUnusedBuffers(Model& model, const std::map<TensorRef, BufferId>& compressed) {
  std::vector<bool> used = usedBuffers(model);
  for (const auto& [tensor, table] : compressed)
    if (model.find(tensor)) used[table.value] = true;
  for (const BufferId id : model.buffers.ids())
    if (id.value != 0 && !used[id.value]) model.buffers.remove(id);
}

void dropUnusedCodes(Model& model) {
  std::set<const OperatorCode*> used;
  for (const SubgraphId subgraph : model.subgraphs.ids())
    for (const OperatorId id : model.subgraphs[subgraph].order)
      used.insert(model[OperatorRef{subgraph, id}].code.get());
  std::erase_if(model.operatorCodes, [&](const OperatorCodePtr& code) { return !used.contains(code.get()); });
}

size_t operatorCount(const Model& model) {
  size_t count = 0;
  for (const SubgraphId id : model.subgraphs.ids()) count += model.subgraphs[id].order.size();
  return count;
}

void prune(Editing& e) {
  pruneModel(e);
  e.note({}, fmt::format("removed {} and {}", counted(operatorCount(e.before) - operatorCount(e.model), "operator"),
                         counted(e.before.subgraphs.size() - e.model.subgraphs.size(), "subgraph")));
}

/// By tensor id: whether every run gives the tensor the shape that it is declared with.
std::vector<bool> fixedShapes(const Model& model, SubgraphId id) {
  const Subgraph& subgraph = model.subgraphs[id];
  std::vector<bool> fixed(subgraph.tensors.idLimit());
  for (const TensorId tensor : subgraph.tensors.ids()) fixed[tensor.value] = model.isConstant(subgraph.tensors[tensor]);
  for (const TensorId input : subgraph.inputs)
    if (const Tensor* tensor = subgraph.tensors.find(input))
      fixed[input.value] =
          id == model.mainSubgraph() && !tensor->shape.empty() && std::ranges::count(tensor->shapeSignature, -1) == 0;
  Inference inference(model, id);
  for (const OperatorId opId : subgraph.order) {
    const Operator& op = subgraph.operators[opId];
    if (opSpec(op.type()).hasEffects || !std::ranges::all_of(op.inputs, [&](TensorId input) {
          return !input || (subgraph.tensors.find(input) && fixed[input.value]);
        }))
      continue;
    const std::optional<OutputTypes> outputs = inference.infer(opId).outputs;
    for (size_t i = 0; outputs && i < outputs->size(); ++i)
      if (const Tensor* tensor = subgraph.tensors.find(op.outputs[i]))
        fixed[op.outputs[i].value] =
            tensor->shape == (*outputs)[i].shape && std::ranges::count(tensor->shapeSignature, -1) == 0;
  }
  return fixed;
}

void foldConstants(Editing& e) {
  size_t total = 0;
  for (const SubgraphId id : e.model.subgraphs.ids()) {
    const std::vector<bool> fixed = fixedShapes(e.before, id);
    std::set<OperatorId> folded;
    for (const OperatorId opId : e.before.subgraphs[id].order) {
      const OperatorRef ref{id, opId};
      const Operator& op = e.before[ref];
      const bool shapeIsFixed =
          op.inputs.size() == 1 && e.before.find(TensorRef{id, op.inputs[0]}) && fixed[op.inputs[0].value];
      try {
        const std::vector<ArrayPtr> outputs = foldedOutputs(e.model, ref, shapeIsFixed, !e.has("--no-growth"));
        for (size_t i = 0; i < outputs.size(); ++i) {
          setConstant(e, {id, op.outputs[i]}, *outputs[i]);
          e.model.edit(TensorRef{id, op.outputs[i]}).shapeSignature.clear();
        }
        if (!outputs.empty()) folded.insert(opId);
      } catch (const Error& error) {
        e.note(ref, fmt::format("it is not folded: {}", error.what()));
      }
    }
    if (!folded.empty()) removeOperators(e.model.subgraphs.edit(id), folded);
    total += folded.size();
  }
  e.note({}, "folded " + counted(total, "operator"));
}

void mergeBuffers(Editing& e) {
  std::unordered_map<std::string_view, BufferId> firsts;
  std::set<BufferId> merged;
  uint64_t saved = 0;
  for (const SubgraphId subgraph : e.before.subgraphs.ids())
    for (const TensorId id : e.before.subgraphs[subgraph].tensors.ids()) {
      const Tensor& tensor = e.before[TensorRef{subgraph, id}];
      if (!e.before.isConstant(tensor) || tensor.isVariable || e.before.buffers[tensor.buffer].external) continue;
      const Bytes& data = e.before.buffers[tensor.buffer].data;
      const BufferId first = firsts.try_emplace(data.text(), tensor.buffer).first->second;
      if (first == tensor.buffer) continue;
      e.model.edit(TensorRef{subgraph, id}).buffer = first;
      if (merged.insert(tensor.buffer).second) saved += data.size();
    }
  e.note({}, fmt::format("merged {}, which saves {}", counted(merged.size(), "buffer"), byteSizeText(saved)));
}

void stripNames(Editing& e) {
  const std::set<SubgraphId> entries = e.has("--all") ? std::set<SubgraphId>() : entrySubgraphs(e.model);
  for (const SubgraphId subgraphId : e.model.subgraphs.ids()) {
    Subgraph& subgraph = e.model.subgraphs.edit(subgraphId);
    std::set<TensorId> kept;
    if (entries.contains(subgraphId)) {
      kept.insert(subgraph.inputs.begin(), subgraph.inputs.end());
      kept.insert(subgraph.outputs.begin(), subgraph.outputs.end());
    }
    for (const TensorId id : subgraph.tensors.ids())
      if (!kept.contains(id) && !subgraph.tensors[id].name.empty()) subgraph.tensors.edit(id).name.clear();
  }
}

void inferShapes(Editing& e) { propagateShapes(e.model, e.before, {.everything = true}); }

void sortOperators(Editing& e) {
  for (const SubgraphId id : e.model.subgraphs.ids()) {
    if (isInExecutionOrder(e.model.subgraphs[id])) continue;
    auto order = executionOrder(e.model, id);
    require(order.has_value(), "{} has a cycle, or needs its operators with effects in another order",
            describe(e.model, id));
    e.model.subgraphs.edit(id).order = std::move(*order);
  }
}

void storeWeights(Editing& e) {
  require(e.text(0) == "inline" || e.text(0) == "outside", "'{}' is neither inline nor outside", printable(e.text(0)));
  (e.text(0) == "inline" ? storeWeightsInline : storeWeightsOutside)(e.model);
}

}  // namespace

void pruneModel(Editing& editing) {
  Model& model = editing.model;
  for (const SubgraphId id : model.subgraphs.ids()) {
    removeDeadOperators(model, id);
    Subgraph& subgraph = model.subgraphs.edit(id);
    std::vector<TensorId> tensors = subgraph.tensors.ids();
    std::set<TensorId> named;
    for (const PortSide side : {PortSide::Inputs, PortSide::Outputs}) {
      const std::vector<TensorId>& ports = portsOf(editing.before.subgraphs[id], side);
      const std::set<TensorId> formerPorts(ports.begin(), ports.end());
      for (Signature& signature : model.signatures)
        for (const SignatureEntry& entry : entriesOf(signature, side))
          if (signature.subgraph == id && !formerPorts.contains(entry.tensor)) named.insert(entry.tensor);
    }
    std::erase_if(tensors, [&](TensorId tensor) { return named.contains(tensor); });
    removeIfUnused(subgraph, tensors);
  }
  const std::set<SubgraphId> reachable = reachableSubgraphs(model, entrySubgraphs(model));
  for (const SubgraphId id : model.subgraphs.ids())
    if (!reachable.contains(id)) model.subgraphs.remove(id);
  dropUnusedBuffers(model, compressedTensors(editing.before));
  dropUnusedCodes(model);
}

std::vector<EditVerb> cleanUpVerbs() {
  return {
      {"prune", "", "Removes the operators, tensors, buffers and subgraphs that no output and no effect needs.", prune},
      {"fold-constants", "[--no-growth]",
       "Computes what depends only on constants; --no-growth spares operators that expand their data.", foldConstants},
      {"merge-buffers", "", "Lets constants with equal bytes share one buffer.", mergeBuffers},
      {"strip-names", "[--all]", "Removes the names of tensors; only --all does so for inputs and outputs.",
       stripNames},
      {"infer-shapes", "", "Declares every tensor with the type and shape that is computed for it.", inferShapes},
      {"sort-operators", "", "Puts each operator after those whose outputs it reads.", sortOperators},
      {"align-buffers", "", "Has the file written anew, which aligns its data to 16 bytes.", [](Editing&) {}},
      {"store-weights", "WHERE", "Puts all weights inline, which older runtimes need, or outside the flatbuffer.",
       storeWeights},
  };
}

}  // namespace flatlens
