#pragma once

#include <vector>

#include "core/model/model.h"

namespace flatlens {

/// The file as consecutive pieces: the flatbuffer, then what follows it. Entities are numbered in the order of
/// their ids, operators in the order of execution.
std::vector<Bytes> writeModel(const Model& model);

}  // namespace flatlens
