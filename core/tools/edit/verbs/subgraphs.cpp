// Whole subgraphs, and operators from other models.

#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/ops/state_names.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

/// Copies the tensors and operators of subgraphs into the edited model, under new ids.
class Importer {
 public:
  Importer(Editing& editing, const Model& source) : editing_(editing), model_(editing.model), source_(source) {}

  std::map<SubgraphId, SubgraphId> calls;

  /// Tensors that `tensors` maps already are not copied. It ends up mapping them all.
  void copyContent(SubgraphId fromId, SubgraphId toId, std::map<TensorId, TensorId>& tensors, bool renameClashes) {
    const Subgraph& from = source_.subgraphs[fromId];
    for (const auto& [tensor, table] : compressedTensors(source_))
      require(tensor.subgraph != fromId, "{} is compressed, so it cannot be copied", describe(source_, tensor));
    Subgraph& to = model_.subgraphs.edit(toId);
    std::set<std::string> taken;
    if (renameClashes)
      for (const TensorId id : to.tensors.ids()) taken.insert(to.tensors[id].name);
    std::vector<TensorId> added;
    for (const TensorId id : from.tensors.ids()) {
      if (tensors.contains(id)) continue;
      Tensor tensor = from.tensors[id];
      for (int number = 1; renameClashes && !tensor.name.empty() && !taken.insert(tensor.name).second; ++number)
        tensor.name = fmt::format("{}_{}", from.tensors[id].name, number);
      if (isForeign()) adoptData(tensor);
      added.push_back(tensors[id] = to.tensors.add(std::move(tensor)));
    }
    for (const TensorId id : added)
      if (to.tensors[id].quantization.details()) remapDetails(to.tensors.edit(id).quantization, tensors);
    for (const OperatorId id : from.order) {
      Operator op = from.operators[id];
      for (auto* operands : {&op.inputs, &op.outputs, &op.intermediates}) *operands = mapped(*operands, tensors);
      if (!calls.empty()) redirectCalls(op, calls);
      if (isForeign()) op.rest.take("debug_metadata_index");
      addOperator(to, std::move(op));
    }
  }

  void copySubgraph(SubgraphId from, SubgraphId to) {
    std::map<TensorId, TensorId> tensors;
    copyContent(from, to, tensors, false);
    for (const PortSide side : {PortSide::Inputs, PortSide::Outputs})
      portsOf(model_.subgraphs.edit(to), side) = mapped(portsOf(source_.subgraphs[from], side), tensors);
  }

  static std::vector<TensorId> mapped(std::vector<TensorId> ids, const std::map<TensorId, TensorId>& tensors) {
    for (TensorId& id : ids) id = tensors.contains(id) ? tensors.at(id) : TensorId();
    return ids;
  }

 private:
  bool isForeign() const { return &source_ != &editing_.before; }

  void adoptData(Tensor& tensor) {
    const BufferId original = std::exchange(tensor.buffer, BufferId());
    const Buffer* buffer = source_.buffers.find(original);
    if (tensor.rest.is("tflite.Tensor") && tensor.rest.integer("external_buffer") != 0)
      require(buffer && !buffer->data.empty(), "the data of '{}' lies in another file", tensor.name);
    tensor.rest.take("external_buffer");
    if (!buffer || buffer->data.empty()) return;
    if (!buffers_.contains(original)) buffers_[original] = addBuffer(model_, buffer->data);
    tensor.buffer = buffers_[original];
  }

  static void remapDetails(Quantization& quantization, const std::map<TensorId, TensorId>& tensors) {
    Record details = quantization.details();
    for (const Field& field : details.type()->fields)
      if (field.referent == Referent::Tensor)
        details.setInteger(field.name, mapped({TensorId(details.integer(field.name))}, tensors)[0].value);
    quantization.rest.setTable("details", std::move(details));
  }

  Editing& editing_;
  Model& model_;
  const Model& source_;
  std::map<BufferId, BufferId> buffers_;
};

void addSubgraph(Editing& e) { e.model.subgraphs.add({.name = e.text(0)}); }

void duplicateSubgraph(Editing& e) {
  const SubgraphId original = e.subgraph(0);
  const Subgraph& source = e.before.subgraphs[original];
  const SubgraphId copy =
      e.model.subgraphs.add({.name = e.count() > 1 ? e.text(1) : source.name + "_copy", .rest = source.rest});
  Importer(e, e.before).copySubgraph(original, copy);
}

