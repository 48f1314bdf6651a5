#include "core/model/operator_facts.h"

#include <set>
#include <unordered_map>

#include "core/model/connections.h"

namespace flatlens {

std::map<std::string, int64_t> countOperatorsByType(const Model& model, std::span<const SubgraphId> subgraphs) {
  std::unordered_map<const OperatorCode*, int64_t> byCode;
  for (const SubgraphId id : subgraphs) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const OperatorId op : subgraph.order) ++byCode[subgraph.operators[op].code.get()];
  }
  std::map<std::string, int64_t> byType;
  for (const auto& [code, count] : byCode) byType[code->type] += count;
  return byType;
}

uint64_t weightBytesOf(const Model& model, OperatorRef ref) {
  const Subgraph& subgraph = model.subgraphs[ref.subgraph];
  std::set<BufferId> counted;
  uint64_t bytes = 0;
  const auto add = [&](const Tensor* tensor) {
    if (tensor && counted.insert(tensor->buffer).second) bytes += model.storedData(*tensor).size();
  };
  for (const TensorId input : model[ref].inputs) {
    const Tensor* tensor = subgraph.tensors.find(input);
    if (!tensor || !model.isConstant(*tensor)) continue;
    add(tensor);
    for (const TensorId scales : quantizationTensors(*tensor)) add(subgraph.tensors.find(scales));
  }
  return bytes;
}

}  // namespace flatlens
