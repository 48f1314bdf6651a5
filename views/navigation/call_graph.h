#pragma once

#include <map>
#include <string>
#include <vector>

#include "views/document/document.h"

namespace flatlens {

struct CallSite {
  OperatorRef caller;
  std::string role;
  SubgraphId callee;
};

/// Which operators call which subgraphs. Calls of subgraphs that do not exist are left out.
class CallGraph {
 public:
  explicit CallGraph(const Model& model);

  /// In the order of execution.
  const std::vector<CallSite>& callsFrom(SubgraphId subgraph) const;
  const std::vector<CallSite>& callsOf(SubgraphId subgraph) const;
  /// The calls that lead to the document's current subgraph, outermost first: the way the user came, else the first.
  std::vector<CallSite> wayTo(const Document& document) const;

 private:
  std::map<SubgraphId, std::vector<CallSite>> from_;
  std::map<SubgraphId, std::vector<CallSite>> of_;
  std::vector<CallSite> none_;
};

}  // namespace flatlens
