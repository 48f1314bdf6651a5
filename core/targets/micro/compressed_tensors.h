#pragma once

#include <map>
#include <set>

#include "core/model/model.h"
#include "core/tensor/array.h"

namespace flatlens {

inline constexpr std::string_view compressionMetadataName = "COMPRESSION_METADATA";

/// The tensors that TFLite Micro's compression metadata lists, each with the buffer of its table of values.
/// Their own data are indices into that table. Metadata that cannot be read lists none.
std::map<TensorRef, BufferId> compressedTensors(const Model& model);

/// The tensors that a TFLM_DECODE decodes. Their quantization is that of what they become.
std::set<TensorRef> encodedTensors(const Model& model);

struct LookupTable {
  BufferId values;  ///< a table for each channel, one after the other
  int indexBits = 0;
};

/// The same tensors, with what it takes to decode them.
std::map<TensorRef, LookupTable> lookupTables(const Model& model);
/// Fails when the indices or the table do not fit the tensor.
Array decodeCompressed(const Model& model, const Tensor& tensor, const LookupTable& table);

}  // namespace flatlens
