#pragma once

#include <optional>

#include "core/model/shape.h"

// What a RESHAPE that made `output` of `input` should make of an input of another size.
namespace flatlens {

/// Where the batch lies in a shape: along `axis`, which it may share with other factors.
struct BatchPlace {
  size_t axis = 0;
  int64_t outerFactor = 1;  ///< the product of the factors of that axis that vary more slowly than the batch
};

/// `openAxis` is the one that the model gives as -1, or else past the end. Nothing when the batch is split between
/// axes, or could be in several.
std::optional<BatchPlace> batchAfterReshape(const Shape& input, BatchPlace place, int64_t batch, const Shape& output,
                                            size_t openAxis);

/// For sizes other than the batch. Nothing when a size that changed is spread over several axes.
std::optional<Shape> shapeAfterReshape(const Shape& input, const Shape& newInput, const Shape& output, size_t openAxis);

}  // namespace flatlens
