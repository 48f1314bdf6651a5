#pragma once

#include "core/model/model.h"

namespace flatlens {

/// What a file that Vela compiled says of the NPU's part.
struct EthosProgram {
  std::string accelerator;  ///< "ethos-u55-256"; empty if the command stream does not say
  int64_t flashBytes = 0;   ///< command streams and weights
  int64_t arenaBytes = 0;   ///< the largest scratch area, which holds the NPU's inputs and outputs too
};

bool isEthosProgram(const Operator& op);

/// None for a model without such operators.
std::optional<EthosProgram> findEthosProgram(const Model& model);

}  // namespace flatlens
