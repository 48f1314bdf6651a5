#include "core/tools/edit/settle.h"

#include "core/analysis/data_flow.h"
#include "core/analysis/propagation.h"
#include "core/model/usage.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/tools/check/validator.h"
#include "core/tools/edit/model_info.h"
#include "core/tools/edit/surgery.h"

namespace flatlens {
namespace {

void repairOrder(Editing& editing) {
  Model& model = editing.model;
  for (const SubgraphId id : model.subgraphs.ids()) {
    if (&model.subgraphs[id] == editing.before.subgraphs.find(id) || isInExecutionOrder(model.subgraphs[id])) continue;
    if (auto order = executionOrder(model, id)) model.subgraphs.edit(id).order = std::move(*order);
  }
}

/// A port that a signature had left out stays out of it.
void followPorts(Signature& signature, const Subgraph& now, const Subgraph& former, PortSide side) {
  std::vector<SignatureEntry>& entries = entriesOf(signature, side);
  const std::vector<TensorId>& ports = portsOf(now, side);
  if (ports == portsOf(former, side)) return;
  const std::set<TensorId> current(ports.begin(), ports.end());
  std::erase_if(entries, [&](const SignatureEntry& entry) { return !current.contains(entry.tensor); });
  std::set<TensorId> known(portsOf(former, side).begin(), portsOf(former, side).end());
  std::set<std::string> names{""};
  for (const SignatureEntry& entry : entries) {
    known.insert(entry.tensor);
    names.insert(entry.name);
  }
  for (const TensorId port : ports) {
    if (!now.tensors.find(port) || !known.insert(port).second) continue;
    const std::string& wanted = now.tensors[port].name;
    std::string name = wanted;
    for (size_t number = entries.size(); !names.insert(name).second;)
      name = fmt::format("{}_{}", !wanted.empty() ? wanted : side == PortSide::Inputs ? "input" : "output", number++);
    entries.push_back({name, port});
  }
}

void followInterfaces(Editing& editing) {
  for (Signature& signature : editing.model.signatures) {
    const Subgraph* now = editing.model.subgraphs.find(signature.subgraph);
    const Subgraph* former = editing.before.subgraphs.find(signature.subgraph);
    if (!now || !former) continue;
    for (const PortSide side : {PortSide::Inputs, PortSide::Outputs}) followPorts(signature, *now, *former, side);
  }
  followPortsInModelInfo(editing);
}

/// What the file held unused stays, until a prune.
void dropAbandonedBuffers(Editing& editing) {
  Model& model = editing.model;
  std::vector<bool> used = usedBuffers(model);
  std::vector<bool> wasUsed = usedBuffers(editing.before);
  wasUsed.resize(used.size());
  for (const auto& [tensor, table] : compressedTensors(editing.before)) {
    wasUsed[table.value] = true;
    if (model.find(tensor) && model.isConstant(model[tensor]) &&
        model.storedData(model[tensor]) == editing.before.storedData(editing.before[tensor]))
      used[table.value] = true;
  }
  const std::vector<BufferId> ids = model.buffers.ids();
  for (const BufferId id : std::span(ids).subspan(std::min<size_t>(1, ids.size())))
    if (!used[id.value] && (wasUsed[id.value] || !editing.before.buffers.find(id))) model.buffers.remove(id);
}

using CodeKey = std::pair<std::string_view, int32_t>;

std::set<CodeKey> usedCodes(const Model& model) {
  std::set<const OperatorCode*> codes;
  for (const SubgraphId subgraph : model.subgraphs.ids())
    for (const OperatorId id : model.subgraphs[subgraph].order)
      codes.insert(model.subgraphs[subgraph].operators[id].code.get());
  std::set<CodeKey> keys;
  for (const OperatorCode* code : codes) keys.emplace(code->type, code->version);
  return keys;
}

/// A runtime refuses a file that lists a code it lacks, even if no operator has that code.
void followOperatorCodes(Editing& editing) {
  Model& model = editing.model;
  const std::set<CodeKey> wasUsed = usedCodes(editing.before);
  const std::set<CodeKey> used = usedCodes(model);
  std::erase_if(model.operatorCodes, [&](const OperatorCodePtr& code) {
    return wasUsed.contains({code->type, code->version}) && !used.contains({code->type, code->version});
  });
  constexpr std::string_view releaseEntry = "min_runtime_version";
  const std::optional<Bytes> release = model.findMetadata(releaseEntry);
  if (std::ranges::includes(wasUsed, used) || !release || release->empty() || release->data()[0] == 0) return;
  setMetadata(model, releaseEntry, Bytes::copyOf(std::string(16, '\0')));
  editing.note({}, "min_runtime_version is now blank, since a new operator may need a later release");
}

}  // namespace

void settle(Editing& editing) {
  if (editing.model.buffers.size() == 0) editing.model.buffers.add({});
  repairOrder(editing);
  propagateShapes(editing.model, editing.before, {});
  followInterfaces(editing);
  raiseVersions(editing);
  followOperatorCodes(editing);
  dropAbandonedBuffers(editing);
  remapMetadata(editing);
}

}  // namespace flatlens
