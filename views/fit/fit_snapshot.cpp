#include "views/fit/fit_snapshot.h"

namespace flatlens {

FitSnapshotPtr takeFitSnapshot(const ModelPtr& model, const ModelFile& origin, const Target& target,
                               const Progress& progress) {
  const auto snapshot = std::make_shared<FitSnapshot>(
      FitSnapshot{model, reportFit(*model, origin, progress, FitDetail::Everything, target)});
  if (const std::optional<ArenaPlan>& arena = snapshot->report.arena)
    for (const ArenaBlock& block : arena->blocks) {
      const ArenaStep& step = arena->steps[block.firstStep];
      const Operator* writer = model->find(OperatorRef{step.subgraph, step.op});
      snapshot->writers.push_back(writer && !block.scratchOf ? std::optional(opSpec(writer->type()).category)
                                                             : std::nullopt);
    }
  return snapshot;
}

}  // namespace flatlens
