#pragma once

#include <string>
#include <string_view>

#include "core/model/model.h"

// TFLite Micro's reference kernels, as of October 2026.
namespace flatlens {

/// What follows "Add" in the resolver's method for this type of operator. Empty when there is no kernel.
std::string_view microResolverMethod(std::string_view operatorType);

/// What the kernel objects to, as in "takes no UINT8 input". Empty when it is not known to object.
std::string microKernelObjection(const Model& model, const Subgraph& subgraph, const Operator& op);

bool asksForScratch(const Subgraph& subgraph, const Operator& op);

}  // namespace flatlens
