#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/model/model.h"
#include "core/tensor/array.h"

namespace flatlens {

/// A test on a tensor's real values, such as "max > 6".
struct TensorCondition {
  std::string measure;     ///< one of `conditionMeasures`
  std::string comparison;  ///< <, <=, >, >=, == or !=
  double threshold = 0;

  /// What was measured, when the condition holds.
  std::optional<double> test(const Model& model, TensorRef tensor, const Array& value) const;
};

/// The last two are shares from 0 to 1.
inline constexpr std::string_view conditionMeasures[] = {"max", "min", "mean", "absmax", "zeros", "saturated"};

struct Breakpoint {
  enum class Kind : uint8_t {
    Operator,       ///< before `op`
    OperatorType,   ///< before every operator of the type `name`
    VariableWrite,  ///< after a write to the resource variable `name`, to the variable `tensor`, or else to any
    Condition,      ///< after `tensor` gets a value that meets `condition`
    NonFinite,      ///< after an operator produces a NaN or an infinity
  };

  Kind kind = Kind::Operator;
  OperatorRef op;
  /// Of the innermost loop. For a loop that is in no other, its own: the pause is then at the start of its body.
  std::optional<uint64_t> iteration;
  std::string name;
  TensorRef tensor;
  TensorCondition condition;
  bool enabled = true;

  /// In the words that `parseBreakpoint` takes.
  std::string text() const;
};

inline constexpr std::string_view breakpointSyntax =
    "OP [iteration N] | TYPE [iteration N] | nan | write [VARIABLE] | when TENSOR MEASURE > NUMBER";

/// Fails with what is wrong, and for what the model does not have.
Breakpoint parseBreakpoint(const Model& model, std::span<const std::string> words);

}  // namespace flatlens
