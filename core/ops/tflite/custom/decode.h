#pragma once

#include "core/model/model.h"
#include "core/tensor/array.h"

// TFLite Micro's compressed weights.
namespace flatlens {

/// The first byte of the header that goes with each compressed tensor of a TFLM_DECODE.
enum class DecodeScheme : uint8_t { Table, Huffman, Pruned };

/// Indices of `bits` bits each into `values`, which has `entries` values for each of the tensor's channels. Fails
/// when they do not fit the tensor.
Array decodeByTable(const Tensor& tensor, const Bytes& indices, int bits, const Bytes& values, int64_t entries);

}  // namespace flatlens
