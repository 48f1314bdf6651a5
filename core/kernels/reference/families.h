#pragma once

#include <vector>

#include "core/kernels/kernel.h"

// Each function lists the kernels of one file; ../catalog.cpp gathers them.
namespace flatlens {

std::vector<Kernel> audioKernels();
std::vector<Kernel> bitcastKernels();
std::vector<Kernel> circleKernels();
std::vector<Kernel> constructKernels();
std::vector<Kernel> detectionKernels();
std::vector<Kernel> elementwiseKernels();
std::vector<Kernel> flexKernels();
std::vector<Kernel> fourierKernels();
std::vector<Kernel> gatherScatterKernels();
std::vector<Kernel> joinSplitKernels();
std::vector<Kernel> layerKernels();
std::vector<Kernel> lookupKernels();
std::vector<Kernel> marginKernels();
std::vector<Kernel> normalizationKernels();
std::vector<Kernel> poolingKernels();
std::vector<Kernel> randomKernels();
std::vector<Kernel> rankingKernels();
std::vector<Kernel> rearrangeKernels();
std::vector<Kernel> recurrentKernels();
std::vector<Kernel> reduceKernels();
std::vector<Kernel> reduceWindowKernels();
std::vector<Kernel> resizeKernels();
std::vector<Kernel> stablehloKernels();
std::vector<Kernel> stateKernels();
std::vector<Kernel> suppressionKernels();

}  // namespace flatlens
