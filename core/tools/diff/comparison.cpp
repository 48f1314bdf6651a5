#include "core/tools/diff/comparison.h"

#include <map>
#include <set>
#include <unordered_set>

#include "core/analysis/data_flow.h"
#include "core/base/mapped_files.h"
#include "core/formats/model_file.h"
#include "core/model/references.h"
#include "core/model/usage.h"
#include "core/ops/cost.h"
#include "core/tools/adapt/rewrites.h"
#include "core/tools/diff/change_finders.h"

namespace flatlens {
namespace {

ModelTotals totalsOf(const Model& model) {
  ModelTotals totals;
  int64_t products = 0;
  std::vector<bool> counted(model.buffers.idLimit());
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    totals.operators += std::ssize(subgraph.order);
    for (const OperatorId op : subgraph.order)
      products += std::min(declaredMultiplyAccumulates(model, {id, op}), INT64_MAX - products);
    for (const TensorId tensorId : subgraph.tensors.ids()) {
      const Tensor& tensor = subgraph.tensors[tensorId];
      if (!model.isConstant(tensor) || counted[tensor.buffer.value]) continue;
      counted[tensor.buffer.value] = true;
      totals.weightBytes += static_cast<int64_t>(model.storedData(tensor).size());
    }
  }
  if (model.dialect().declaresShapes) totals.multiplyAccumulates = products;
  return totals;
}

/// Buffers and operator codes that nothing refers to, less those that the other model has in use or not: editors
/// leave them behind, and the edit itself is reported elsewhere.
Properties leftoversOf(const Model& model, const Model& other) {
  const std::vector<bool> used = usedBuffers(model);
  std::unordered_set<const OperatorCode*> usedCodes;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const OperatorId op : subgraph.order) usedCodes.insert(subgraph.operators[op].code.get());
  }

  Properties list;
  std::unordered_set<std::string_view> otherData;
  for (const BufferId id : model.buffers.ids()) {
    const Bytes& data = model.buffers[id].data;
    if (used[id.value] || data.empty()) continue;
    if (otherData.empty())
      for (const BufferId otherId : other.buffers.ids()) otherData.insert(other.buffers[otherId].data.text());
    if (!otherData.contains(data.text())) list.push_back({ChangeKind::Meta, "unused buffer", bytesText(data)});
  }
  std::set<std::string_view> knownTypes;
  for (const OperatorCode* code : usedCodes) knownTypes.insert(code->type);
  for (const OperatorCodePtr& code : other.operatorCodes) knownTypes.insert(code->type);
  for (const OperatorCodePtr& code : model.operatorCodes)
    if (!knownTypes.contains(code->type)) list.push_back({ChangeKind::Meta, "unused operator code", code->type});
  return list;
}

void findModelChanges(Comparison& comparison) {
  const Model& a = comparison.model(SideA);
  const Model& b = comparison.model(SideB);
  for (const auto& pairs :
       {pairProperties(propertiesOf(a), propertiesOf(b)), pairProperties(leftoversOf(a, b), leftoversOf(b, a))})
    for (const PropertyPair& pair : pairs)
      if (pair.differs()) comparison.changes.push_back({pair.kind, {}, {pair.detail}});
  // Fields newer than the schema cannot be read, so only equal files vouch for them.
  const auto& [sideA, sideB] = comparison.sides;
  if (comparison.changes.empty() && !a.unknownContent.empty() && !sideA.file.empty() && !sideB.file.empty() &&
      sideA.file != sideB.file)
    comparison.changes.push_back(
        {ChangeKind::Meta, {}, {{"file with unknown fields", {bytesText(sideA.file), bytesText(sideB.file)}}}});
}

