#pragma once

#include <vector>

#include "core/ops/op_spec.h"

// Each file under rules/ describes one family of operators; catalog.cpp gathers them.
namespace flatlens {

std::vector<OpSpec> controlOps();
std::vector<OpSpec> imageOps();
std::vector<OpSpec> layerOps();
std::vector<OpSpec> stateOps();

}  // namespace flatlens
