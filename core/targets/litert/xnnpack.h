#pragma once

#include "core/ops/declared_op.h"
#include "core/targets/target.h"

// XNNPACK, as LiteRT 2.4's default delegate.
namespace flatlens {

/// For each operator by id, why the delegate leaves it to the built-in kernels; empty for those that it takes.
std::vector<std::string_view> xnnpackRefusals(const Model& model, SubgraphId subgraph);

KernelVariant xnnpackVariant(const DeclaredOp& op, Processor processor);

}  // namespace flatlens
