#pragma once

#include <set>
#include <unordered_map>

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
inline bool contains(const std::vector<TensorId>& tensors, TensorId tensor) {
  return std::ranges::find(tensors, tensor) != tensors.end();
}

/// Gives out names that no tensor of the model had at the first call, numbering a wanted one if need be.
class TensorNames {
 public:
  explicit TensorNames(const Model& model) : model_(model) {}
  std::string unique(const std::string& wanted);

 private:
  const Model& model_;
  std::unordered_map<std::string, int> taken_;  ///< with the last number tried after each
};

/// The same type, shape and quantization under another name, without data.
Tensor computedLike(const Tensor& tensor, std::string name);
BufferId addBuffer(Model& model, Bytes data);
void clearData(Tensor& tensor);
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

/// The operator is put at `position` in the order, or last.
OperatorId addOperator(Subgraph& subgraph, Operator op, size_t position = SIZE_MAX);
size_t positionOf(const Subgraph& subgraph, OperatorId op);
/// Also removes the tensors that only they used.
void removeOperators(Subgraph& subgraph, const std::set<OperatorId>& ops);
void removeIfUnused(Subgraph& subgraph, const std::vector<TensorId>& tensors);

/// Makes every operator that reads `from` read `to`.
void redirectReaders(Subgraph& subgraph, TensorId from, TensorId to);
/// Puts `to` in the place of `from` among the inputs or outputs, with its signature names and metadata.
void replacePort(Editing& editing, TensorRef from, TensorId to, PortSide side);
/// The same for many at once.
void replacePorts(Editing& editing, SubgraphId subgraph, const std::map<TensorId, TensorId>& moves, PortSide side);
/// Takes away whatever gives each tensor its value: its data, or its place among an operator's outputs.
void cutSources(Model& model, SubgraphId subgraph, const std::set<TensorId>& tensors);

/// Changes the subgraphs that the operator's options name.
void redirectCalls(Operator& op, const std::map<SubgraphId, SubgraphId>& moves);

}  // namespace flatlens
