#pragma once

#include "app/cli/output.h"
#include "core/formats/model_file.h"
#include "core/model/problem.h"
#include "core/tools/fit/footprint.h"

// Whether a model fits its device, as `info` tells it. docs/guide/fit.md lists the fields.
namespace flatlens::cli {

/// As `check` prints it, without the fix.
Json problemJson(const Problem& problem);

Json fitJson(const ModelFile& file, FitDetail detail);
void printFit(const ModelFile& file, FitDetail detail);

}  // namespace flatlens::cli
