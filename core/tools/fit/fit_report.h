#pragma once

#include <optional>

#include "core/targets/litert/runtime_needs.h"
#include "core/targets/micro/ethos_u.h"
#include "core/targets/micro/support.h"
#include "core/tools/fit/arena_plan.h"
#include "core/tools/fit/file_parts.h"
#include "core/tools/fit/footprint.h"

namespace flatlens {

/// All that tells whether a model fits a device.
struct FitReport {
  const Target* target = &microTarget;
  ModelFootprint footprint;
  std::optional<FileParts> file;  ///< missing for an edited model that cannot be saved
  std::string whyNoFile;
  std::optional<ArenaPlan> arena;
  std::string whyNoArena;  ///< when `arena` is missing
  /// These three are empty for a dialect without targets.
  RuntimeNeeds runtime;
  std::vector<Problem> microProblems;
  std::string resolverSource;
  std::optional<EthosProgram> ethos;
  /// For a target with a delegate: each operator that it leaves out, and why.
  std::vector<std::pair<OperatorRef, std::string_view>> notDelegated;
  int64_t delegated = 0;
};

/// `origin` is the file that `model` was read from, or edited from. Throws only Cancelled.
FitReport reportFit(const Model& model, const ModelFile& origin = {}, const Progress& progress = {},
                    FitDetail detail = FitDetail::Everything, const Target& target = microTarget);

/// "1,234", "unknown", or "at least 1,234".
std::string multiplyAccumulatesText(const Footprint& footprint);

/// "512 B" or "15.6 KiB (16,000 B)".
std::string exactBytesText(int64_t bytes);

struct FitFigure {
  std::string_view label;  ///< "Parameters"
  std::string text;        ///< on one line; it may hold the model's text
};

/// The report in a few lines, for people.
std::vector<FitFigure> summarizeFit(const Model& model, const FitReport& report);

}  // namespace flatlens
