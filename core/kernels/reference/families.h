#pragma once

#include <vector>

#include "core/kernels/kernel.h"

// Each function lists the kernels of one file; ../catalog.cpp gathers them.
namespace flatlens {

std::vector<Kernel> layerKernels();
std::vector<Kernel> poolingKernels();
std::vector<Kernel> resizeKernels();
std::vector<Kernel> stateKernels();

}  // namespace flatlens
