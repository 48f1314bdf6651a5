#pragma once

#include "core/samples/input_set.h"
#include "core/targets/target.h"

namespace flatlens {

struct BoardTestOptions {
  InputRequest inputs;  ///< without any, three random samples
  const Target* target = &microTarget;
};

/// C source that feeds a board these samples in a row, and holds its outputs against the target's.
std::string boardTestSource(const ModelPtr& model, const std::string& stem, const BoardTestOptions& options);

}  // namespace flatlens
