#pragma once

#include <string>
#include <vector>

#include "core/base/progress.h"
#include "core/model/model.h"

namespace flatlens {

struct ModelSource;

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

/// Serializes and writes atomically.
void saveModel(const std::string& path, const Model& model, const ModelFile& origin = {},
               UnknownContent unknown = UnknownContent::Refuse, const Progress& progress = {});

}  // namespace flatlens
