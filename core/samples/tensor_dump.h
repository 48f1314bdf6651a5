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

struct TensorDump {
  TensorValues values;
  std::vector<std::string> ignored;  ///< names that match no tensor
};

/// Reads .npy files, raw bytes (.bin, .raw) and text. A name is an index as above, perhaps after "t" or "tensor"; a
/// reference; a tensor's name, with any character that is no letter or digit standing for any other; or "output_K".
/// A quantized tensor's value may be floats, which are real values.
/// Fails when a file does not fit its tensor, or none names one.
TensorDump readTensorDump(const std::string& path, const Model& model);

}  // namespace flatlens
