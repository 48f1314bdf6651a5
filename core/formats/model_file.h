#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/progress.h"
#include "core/formats/container.h"
#include "core/model/model.h"

namespace flatlens {

/// What surrounded a model when it was opened, which a save needs to put it back.
struct ModelSource {
  std::string file;  ///< absolute; empty for a model that came from memory
  Container container;
  std::string member;
  std::map<std::string, Bytes> weightFiles;  ///< by the names that the model gives them
};

/// A model and the bytes it was read from.
struct ModelFile {
  ModelPtr model;
  Bytes bytes;
  std::shared_ptr<const ModelSource> source;  ///< null for a model that was not read
};

/// The format is told by the content. Fails with what is wrong and where.
ModelFile parseModelFile(const Bytes& bytes);
/// The same, with the path in each message. `path` is FILE, or FILE#member for a bundle.
ModelFile openModelFile(const std::string& path);

/// What a save does about `Model::unknownContent`, which it cannot carry into an edited model.
enum class UnknownContent : uint8_t { Refuse, Drop };

/// The file as consecutive pieces. When `model` is the snapshot that `origin` holds, that is the origin's bytes.
std::vector<Bytes> serializeModel(const Model& model, const ModelFile& origin = {},
                                  UnknownContent unknown = UnknownContent::Refuse);

/// Serializes and writes atomically. Fails for a name that stands for another format.
void saveModel(const std::string& path, const Model& model, const ModelFile& origin = {},
               UnknownContent unknown = UnknownContent::Refuse, const Progress& progress = {});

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

/// The bytes that the snapshot was read from; none for one that an edit made.
Bytes openedBytes(const ModelPtr& model);

}  // namespace flatlens
