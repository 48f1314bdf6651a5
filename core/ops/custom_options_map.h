#pragma once

#include "core/model/model.h"
#include "core/schema/flexbuffer.h"

namespace flatlens {

/// A view into the operator's custom options. Fails when they are damaged or no map.
inline flexbuffers::Map customOptionsMap(const Operator& op) {
  const std::optional<flexbuffers::Reference> root = verifiedFlexRoot(op.customOptions);
  require(root && root->IsMap(), "its custom options are not a FlexBuffer map");
  return root->AsMap();
}

}  // namespace flatlens
