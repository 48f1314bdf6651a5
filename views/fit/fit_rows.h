#pragma once

#include "views/fit/figure_table.h"
#include "views/fit/fit_snapshot.h"

// The panel's tables. Each keeps the snapshot alive.
namespace flatlens {

/// Null for a subgraph that the snapshot lacks.
const SubgraphFootprint* footprintOf(const FitSnapshot& snapshot, SubgraphId subgraph);

FigureRows operatorFootprintRows(const FitSnapshotPtr& snapshot, SubgraphId subgraph);
/// The whole subgraph, then its groups.
FigureRows groupFootprintRows(const FitSnapshotPtr& snapshot, SubgraphId subgraph);
FigureRows filePartRows(const FitSnapshotPtr& snapshot);
FigureRows operatorVersionRows(const FitSnapshotPtr& snapshot);

}  // namespace flatlens
