#pragma once

#include <memory>

#include "core/ops/op_spec.h"
#include "core/tools/fit/fit_report.h"

namespace flatlens {

/// A report with the model that it describes, which an edit may have replaced since.
struct FitSnapshot {
  ModelPtr model;
  FitReport report;
  /// For each block of the arena, of the operator that writes it.
  std::vector<std::optional<Category>> writers;
};

using FitSnapshotPtr = std::shared_ptr<const FitSnapshot>;

FitSnapshotPtr takeFitSnapshot(const ModelPtr& model, const ModelFile& origin, const Target& target,
                               const Progress& progress);

}  // namespace flatlens
