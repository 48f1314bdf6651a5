#pragma once

#include <limits>

#include "core/model/model.h"

// What a graph may hold beyond TFLite's: unknown types and shapes, control edges, and operators that are only drawn.
namespace flatlens {

/// Of an unfamiliar node's output, where the file does not state it.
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

/// The `OperatorCode::builtin` of an operator that exists only in a drawing. Its id means nothing to the user, so its
/// card shows `OperatorCode::custom` in that place.
inline constexpr int32_t drawnOnlyCode = std::numeric_limits<int32_t>::min();

}  // namespace flatlens
