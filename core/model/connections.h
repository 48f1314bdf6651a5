#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace flatlens {

/// Who writes and who reads each tensor of a subgraph. Ids that name nothing have neither.
class Connections {
 public:
  explicit Connections(const Subgraph& subgraph);

  /// The first operator to write the tensor, or "none".
  OperatorId producer(TensorId tensor) const;
  /// In the order of execution, each once.
  std::span<const OperatorId> consumers(TensorId tensor) const;

 private:
  std::vector<OperatorId> producers_;
  std::vector<std::vector<OperatorId>> consumers_;
};

struct SubgraphCall {
  std::string role;  ///< "cond", "body", "then", "init", "branch 2"
  SubgraphId subgraph;
};

/// The subgraphs that an operator's options name. A damaged model may lack them.
std::vector<SubgraphCall> calledSubgraphs(const Operator& op);

/// Tensors that hold this one's blockwise scales and zero points.
std::vector<TensorId> quantizationTensors(const Tensor& tensor);

}  // namespace flatlens
