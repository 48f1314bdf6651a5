#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace flatlens {

/// An input or output of an entry point.
struct Port {
  TensorRef tensor;
  std::string tensorName;
  std::string signatureName;  ///< empty when no signature names it

  const std::string& name() const { return signatureName.empty() ? tensorName : signatureName; }
};

/// Where an invocation starts. Ports are in the subgraph's order, which is that of `Machine::start`.
struct EntryPoint {
  SubgraphId subgraph;
  std::string signature;  ///< empty when it has none
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

/// That of a signature, or without one the main subgraph. Fails on an unknown key, listing the known ones.
EntryPoint findEntryPoint(const Model& model, std::string_view signature = {});

/// The inputs of `to`, by position, that a signature names and shapes as it does an output of `from`, with that
/// output's position. So a cache is handed from one invocation to the next.
std::map<size_t, size_t> carriedInputs(const Model& model, SubgraphId from, SubgraphId to);

}  // namespace flatlens
