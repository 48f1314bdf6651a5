#pragma once

#include <vector>

#include "core/ops/op_spec.h"

// Each file under rules/ describes one family of operators; catalog.cpp gathers them.
namespace flatlens {

std::vector<OpSpec> activationOps();
std::vector<OpSpec> blockOps();
std::vector<OpSpec> circleOps();
std::vector<OpSpec> constructOps();
std::vector<OpSpec> controlOps();
std::vector<OpSpec> customOps();
std::vector<OpSpec> describedOps();
std::vector<OpSpec> elementwiseOps();
std::vector<OpSpec> imageOps();
std::vector<OpSpec> indexOps();
std::vector<OpSpec> layerOps();
std::vector<OpSpec> lookupOps();
std::vector<OpSpec> randomOps();
std::vector<OpSpec> recurrentOps();
std::vector<OpSpec> reduceOps();
std::vector<OpSpec> shapeOps();
std::vector<OpSpec> stablehloOps();
std::vector<OpSpec> stateOps();

/// TensorFlow's own types, which only `opSpec` gives: they are not operators that a model can be given.
std::vector<OpSpec> graphNodeOps();

}  // namespace flatlens
