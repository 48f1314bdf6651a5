#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/ops/op_context.h"

namespace flatlens {

/// Decides a card's colour and an operator's place in lists.
enum class Category : uint8_t {
  Layer,  ///< convolutions and matrix products
  Recurrent,
  Activation,
  Normalization,
  Pool,
  Math,
  Reduce,
  Shape,   ///< rearranges elements
  Lookup,  ///< picks elements by index or key
  Quantization,
  Control,
  State,
  Custom,
};

std::string_view categoryName(Category category);

using OutputTypes = std::vector<ArrayType>;

/// Checks an operator's inputs and options, and gives each output's type and shape. It has no effects. What it
/// accepts, the kernel can compute without reading out of bounds, given that it checks the values of indices.
using ShapeRule = OutputTypes (*)(const OpContext&);

/// Everything that is known about one type of operator, short of its arithmetic.
struct OpSpec {
  std::string_view type;
  Category category = Category::Custom;
  /// Roles by position, between spaces. "bias?" may be omitted or left off; "values*" stands for any number.
  std::string_view inputs;
  std::string_view outputs;
  std::string_view options;  ///< the name of its options table, if it has one
  ShapeRule rule = nullptr;  ///< null when the outputs cannot be derived
  std::string_view help;     ///< one sentence
  /// It reads or writes state or draws random numbers, so it is never folded, pruned or reordered by data flow.
  bool hasEffects = false;

  /// "filter", "values 2", or "input 3" past the known roles.
  std::string inputRole(int index) const;
  std::string outputRole(int index) const;
};

/// Null for a type that flatlens knows nothing about.
const OpSpec* findOpSpec(std::string_view type);
/// For an unknown type, a spec with any number of operands and no rule.
const OpSpec& opSpec(std::string_view type);
/// Sorted by type.
const std::vector<OpSpec>& allOpSpecs();

/// Fails when the operator has too few or too many operands, or omits one that is required.
void checkArity(const OpSpec& spec, const Operator& op);

/// Checks the arity, then applies the rule, which must exist. Throws Error or ValueNotKnown.
OutputTypes inferOutputs(const OpContext& context);

}  // namespace flatlens
