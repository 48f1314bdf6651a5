#pragma once

#include <map>
#include <span>
#include <string>

#include "core/model/model.h"

// What several views and reports tell of operators. Ids that name nothing are passed over.
namespace flatlens {

std::map<std::string, int64_t> countOperatorsByType(const Model& model, std::span<const SubgraphId> subgraphs);

/// Of the constants that it reads and their blockwise scales, counting each buffer once.
uint64_t weightBytesOf(const Model& model, OperatorRef ref);

}  // namespace flatlens
