#pragma once

#include <vector>

#include "core/model/model.h"

namespace flatlens {

/// By tensor id: those that an operator, the interface or another used tensor refers to.
std::vector<bool> usedTensors(const Subgraph& subgraph);
/// By buffer id: those that a tensor or a metadata entry names. What the content of metadata names is not counted.
std::vector<bool> usedBuffers(const Model& model);

}  // namespace flatlens
