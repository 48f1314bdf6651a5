#pragma once

#include <map>

#include "core/formats/containers/container.h"
#include "core/formats/model_file.h"

namespace flatlens {

/// What surrounded a model when it was opened, which a save needs to put it back.
struct ModelSource {
  std::string file;  ///< absolute; empty for a model that came from memory
  Container container;
  std::string member;
  std::map<std::string, Bytes> weightFiles;  ///< by the names that the model gives them
};

/// Bare and without a file for a model that was not read.
const ModelSource& sourceOf(const ModelFile& file);

/// The model's file, and those beside it that hold its weights, its packed files or its length.
std::vector<std::string> filesOf(const ModelFile& file);
/// Fails when one of them is mapped and has changed, so that what was read from the model cannot be trusted.
void requireUnchanged(const ModelFile& file);

/// The two steps of `openModelFile`, for who wants to see the members first. `path` is FILE or FILE#member.
Container openContainer(const std::string& path);
ModelFile openModelIn(const Container& container, const std::string& path);

/// For a copy of a model, whose weights in other files are where `source` tells.
ModelFile parseModelFrom(const Bytes& bytes, const ModelSource& source);

/// What `serializeModel` gives, in one piece.
Bytes joinedBytes(const std::vector<Bytes>& pieces);
/// The same for a model that will have no folder, so with the weights of other files taken in.
Bytes selfContainedBytes(Model model);

/// The path that opens what `saveModel` has just written to `path`: with the member, where it holds several.
std::string pathOfSaved(const std::string& path, const ModelFile& origin);

/// Where a model's packed files are kept while it is JSON, which has no place for them.
std::string packedFilesBeside(const std::string& jsonPath);

}  // namespace flatlens
