#include "core/targets/litert/versions.h"

#include "core/base/text.h"
#include "core/ops/op_spec.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/targets/litert/weight_forms.h"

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

std::string firstReleaseWith(const DeclaredOp& op) {
  // Those up to 2.22 crash without it.
  if (const auto* layer = opSpec(op.op).formAs<LayerForm>();
      layer && layer->depthwise && !op.hasInput(layer->operands.bias))
    return {};
  const std::string byVersion = firstReleaseWith(op.op.type(), std::max(op.op.code->version, neededVersion(op)));
  const std::string_view byWeights = firstReleaseWithForm(op);
  return !byVersion.empty() && isLaterRelease(byWeights, byVersion) ? std::string(byWeights) + ".0" : byVersion;
}

bool isLaterRelease(std::string_view release, std::string_view other) {
  const auto numbers = [](std::string_view text) {
    std::vector<int64_t> parts;
    for (const std::string_view part : split(text, '.')) parts.push_back(parseInteger(part));
    parts.resize(3);
    return parts;
  };
  return numbers(release) > numbers(other);
}

}  // namespace flatlens
