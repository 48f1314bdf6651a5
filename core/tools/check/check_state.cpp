// Variables and tables that are read before anything fills them.

#include "core/base/text.h"
#include "core/ops/state_names.h"
#include "core/tools/check/checks.h"

namespace flatlens {

void checkState(Findings& findings) {
  const Model& model = findings.model;
  std::vector<std::pair<OperatorRef, std::string>> earlyReads;
  std::map<std::string, std::set<SubgraphId>> writers;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    std::optional<Connections> connections;
    for (const OperatorId opId : subgraph.order) {
      const Operator& op = subgraph.operators[opId];
      const OpSpec& spec = opSpec(op);
      // An empty table has a size, but cannot be searched.
      const bool needsValue = spec.has(Trait::ReadsState) && (spec.has(Trait::OnVariable) || spec.inputs.size() > 1);
      if (!spec.has(Trait::WritesState) && !needsValue) continue;
      if (!connections) connections.emplace(subgraph);
      const std::string name = usedStateName(subgraph, *connections, op);
      if (spec.has(Trait::WritesState))
        writers[name].insert(id);
      else if (!name.empty() && !writers[name].contains(id))
        earlyReads.emplace_back(OperatorRef{id, opId}, name);
    }
  }
  // A handle that was passed from subgraph to subgraph may be that of any variable.
  if (writers.contains("")) return;
  for (const auto& [reader, name] : earlyReads)
    if (writers[name].size() == writers[name].count(reader.subgraph))
      findings.runError("empty-state", reader,
                        fmt::format("the {} is read before anything is stored in it", printable(name)));
}

}  // namespace flatlens