Properties propertiesWithOperands(const Model& model, const EntityRef& entity) {
  if (const auto* subgraph = std::get_if<SubgraphId>(&entity)) return propertiesOf(model.subgraphs[*subgraph]);
  if (const auto* ref = std::get_if<TensorRef>(&entity))
    return model.find(*ref) ? propertiesOf(model, model[*ref]) : Properties();
  const auto* ref = std::get_if<OperatorRef>(&entity);
  if (!ref) return {};
  const Operator& op = model[*ref];
  const OpSpec& spec = opSpec(op.type());
  Properties list = propertiesOf(op);
  const auto addOperand = [&](const std::string& role, TensorId id) {
    if (const Tensor* tensor = model.find(TensorRef{ref->subgraph, id}))
      for (const Property& property : propertiesOf(model, *tensor))
        list.push_back({property.kind, role + ": " + property.name, property.value});
  };
  for (int i = 0; i < std::ssize(op.inputs); ++i) addOperand(spec.inputRole(i), op.inputs[i]);
  for (int i = 0; i < std::ssize(op.outputs); ++i) addOperand(spec.outputRole(i), op.outputs[i]);
  return list;
}

Both<ComparedModel> withDelegatesInPlace(Both<ComparedModel> sides) {
  const Model &a = *sides[SideA].model, &b = *sides[SideB].model;
  if (a.format == b.format && a.subgraphs.size() == b.subgraphs.size()) return sides;
  for (ComparedModel& side : sides) {
    if (!side.model->dialect().hasOwnRuntime) continue;
    const auto flat = std::make_shared<Model>(*side.model);
    replaceOperators(*flat, inlineCall);
    const std::set<SubgraphId> needed = reachableSubgraphs(*flat, entrySubgraphs(*flat));
    for (const SubgraphId id : flat->subgraphs.ids())
      if (!needed.contains(id)) flat->subgraphs.remove(id);
    side.model = flat;
  }
  return sides;
}

}  // namespace

bool mixesLayouts(const Model& a, const Model& b) {
  return a.dialect().hasChannelsFirst || b.dialect().hasChannelsFirst;
}

ComparedModel openComparedModel(const std::string& path) {
  const ModelFile file = openModelFile(path);
  return {file.model, path, file.bytes};
}

Comparison::Comparison(Both<ComparedModel> compared, const Progress& progress)
    : sides(withDelegatesInPlace(std::move(compared))),
      matching(model(SideA), model(SideB), progress),
      totals{totalsOf(model(SideA)), totalsOf(model(SideB))} {
  for (const SubgraphId id : model(SideB).subgraphs.ids()) {
    if (const SubgraphMatch* match = matching.find(SideB, id)) {
      findPortChanges(*this, *match);
      findGraphChanges(*this, *match, progress);
    } else {
      changes.push_back({ChangeKind::Added, {EntityRef(), id}});
    }
  }
  for (const SubgraphId id : model(SideA).subgraphs.ids())
    if (!matching.find(SideA, id)) changes.push_back({ChangeKind::Removed, {id, EntityRef()}});
  findSignatureChanges(*this);
  findModelChanges(*this);
  findRoutineChanges(*this);
  for (const ComparedModel& side : sides)
    for (const BufferId id : side.model->buffers.ids()) requireUnchanged(side.model->buffers[id].data.text());
}

std::string Comparison::title(const Change& change) const {
  return entityTitle(model(change.side()), change.where[change.side()]);
}

void addPropertyChanges(Comparison& comparison, const Both<EntityRef>& where, const Properties& a,
                        const Properties& b) {
  std::map<ChangeKind, std::vector<ChangeDetail>> details;
  for (PropertyPair& pair : pairProperties(a, b))
    if (pair.differs()) details[pair.kind].push_back(std::move(pair.detail));
  for (auto& [kind, ofKind] : details) comparison.changes.push_back({kind, where, std::move(ofKind)});
}

std::optional<std::string> operandText(const Model& model, TensorRef tensor) {
  if (!tensor.id) return std::nullopt;
  return model.find(tensor) ? fmt::format("{} '{}'", referenceText(tensor), entityTitle(model, tensor))
                            : "a tensor that does not exist";
}

std::vector<PropertyPair> pairedProperties(const Comparison& comparison, const Both<EntityRef>& entities) {
  const Model& a = comparison.model(SideA);
  const Model& b = comparison.model(SideB);
  if (isWholeModel(entities)) return pairProperties(propertiesOf(a), propertiesOf(b));
  return pairProperties(propertiesWithOperands(a, entities[SideA]), propertiesWithOperands(b, entities[SideB]));
}

}  // namespace flatlens
