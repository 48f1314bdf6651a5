#include "views/navigation/call_graph.h"

#include <set>

#include "core/model/connections.h"

namespace flatlens {

CallGraph::CallGraph(const Model& model) {
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const OperatorId op : subgraph.order) {
      for (const SubgraphCall& call : calledSubgraphs(subgraph.operators[op])) {
        if (!model.subgraphs.find(call.subgraph)) continue;
        from_[id].push_back({{id, op}, call.role, call.subgraph});
        of_[call.subgraph].push_back(from_[id].back());
      }
    }
  }
}

const std::vector<CallSite>& CallGraph::callsFrom(SubgraphId subgraph) const {
  const auto found = from_.find(subgraph);
  return found == from_.end() ? none_ : found->second;
}

const std::vector<CallSite>& CallGraph::callsOf(SubgraphId subgraph) const {
  const auto found = of_.find(subgraph);
  return found == of_.end() ? none_ : found->second;
}

std::vector<CallSite> CallGraph::wayTo(const Document& document) const {
  std::vector<CallSite> way;
  std::set<SubgraphId> seen{document.currentSubgraph()};
  for (SubgraphId at = document.currentSubgraph(); !callsOf(at).empty(); at = way.back().caller.subgraph) {
    const std::vector<CallSite>& calls = callsOf(at);
    const auto taken = std::ranges::find(calls, document.enteredFrom(at).value_or(OperatorRef()), &CallSite::caller);
    const CallSite& call = taken == calls.end() ? calls.front() : *taken;
    if (!seen.insert(call.caller.subgraph).second) break;
    way.push_back(call);
  }
  std::ranges::reverse(way);
  return way;
}

}  // namespace flatlens
