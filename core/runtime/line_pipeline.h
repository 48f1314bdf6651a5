#pragma once

#include "core/runtime/program.h"

namespace flatlens {

/// Whether each thread's share of such a tensor is too large to stay in its cache until the next operator reads it.
bool outgrowsCache(const ArrayType& type, const ThreadPool& threads);

/// What the last of `stages` gives when each takes the output of the one before it. All must have a `lineKernel`.
Array computeByLines(std::span<const PreparedOperator* const> stages, const Array& input, ThreadPool& threads);

}  // namespace flatlens
