#pragma once

#include "core/ops/catalog.h"
#include "core/ops/executorch/composer.h"

namespace flatlens::et {

using Compose = Terms (*)(Composer&);

/// The form of every entry of ExecuTorch.
struct KernelForm {
  enum class Kind : uint8_t { Other, Tensor, TensorList };
  struct Parameter {
    std::string name;
    Kind kind;
  };

  std::vector<Parameter> parameters;  ///< in the order of a call, without those for its results
  Compose compose = nullptr;
};

/// `parameters` are names, with * before a tensor's and ** before a list's: "*self **indices accumulate". Single
/// tensors become the first inputs. Without `compose` the operator is shown but not run. One whose name ends in _
/// writes its result into its first argument.
Entry enter(Catalog& ops, std::string_view type, Category category, std::string_view parameters,
            Compose compose = nullptr);

/// The type of the call into that delegate.
std::string delegateType(std::string_view backend);

// What a program does without a kernel.
inline constexpr std::string_view viewType = "executorch::view", orderType = "executorch::dim_order",
                                  moveType = "executorch::move", jumpType = "executorch::jump_unless",
                                  branchType = "executorch::cond";

}  // namespace flatlens::et
