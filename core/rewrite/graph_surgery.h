#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "core/model/model.h"

namespace flatlens {

inline bool contains(const std::vector<TensorId>& tensors, TensorId tensor) {
  return std::ranges::find(tensors, tensor) != tensors.end();
}

inline bool hasFixedShape(const Tensor& tensor) { return std::ranges::count(tensor.shapeSignature, -1) == 0; }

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
/// The operator is put at `position` in the order, or last.
OperatorId addOperator(Subgraph& subgraph, Operator op, size_t position = SIZE_MAX);
size_t positionOf(const Subgraph& subgraph, OperatorId op);
/// Also removes the tensors that only they used.
void removeOperators(Subgraph& subgraph, const std::set<OperatorId>& ops);
void removeIfUnused(Subgraph& subgraph, const std::vector<TensorId>& tensors);

/// Makes every operator that reads `from` read `to`.
void redirectReaders(Subgraph& subgraph, TensorId from, TensorId to);
/// Changes the subgraphs that the operator's options name.
void redirectCalls(Operator& op, const std::map<SubgraphId, SubgraphId>& moves);

/// Removes the operators that no output and no effect needs, with their tensors.
void removeDeadOperators(Model& model, SubgraphId id);
/// How often operators and outputs read each tensor of a subgraph, by id.
std::vector<int> countReads(const Subgraph& subgraph);
int64_t totalMultiplyAccumulates(const Model& model);
/// Of the file that a save would write, once unused buffers are gone.
int64_t savedBytes(Model model);

}  // namespace flatlens
