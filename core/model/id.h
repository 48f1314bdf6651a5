#pragma once

#include <compare>
#include <cstdint>

namespace flatlens {

/// Names an entity for as long as its model is open; an id is never given out twice. Entities read from a file have
/// their index in that file as id. A save numbers them again.
template <typename Entity>
struct Id {
  int32_t value = -1;

  constexpr Id() = default;
  constexpr explicit Id(int64_t number) : value(static_cast<int32_t>(number)) {}

  /// False only for "none", such as an omitted optional input. A damaged file can hold ids that name nothing.
  constexpr explicit operator bool() const { return value != -1; }
  auto operator<=>(const Id&) const = default;
};

using SubgraphId = Id<struct Subgraph>;
using BufferId = Id<struct Buffer>;
/// Tensors and operators are numbered within their subgraph.
using TensorId = Id<struct Tensor>;
using OperatorId = Id<struct Operator>;

struct TensorRef {
  SubgraphId subgraph;
  TensorId id;
  auto operator<=>(const TensorRef&) const = default;
};

struct OperatorRef {
  SubgraphId subgraph;
  OperatorId id;
  auto operator<=>(const OperatorRef&) const = default;
};

}  // namespace flatlens
