#pragma once

#include <set>
#include <unordered_map>

#include "core/rewrite/graph_surgery.h"
#include "core/tensor/array.h"
#include "core/tools/edit/editing.h"

// The steps that verbs are made of.
namespace flatlens {

enum class PortSide : uint8_t { Inputs, Outputs };

inline std::vector<TensorId>& portsOf(Subgraph& subgraph, PortSide side) {
  return side == PortSide::Inputs ? subgraph.inputs : subgraph.outputs;
}
inline const std::vector<TensorId>& portsOf(const Subgraph& subgraph, PortSide side) {
  return side == PortSide::Inputs ? subgraph.inputs : subgraph.outputs;
}
inline std::vector<SignatureEntry>& entriesOf(Signature& signature, PortSide side) {
  return side == PortSide::Inputs ? signature.inputs : signature.outputs;
}
/// Gives the tensor a buffer of its own with that value, stored densely, and the value's type and shape.
void setConstant(Editing& editing, TensorRef ref, const Array& value);

/// Gives inputs of operators new values, leaving them as they were for other readers. It counts a subgraph's readers
/// once, so nothing else may rewire that subgraph while it is in use.
class ConstantInputs {
 public:
  explicit ConstantInputs(Editing& editing) : editing_(editing) {}
  void replace(OperatorRef ref, size_t input, const Array& value);

 private:
  struct Wiring {
    explicit Wiring(const Subgraph& subgraph);
    std::unordered_map<int32_t, int> uses;  ///< by tensor id
    std::vector<size_t> positions;          ///< by operator id
  };

  Editing& editing_;
  std::map<SubgraphId, Wiring> wirings_;
};

/// Puts `to` in the place of `from` among the inputs or outputs, with its signature names and metadata.
void replacePort(Editing& editing, TensorRef from, TensorId to, PortSide side);
/// The same for many at once.
void replacePorts(Editing& editing, SubgraphId subgraph, const std::map<TensorId, TensorId>& moves, PortSide side);
/// Takes away whatever gives each tensor its value: its data, or its place among an operator's outputs.
void cutSources(Model& model, SubgraphId subgraph, const std::set<TensorId>& tensors);

}  // namespace flatlens
