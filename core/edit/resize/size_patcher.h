#pragma once

#include "core/edit/resize/reshape_sizes.h"
#include "core/edit/surgery.h"

namespace flatlens {

/// One stage of a resize changes either the batch, or the other sizes.
struct BatchChange {
  int32_t from = 1;
  int32_t to = 1;
};

/// Rewrites the sizes that are baked into an operator, once its inputs have their new shapes.
class SizePatcher {
 public:
  /// `former` is the model at the start of the stage.
  SizePatcher(Editing& editing, const Model& former, std::optional<BatchChange> batch)
      : editing_(editing), model_(editing.model), former_(former), batch_(batch), constants_(editing) {}

  /// Fails where there is more than one sensible way, or none.
  void patch(OperatorRef ref);
  /// Learns from an operator's new output shapes. Fails when they show that it cannot follow.
  void observe(OperatorRef ref, const std::vector<ArrayType>& outputs);

 private:
  const Operator& op() const { return model_[ref_]; }
  TensorRef input(size_t index) const {
    return {ref_.subgraph, index < op().inputs.size() ? op().inputs[index] : TensorId()};
  }
  const Shape& shape(size_t index) const { return model_[input(index)].shape; }
  const Shape& formerShape(size_t index) const;
  const Shape& formerOutput() const { return former_[TensorRef{ref_.subgraph, op().outputs.at(0)}].shape; }
  bool isResized(size_t index) const { return model_.find(input(index)) && shape(index) != formerShape(index); }
  /// Nothing for an input that the model computes, which then follows by itself.
  std::optional<std::vector<int64_t>> constantInput(size_t index) const;
  void setConstantInput(size_t index, const std::vector<int64_t>& values);
  std::optional<BatchPlace> batchPlace(size_t index) const;
  /// What became of this height and width elsewhere in the model, if that is the same everywhere.
  std::optional<Shape> knownResolution(const Shape& formerSize) const;

  void patchReshape();
  void patchResize();
  void patchTransposedConvolution();
  void patchPool();
  void patchSlice();
  void patchStridedSlice();
  void patchBroadcast();
  void patchConcatenation();
  void patchVariables();
  void requireWholeRows() const;

  Editing& editing_;
  Model& model_;
  const Model& former_;
  std::optional<BatchChange> batch_;
  ConstantInputs constants_;
  OperatorRef ref_;
  std::map<TensorRef, int64_t> outerFactors_;
  std::map<Shape, std::set<Shape>> resolutions_;
};

/// The value repeated along an axis until that has the new size. Fails unless all its slices there are equal.
Array repeatAlong(const Array& value, size_t axis, int32_t size);

}  // namespace flatlens
