#pragma once

#include "core/tools/diff/change.h"

// An entity's properties as text that differs whenever they do. How a file lays them out is left out, and so are
// references to other entities, which only a matching can compare.
namespace flatlens {

struct Property {
  ChangeKind kind;  ///< of a change to it
  std::string name;
  std::string value;
};

using Properties = std::vector<Property>;

Properties propertiesOf(const Operator& op);
Properties propertiesOf(const Model& model, const Tensor& tensor);
Properties propertiesOf(const Subgraph& subgraph);
/// With its metadata and packed files.
Properties propertiesOf(const Model& model);

/// The fields of a table that are not defaults.
Properties propertiesOf(const Record& record, ChangeKind kind, const std::string& prefix);

struct PropertyPair {
  ChangeKind kind;
  ChangeDetail detail;

  bool differs() const { return detail.values[SideA] != detail.values[SideB]; }
};

/// Joins two lists by name.
std::vector<PropertyPair> pairProperties(const Properties& a, const Properties& b);

/// Short text as it is; anything else by its size and a hash.
std::string bytesText(const Bytes& bytes);

}  // namespace flatlens
