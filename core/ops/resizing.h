#pragma once

#include <map>
#include <set>

#include "core/ops/op_spec.h"

namespace flatlens {

/// One stage of a resize changes either the batch, or the other sizes.
struct BatchChange {
  int32_t from = 1;
  int32_t to = 1;
  /// For a batch of 1, converters write every move of it as a reshape, which can be read in several ways.
  enum class Reading : uint8_t {
    Transposed,  ///< a reshape that only moves the batch past other axes is a transposition
    TimeMajor,   ///< that, and a new axis of size 1 goes before the batch, as a step of a sequence does
    Merged,      ///< elements keep their order
  } reading = Reading::Transposed;
};

/// Where the batch lies in a shape: along `axis`, which it may share with other factors.
struct BatchPlace {
  size_t axis = 0;
  int64_t outerFactor = 1;  ///< the product of the factors of that axis that vary more slowly than the batch
};

/// An operator whose inputs have new shapes, as its entry's `resize` sees it. That fails where there is more than
/// one sensible way to follow, or none.
class Resizing {
 public:
  /// `former` is the model at the start of the stage.
  Resizing(Model& model, const Model& former, std::optional<BatchChange> batch)
      : batch(batch), model_(model), former_(former) {}
  virtual ~Resizing() = default;

  const std::optional<BatchChange> batch;
  /// The axis is a text, whose first token stands for the whole at any length.
  bool keepsFirstPlace = false;

  const Operator& op() const { return model_[ref_]; }
  Record& options() { return model_.edit(ref_).options; }
  bool hasInput(size_t index) const { return model_.find(input(index)) != nullptr; }
  const Shape& shape(size_t index) const { return model_[input(index)].shape; }
  const Shape& formerShape(size_t index) const;
  const Shape& formerOutput() const { return former_[TensorRef{ref_.subgraph, op().outputs.at(0)}].shape; }
  bool isResized(size_t index) const {
    return hasInput(index) && former_.find(input(index)) && shape(index) != formerShape(index);
  }

  /// Nothing for an input that the model computes, which then follows by itself.
  std::optional<Array> constant(size_t index) const;
  std::optional<std::vector<int64_t>> integers(size_t index) const;
  /// What became of this height and width elsewhere in the model, if that is the same everywhere.
  std::optional<Shape> knownResolution(const Shape& formerSize) const;
  std::optional<BatchPlace> batchPlace(size_t index) const;
  /// Says where the output has the batch. For a batch of 1 that does not stay first, only a run can prove it.
  void placeBatch(BatchPlace place);

  virtual void note(std::string_view text) = 0;
  virtual void setIntegers(size_t index, const std::vector<int64_t>& values) = 0;
  /// Other readers keep the former value.
  virtual void setConstant(size_t index, const Array& value) = 0;
  /// Makes it another operator, of the same first input and a constant.
  virtual void become(std::string_view type, const Array& constant) = 0;

  /// The first operator for which that was so, or "none".
  OperatorRef firstGuess() const { return firstGuess_; }

 protected:
  TensorRef input(size_t index) const {
    return {ref_.subgraph, index < op().inputs.size() ? op().inputs[index] : TensorId()};
  }

  Model& model_;
  const Model& former_;
  OperatorRef ref_;
  std::map<TensorRef, int64_t> outerFactors_;
  std::map<Shape, std::set<Shape>> resolutions_;
  OperatorRef firstGuess_;
};

/// The axes between the batch and the channels.
Shape spatialPart(const Shape& shape);
/// The value repeated along an axis until that has the new size. Fails unless all its slices there are equal.
Array repeatAlong(const Array& value, size_t axis, int32_t size);

}  // namespace flatlens