void deleteSubgraph(Editing& e) {
  const SubgraphId doomed = e.subgraph(0);
  require(e.model.subgraphs.size() > 1, "it is the model's only subgraph");
  e.model.subgraphs.remove(doomed);
  for (const SubgraphId id : e.model.subgraphs.ids())
    for (const OperatorId op : e.model.subgraphs[id].order)
      for (const SubgraphCall& call : calledSubgraphs(e.model.subgraphs[id].operators[op]))
        require(call.subgraph != doomed, "it is the {} of {}", call.role, describe(e.model, OperatorRef{id, op}));
  std::erase_if(e.model.signatures, [&](const Signature& signature) { return signature.subgraph == doomed; });
  if (doomed == e.before.mainSubgraph())
    e.note({}, fmt::format("{} is now the main subgraph", describe(e.model, e.model.mainSubgraph())));
}

/// So that a copy pasted beside its original reads what the original reads.
TensorId namesake(const Subgraph& subgraph, const Tensor& tensor) {
  for (const TensorId id : subgraph.tensors.ids())
    if (!tensor.name.empty() && subgraph.tensors[id].name == tensor.name &&
        subgraph.tensors[id].arrayType() == tensor.arrayType())
      return id;
  return {};
}

std::multimap<std::string, OperatorRef> stateHandles(const Model& model) {
  std::multimap<std::string, OperatorRef> handles;
  for (const SubgraphId id : model.subgraphs.ids())
    for (const OperatorId op : model.subgraphs[id].order)
      if (std::string name = stateName(model[OperatorRef{id, op}]); !name.empty())
        handles.emplace(std::move(name), OperatorRef{id, op});
  return handles;
}

/// Runtimes know variables and tables by name, so those that come along need names of their own. One that the pasted
/// operators only read can only mean the model's.
void separateState(Editing& e, Model& pasted) {
  const auto own = stateHandles(e.model), theirs = stateHandles(pasted);
  std::set<std::string> taken, onlyRead;
  for (const auto* handles : {&own, &theirs})
    for (const auto& [name, ref] : *handles) taken.insert(name), onlyRead.insert(name);
  for (const auto& [name, ref] : theirs) {
    const Subgraph& subgraph = pasted.subgraphs[ref.subgraph];
    for (const OperatorId reader : subgraph.order)
      if (const Operator& op = subgraph.operators[reader];
          !opSpec(op).has(Trait::ReadsState) &&
          std::ranges::find_first_of(op.inputs, pasted[ref].outputs) != op.inputs.end())
        onlyRead.erase(name);
  }
  std::map<std::string, Record> renamed;
  for (const auto& [name, ref] : theirs) {
    if (!own.contains(name) || onlyRead.contains(name)) continue;
    for (int number = 1; !renamed.contains(name); ++number) {
      Operator other = pasted[ref];
      renumberState(other, number);
      if (!taken.insert(stateName(other)).second) continue;
      renamed[name] = other.options;
      e.note({}, fmt::format("the pasted {} is now the {}", printable(name), printable(stateName(other))));
    }
    pasted.edit(ref).options = renamed[name];
  }
}

void paste(Editing& e) {
  const auto source = std::make_shared<Model>(*parseModelFile(e.file(0)).model);
  require(source->dialect().canBeEdited, "a {} cannot be pasted", source->format->title);
  require(source->unknownContent.empty(), "what is pasted has content newer than flatlens");
  separateState(e, *source);
  const SubgraphId target = e.targetSubgraph();
  const SubgraphId main = source->mainSubgraph();
  const Subgraph& pasted = source->subgraphs[main];
  const std::vector<size_t> given = e.flagged("--input");
  require(given.size() <= pasted.inputs.size(), "what is pasted has only {} inputs", pasted.inputs.size());
  std::map<TensorId, TensorId> tensors;
  for (size_t i = 0; i < pasted.inputs.size(); ++i) {
    const TensorId bound = i < given.size() ? e.operand(given[i], target)
                                            : namesake(e.model.subgraphs[target], pasted.tensors[pasted.inputs[i]]);
    if (bound) tensors[pasted.inputs[i]] = bound;
  }
  Importer importer(e, *source);
  for (const SubgraphId id : reachableSubgraphs(*source, {main}))
    if (id != main) importer.calls[id] = e.model.subgraphs.add({.name = source->subgraphs[id].name});
  for (const auto& [from, to] : importer.calls) importer.copySubgraph(from, to);
  importer.copyContent(main, target, tensors, true);
}

}  // namespace

std::vector<EditVerb> subgraphVerbs() {
  return {
      {"add-subgraph", "NAME", "Adds an empty subgraph.", addSubgraph},
      {"duplicate-subgraph", "SUBGRAPH [NAME]", "Adds a copy of a subgraph, which shares its weights.",
       duplicateSubgraph},
      {"delete-subgraph", "SUBGRAPH", "Deletes a subgraph that no operator calls, and its signatures.", deleteSubgraph},
      {"paste", "FILE [--input TENSOR]... [--in SUBGRAPH]",
       "Adds another model's operators, reading the given tensors in place of its inputs.", paste},
  };
}

}  // namespace flatlens
