#pragma once

#include "core/model/model.h"

// How a model of Format::GraphDef holds TensorFlow's nodes.
//
// Each node is an operator of the node's own type. Its attributes are a FlexBuffer map in `customOptions`, and
// `options` only names the functions that it calls. Its outputs are the tensors "name", "name:1" and so on. A Const's
// output is a constant, and a Placeholder's an input of the subgraph.
namespace flatlens {

/// A GraphDef does not state the types of outputs, so those of an unfamiliar node may be unknown.
inline constexpr auto unknownElementType = static_cast<ElementType>(-128);

/// The tensor "^name" carries no value and only orders its readers after the node. It is the last output of a node
/// that has such readers, or no other output.
inline bool isControlTensor(const Tensor& tensor) {
  return tensor.type == unknownElementType && tensor.name.starts_with('^');
}

inline std::string_view nodeName(const Subgraph& subgraph, const Operator& node) {
  const Tensor& first = subgraph.tensors[node.outputs.front()];
  return std::string_view(first.name).substr(isControlTensor(first) ? 1 : 0);
}

/// Sizes with -1 for the unknown ones; nothing when even the rank is unknown.
using PartialShape = std::optional<Shape>;

inline PartialShape partialShapeOf(const Tensor& tensor) {
  if (tensor.shape.empty() && !tensor.hasRank) return std::nullopt;
  return tensor.shapeSignature.empty() ? tensor.shape : tensor.shapeSignature;
}

inline void declarePartialShape(Tensor& tensor, const PartialShape& shape) {
  tensor.hasRank = shape.has_value();
  tensor.shape = shape.value_or(Shape());
  tensor.shapeSignature = std::ranges::count(tensor.shape, -1) > 0 ? tensor.shape : Shape();
  std::ranges::replace(tensor.shape, -1, 1);
}

}  // namespace flatlens
