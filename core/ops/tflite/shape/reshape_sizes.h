#pragma once

#include "core/ops/resizing.h"

namespace flatlens {

/// `openAxis` is the one that the model gives as -1, or else past the end. Nothing when the batch is split between
/// axes, or could be in several.
std::optional<BatchPlace> batchAfterReshape(const Shape& input, BatchPlace place, int64_t batch, const Shape& output,
                                            size_t openAxis);

/// For sizes other than the batch. Nothing when a size that changed is spread over several axes.
std::optional<Shape> shapeAfterReshape(const Shape& input, const Shape& newInput, const Shape& output, size_t openAxis);

/// Works out what a RESHAPE should make of an input of another size, from what it made of the former one.
void resizeReshape(Resizing& r);

}  // namespace flatlens
