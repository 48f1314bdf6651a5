#pragma once

#include "core/model/model.h"

namespace flatlens {

extern const Format execuTorchFormat;

namespace et {

/// `dataFile` may be empty.
Model readProgram(const Bytes& bytes, const Bytes& dataFile);
/// The name under which the tensor's data is kept; empty for most.
std::string dataKeyOf(const Tensor& tensor);
/// The bytes that the model was read from, with the constants that have changed since. Fails where one cannot change.
std::vector<Bytes> patchProgram(const Model& model);

}  // namespace et

}  // namespace flatlens
