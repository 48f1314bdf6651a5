#pragma once

#include "app/cli/output.h"
#include "core/formats/model_file.h"

// The part of `info` about what lies in a model and around it: metadata, packed files, and a bundle's members.
namespace flatlens::cli {

/// Adds "metadata" and "files", and where they apply "container", "members", "member" and "weight_files".
void addContentsJson(Json& info, const ModelFile& file);
void printContents(const ModelFile& file);

/// Prints the members, and returns true, when the path chooses no single model among them.
bool listsMembers(const Container& container, const std::string& path, bool asJson);

}  // namespace flatlens::cli
