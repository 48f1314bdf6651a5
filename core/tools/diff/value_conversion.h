#pragma once

#include "core/model/model.h"
#include "core/tensor/array.h"

namespace flatlens {

/// Whether the same stored elements mean the same real values in both.
bool storeAlike(const Tensor& a, const Tensor& b);

/// A value of tensor `from` as `to` would hold the same real numbers. Null when it cannot hold them.
ArrayPtr convertValue(const Model& model, TensorRef from, const ArrayPtr& value, const Tensor& to);

}  // namespace flatlens
