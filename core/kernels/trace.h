#pragma once

#include <cstdint>
#include <initializer_list>
#include <variant>
#include <vector>

#include "core/kernels/explanation.h"

namespace flatlens {

/// Notes the stages of one element's arithmetic for the debugger. A run passes the default one, which costs nothing
/// once inlined, so that runs and explanations share their code.
class Trace {
 public:
  using Number = std::variant<int64_t, float, double>;
  using Stage = Explanation::Stage;

  Trace() = default;
  explicit Trace(std::vector<Stage>& stages) : stages_(&stages) {}
  explicit operator bool() const { return stages_ != nullptr; }

  /// Gives `result` back. Each "{}" of the formula stands for one of the operands.
  template <typename T, typename... Operands>
  T operator()(const char* name, T result, const char* formula, Operands... operands) const {
    if (stages_) [[unlikely]]
      note(*stages_, name, static_cast<double>(result), formula, {Number(operands)...});
    return result;
  }

 private:
  static void note(std::vector<Stage>& stages, const char* name, double result, const char* formula,
                   std::initializer_list<Number> operands);

  std::vector<Stage>* stages_ = nullptr;
};

}  // namespace flatlens
