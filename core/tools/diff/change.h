#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "core/model/entity.h"
#include "core/model/model.h"
#include "core/tools/diff/pairing.h"

namespace flatlens {

enum class ChangeKind : uint8_t {
  Added,
  Removed,
  Rewired,
  Option,
  Type,
  Dimensions,
  Quantized,
  Weights,
  Name,
  Interface,
  Meta,
};

/// By `ChangeKind`. Scripts rely on these.
inline constexpr std::array<std::string_view, 11> changeKindNames{"added", "removed",   "rewired",      "option",
                                                                  "type",  "shape",     "quantization", "weights",
                                                                  "name",  "interface", "metadata"};

constexpr std::string_view kindName(ChangeKind kind) { return changeKindNames[static_cast<size_t>(kind)]; }

/// By `ChangeKind`.
using ChangeKinds = std::bitset<changeKindNames.size()>;

/// Names between commas, or "all". Fails on any other, listing them.
ChangeKinds parseChangeKinds(std::string_view list);

struct ChangeDetail {
  std::string field;
  Both<std::optional<std::string>> values;  ///< nothing where a side lacks it
};

/// Between two constants of one size, as real values.
struct WeightChange {
  int64_t elements = 0;
  int64_t changed = 0;
  double largest = 0;
  double mean = 0;  ///< over all elements
};

/// All differences of one kind between two entities. An empty alternative is the side that lacks the entity, or on
/// both sides the model as a whole.
struct Change {
  ChangeKind kind;
  Both<EntityRef> where;
  std::vector<ChangeDetail> details;
  std::optional<WeightChange> weights;
  /// What it has in common with many others, where it only follows from quantizing; else empty.
  std::string routine;

  /// B, unless only A has the entity.
  Side side() const { return where[SideB].index() == 0 && where[SideA].index() != 0 ? SideA : SideB; }
};

inline bool isWholeModel(const Both<EntityRef>& where) {
  return where[SideA].index() == 0 && where[SideB].index() == 0;
}

/// "op:0:4", "t:0:7" or "sg:2"; empty for the empty alternative.
std::string entityReference(const EntityRef& entity);
/// "CONV_2D block1/conv", a tensor's or subgraph's name, or "model". Safe to print.
std::string entityTitle(const Model& model, const EntityRef& entity);
/// "stride_w: 1 → 2; padding: SAME → VALID". Safe to print.
std::string changeText(const Change& change);

}  // namespace flatlens
