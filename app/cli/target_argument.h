#pragma once

#include "app/cli/output.h"
#include "core/targets/target.h"

namespace flatlens::cli {

/// The value of --target.
inline const Target& targetNamed(std::string_view name) {
  return within("--target", [&]() -> const Target& { return findTarget(name); });
}

/// Under a result, so that none is taken for that of another runtime.
inline void printTarget(const Target& target) {
  printMessage(fmt::format("computed as on {}: {}", target.name, target.title));
}

inline std::string targetHelp(std::string_view purpose) {
  std::vector<std::string_view> names;
  for (const Target* target : allTargets()) names.push_back(target->name);
  return fmt::format("{}: {}", purpose, fmt::join(names, ", "));
}

}  // namespace flatlens::cli
