#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/ops/kernel_call.h"

namespace flatlens {

/// What an operator did to make a NaN or an infinity, or nothing when it only passed on what another made, or an
/// infinity that the model holds on purpose. `isGiven` tells the values that no operator made.
std::optional<std::string> findNewNonFinite(const KernelSetup& op, std::span<const ArrayPtr> outputs,
                                            const std::function<bool(const Array*)>& isGiven);

}  // namespace flatlens
