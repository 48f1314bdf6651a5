#pragma once

#include "core/model/model.h"

// What metadata entries say.
namespace flatlens {

/// The entry as a table. Null for bytes of no known form; fails when a known one is damaged.
Record decodeMetadata(const Model& model, const Metadata& entry);

/// A line for people, and those below it.
struct MetadataNode {
  std::string label;
  std::string value;
  std::vector<MetadataNode> children;
};

/// Labelled with the entry's name. Its value is the text, the size, or what is damaged. Texts are the model's own.
MetadataNode outlineMetadata(const Model& model, const Metadata& entry);

}  // namespace flatlens
