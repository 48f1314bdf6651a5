#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/model/model.h"

// Weights lie in the flatbuffer, after it in the same file, or in other files.
namespace flatlens {

/// Whether the model lists places in other files where weights lie.
bool hasExternalWeights(const Model& model);
/// The id of the tensor's ExternalBuffer, or 0.
uint32_t externalBufferOf(const Tensor& tensor);

/// Gives each tensor with an external buffer its data. One whose file `read` fails for, or whose bytes are not there
/// or are packed for some device, stays without, so that the graph can still be seen.
void loadExternalWeights(Model& model, const std::function<Bytes(const std::string& name)>& read);

/// Why an external tensor has no data; empty for any other tensor.
std::string missingWeightsReason(const Model& model, const Tensor& tensor);

bool lacksWeights(const Model& model);
/// Fails, naming the first tensor whose data is in a file that was not read.
void requireWeights(const Model& model);

bool isAllInline(const Model& model);
/// These take in the weights of other files too, and fail when some are missing.
void storeWeightsInline(Model& model);
void storeWeightsOutside(Model& model);
/// Moves the weights behind the flatbuffer, if it cannot hold them.
std::optional<Model> withRoomForWeights(const Model& model);

}  // namespace flatlens
