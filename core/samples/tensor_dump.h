#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "core/tensor/array.h"

// Many tensors of one run, as an .npz or a folder of files.
namespace flatlens {

using TensorValues = std::map<TensorRef, ArrayPtr>;

/// A path that ends in .npz becomes one file, any other a folder of .npy files. Tensor 5 of subgraph 0 is named "5",
/// and of subgraph 2 "2_5", so a model's own text never steers a path.
void writeTensorDump(const std::string& path, const TensorValues& values);

/// A tensor's value on a device, or some of its elements.
struct DumpedValue {
  ArrayPtr value;
  std::vector<int64_t> indices;  ///< of the elements in `value`, unless it is the whole
};

struct TensorDump {
  std::vector<std::map<TensorRef, DumpedValue>> invocations;
  std::vector<std::string> ignored;  ///< names that match no tensor
};

/// Reads a device's log, an .npz, or a folder of .npy files, raw bytes (.bin, .raw) and text, named as in DumpNames.
/// A quantized tensor's value may be floats, which are real values.
/// Fails when a file does not fit its tensor, or none names one.
TensorDump readTensorDump(const std::string& path, const Model& model);

}  // namespace flatlens
