#include "core/kernels/trace.h"

#include <fmt/args.h>
#include <fmt/format.h>

namespace flatlens {

void Trace::note(std::vector<Stage>& stages, const char* name, double result, const char* formula,
                 std::initializer_list<Number> operands) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const Number& operand : operands) std::visit([&](auto number) { arguments.push_back(number); }, operand);
  stages.push_back({name, fmt::vformat(formula, arguments), result});
}

}  // namespace flatlens
