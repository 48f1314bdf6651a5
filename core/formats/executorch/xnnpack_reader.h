#pragma once

#include "core/formats/executorch/program_builder.h"

namespace flatlens::et {

struct DelegatedGraph {
  SubgraphId subgraph;
  std::vector<int64_t> inputs, outputs;  ///< for each of the subgraph's, its position among the call's arguments
};

/// Adds the XNNPACK delegate's graph to the model as a subgraph.
DelegatedGraph readXnnpackGraph(ProgramBuilder& builder, const Bytes& data, const std::string& name);

}  // namespace flatlens::et
