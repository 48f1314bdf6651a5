#pragma once

#include "core/model/model.h"
#include "core/tensor/array.h"

// Between a constant's bytes in the file and its value.
namespace flatlens {

/// Unpacks 2- and 4-bit elements and fills in sparse tensors; other constants share the file's bytes.
/// Fails when the data is too short or damaged, or in an encoding that flatlens cannot read.
Array decodeConstant(const Model& model, const Tensor& tensor);

/// The bytes that a dense tensor of the array's type stores.
Bytes encodeConstant(const Array& array);

/// Spreads the stored values of a sparse tensor over its dense shape. Elements that are not stored are zero.
Array densify(const Record& sparsity, const Shape& shape, const Array& stored);

}  // namespace flatlens
