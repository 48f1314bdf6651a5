#include "core/tools/diff/operator_kinds.h"

#include <cctype>

#include "core/base/text.h"

namespace flatlens {

std::string operatorKind(std::string_view type) {
  const std::string_view counterpart = opSpec(type).counterpart;
  std::string kind = lowerCase(counterpart.empty() ? type : counterpart);
  std::erase(kind, '_');
  return kind;
}

std::string fusedActivationKind(const Operator& op) {
  constexpr std::string_view field = "fused_activation_function";
  if (!op.options || !op.options.type()->find(field) || op.options.integer(field) == 0) return {};
  return operatorKind(op.options.enumName(field));
}

}  // namespace flatlens
