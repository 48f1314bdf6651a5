#pragma once

#include "core/model/model.h"

namespace flatlens {

/// What the custom options of a BatchMatMulV2 say, as BatchMatMulOptions. Fails when they are damaged.
Record batchMatMulV2Options(const Operator& op);

}  // namespace flatlens
