#pragma once

#include "core/model/format.h"

namespace flatlens {

/// A GraphDef or the graph of a SavedModel, binary or text.
///
/// Each node is an operator of the node's own type. Its attributes are a FlexBuffer map in `customOptions`, and
/// `options` only names the functions that it calls. Its outputs are the tensors "name", "name:1" and so on. A Const's
/// output is a constant, and a Placeholder's an input of the subgraph.
extern const Format graphDefFormat;

}  // namespace flatlens
