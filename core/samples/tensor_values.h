#pragma once

#include <string>
#include <vector>

#include "core/model/model.h"
#include "core/tensor/array.h"

// Making a value from outside into the value of a tensor.
namespace flatlens {

/// A value for a tensor, and what was done to the source to get it: "resized from 517x606 to 224x224".
struct ConvertedValue {
  Array value;
  std::vector<std::string> notes;
  ArrayPtr reals;  ///< the real numbers that the source gave; null when it gave stored values

  /// The same, with `earlier` steps told first.
  ConvertedValue after(const std::vector<std::string>& earlier) && {
    notes.insert(notes.begin(), earlier.begin(), earlier.end());
    return std::move(*this);
  }
};

/// "INT8[-1,96,96,3]", with -1 for a dynamic axis.
std::string expectedTypeText(const Tensor& tensor);

/// An empty shape without `hasRank` is either a scalar or of unknown rank, so it accepts any shape.
bool acceptsShape(const Tensor& tensor, const Shape& shape);

/// The tensor's shape for that many elements, growing its dynamic axis if needed. Fails unless it has just one.
Shape shapeHolding(const Tensor& tensor, int64_t count);

/// Real numbers as the tensor stores them: quantized (ties away from zero, saturating) if it is quantized, rounded
/// if it is a float. Otherwise they must be whole and within its type's range.
ConvertedValue fromRealNumbers(const Array& numbers, const Tensor& tensor);

/// Along a new first axis. Fails when there is none, or their types differ.
Array stackedArrays(std::span<const Array> arrays);
/// Numbers that are stored values already.
ConvertedValue fromStoredNumbers(const Array& numbers, const Tensor& tensor);

/// An array of the tensor's own type is taken as stored; floats are real numbers; integers of another width are
/// stored values if they fit. Fails with what was expected and what was found.
ConvertedValue valueFromArray(const Array& array, const Tensor& tensor);

}  // namespace flatlens
