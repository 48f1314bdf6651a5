#pragma once

#include "app/cli/output.h"
#include "core/formats/model_file.h"
#include "core/model/problem.h"
#include "core/targets/target.h"
#include "core/tools/fit/footprint.h"

// The parts of `info` about what lies in a model and around it, and about whether it fits its device.
namespace flatlens::cli {

/// Adds "metadata" and "files", and where they apply "container", "members", "member" and "weight_files".
void addContentsJson(Json& info, const ModelFile& file);
void printContents(const ModelFile& file);

/// Prints the members, and returns true, when the path chooses no single model among them.
bool listsMembers(const Container& container, const std::string& path, bool asJson);

/// As `check` prints it, without the fix.
Json problemJson(const Problem& problem);

/// docs/guide/fit.md lists the fields.
Json fitJson(const ModelFile& file, FitDetail detail, const Target& target);
void printFit(const ModelFile& file, FitDetail detail, const Target& target);

}  // namespace flatlens::cli
