#include "core/targets/litert/versions.h"

#include "core/ops/op_spec.h"

namespace flatlens {

int neededVersion(const DeclaredOp& op) {
  const std::vector<OpVersion>& versions = opSpec(op.op).versions;
  for (size_t version = versions.size(); version > 1; --version)
    if (const auto isNeeded = versions[version - 1].isNeeded; isNeeded && isNeeded(op))
      return static_cast<int>(version);
  return 1;
}

int highestVersion(std::string_view operatorType) {
  return std::max(static_cast<int>(opSpec(operatorType).versions.size()), 1);
}

std::string firstReleaseWith(std::string_view operatorType, int version) {
  const std::vector<OpVersion>& versions = opSpec(operatorType).versions;
  if (version < 1 || version > std::ssize(versions)) return {};
  const std::string release(versions[version - 1].release);
  return std::ranges::count(release, '.') == 1 ? release + ".0" : release;
}

}  // namespace flatlens
