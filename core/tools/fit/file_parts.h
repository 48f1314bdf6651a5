#pragma once

#include <string_view>
#include <vector>

#include "core/formats/model_file.h"

namespace flatlens {

struct FilePart {
  std::string_view key;    ///< "weights"; docs/guide/fit.md lists them
  std::string_view label;  ///< "Weights"
  int64_t bytes = 0;
};

/// Where a file's bytes go.
struct FileParts {
  int64_t bytes = 0;
  std::vector<FilePart> parts;  ///< largest first, none empty; they add up to `bytes`
  int64_t externalBytes = 0;    ///< weights in other files, which are not in `bytes`
};

/// Of the file as it is when `model` is the snapshot that `origin` holds, and otherwise as a save would write it.
/// Fails when the model cannot be saved.
FileParts measureFileParts(const Model& model, const ModelFile& origin = {});

}  // namespace flatlens
