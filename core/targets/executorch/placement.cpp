#include "core/targets/executorch/placement.h"

#include "core/targets/litert/xnnpack.h"

namespace flatlens {
namespace {

template <Processor processor>
KernelVariant onXnnpack(const DeclaredOp& op) {
  return xnnpackVariant(op, processor);
}

}  // namespace

Placements placeInExecuTorch(const Model& model, SubgraphId subgraph, Processor processor) {
  const Subgraph& graph = model.subgraphs[subgraph];
  Placements placements(graph.operators.idLimit());
  for (const OperatorId id : graph.order) {
    const std::string& type = graph.operators[id].type();
    Placement& placement = placements[id.value];
    placement.isDelegated = type.starts_with("xnn::") || type.starts_with("delegate::");
    if (placement.isDelegated)
      placement.variant.ofPart =
          processor == Processor::Arm64 ? onXnnpack<Processor::Arm64> : onXnnpack<Processor::X64>;
    else
      placement.whyNotDelegated = "the exporter left it to the portable kernels";
  }
  return placements;
}

}  // namespace flatlens
