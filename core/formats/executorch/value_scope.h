#pragma once

#include "core/formats/executorch/program_builder.h"

namespace flatlens::et {

/// Turns a method's numbered values into the tensors of one subgraph. A value gets a new tensor each time it is
/// written, and a number that a run computes becomes a scalar.
class ValueScope {
 public:
  /// A branch has the scope around it as `outer`, and takes what it reads of that as inputs.
  ValueScope(ProgramBuilder& builder, const Record& method, const std::string& name, ValueScope* outer = nullptr);

  const SubgraphId id;
  Subgraph& graph;
  /// For each of the subgraph's inputs, in a branch, the outer scope's tensor.
  std::vector<TensorId> captured;

  const Record& value(int64_t index) const;
  /// Whether an instruction or the caller has given it its value.
  bool isComputed(int64_t index) const { return bound_.contains(index) || (outer_ && outer_->isComputed(index)); }
  /// Itself, or a list's members; -1 stands for a gap.
  std::vector<int64_t> members(int64_t index) const;

  /// None for a value that is neither a tensor nor a number.
  TensorId read(int64_t index);
  TensorId write(int64_t index);
  /// For the result of an operator that changes that value in place.
  TensorId rewrite(int64_t index);
  /// Makes it an input of this branch.
  TensorId capture(TensorId outerTensor);

  /// A delegate sees a tensor's axes in its dim order. These give the tensors for it to read and to write;
  /// `finishStored` then makes the latter the value.
  TensorId readStored(int64_t index);
  TensorId storedFor(int64_t index);
  void finishStored(int64_t index, TensorId stored);

 private:
  using Place = std::pair<int64_t, uint64_t>;

  Tensor declared(int64_t index) const;
  /// Empty when it is row-major.
  std::vector<int64_t> dimOrder(int64_t index) const;
  Tensor declaredAsStored(int64_t index) const;
  TensorId readData(int64_t index);
  std::optional<int64_t> occupant(const Place& place) const;
  TensorId step(std::string_view type, TensorId input, const char* argument, const std::vector<int64_t>& numbers,
                TensorId output);

  ProgramBuilder& builder_;
  const Record& method_;
  ValueScope* outer_;
  std::map<int64_t, TensorId> bound_, stored_;  ///< by value: those that are computed, and those from the file
  std::map<Place, int64_t> written_;            ///< the value that was last written there
};

}  // namespace flatlens::et
