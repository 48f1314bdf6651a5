#pragma once

#include "core/formats/graphdef/messages.h"
#include "core/model/graph_nodes.h"

// TensorFlow's types, shapes, constants and attributes in the model's terms.
namespace flatlens::tf {

ElementType elementTypeFor(DataType type);
/// Sizes that do not fit a dimension count as unknown.
PartialShape shapeFor(const TensorShape& shape);

/// The bytes that `constantBytes` adds by repeating a value. Fails on an impossible shape.
uint64_t repeatedBytes(const TensorValue& value);
/// As a TFLite buffer stores them. Raw content is not copied: the result keeps `owner`, which holds it, alive.
Bytes constantBytes(const TensorValue& value, const std::shared_ptr<const void>& owner);

/// A FlexBuffer map of the node's attributes and its device, without a Const's value. Empty when there are none.
Bytes attributeBytes(const Node& node);

}  // namespace flatlens::tf
