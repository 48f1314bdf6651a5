#include "core/targets/litert/runtime_needs.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/base/text.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/targets/litert/versions.h"
#include "core/targets/micro/kernels.h"

namespace flatlens {

constexpr std::string_view firstReleaseWithOutsideWeights = "2.14.0";

RuntimeNeeds findRuntimeNeeds(const Model& model) {
  // LiteRT looks up every code of the file, used or not.
  std::unordered_map<const OperatorCode*, int64_t> byCode;
  std::map<std::pair<std::string, int>, std::string> releases;
  for (const OperatorCodePtr& code : model.operatorCodes) byCode[code.get()] = 0;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const OperatorId opId : subgraph.order) {
      const DeclaredOp op(model, subgraph, subgraph.operators[opId]);
      ++byCode[op.op.code.get()];
      std::string& latest = releases[{op.op.type(), op.op.code->version}];
      if (std::string release = firstReleaseWith(op); release != latest && isLaterRelease(release, latest))
        latest = std::move(release);
    }
  }
  std::map<std::pair<std::string, int>, int64_t> counts;
  for (const auto& [code, count] : byCode) counts[{code->type, code->version}] += count;

  RuntimeNeeds needs{.isCircle = model.format == Format::Circle};
  for (const auto& [key, count] : counts) {
    const auto& [type, version] = key;
    const std::string since = releases[key].empty() ? firstReleaseWith(type, version) : releases[key];
    needs.operators.push_back({type, version, count, since, !microResolverMethod(type).empty()});
    if (needs.isCircle || type.starts_with("CUSTOM:")) continue;
    if (since.empty()) needs.undated.push_back(fmt::format("{} version {}", type, version));
    if (isLaterRelease(since, needs.oldestRuntime)) needs.oldestRuntime = since;
  }
  if (!needs.isCircle && !isAllInline(model) && isLaterRelease(firstReleaseWithOutsideWeights, needs.oldestRuntime))
    needs.oldestRuntime = firstReleaseWithOutsideWeights;
  if (const std::optional<Bytes> declared = model.findMetadata("min_runtime_version"))
    needs.declaredRuntime = declared->text().substr(0, declared->text().find('\0'));
  return needs;
}

std::string oldestRuntimeText(const RuntimeNeeds& needs) {
  if (needs.isCircle) return "none: LiteRT loads no Circle file";
  std::string text = "TensorFlow Lite " + needs.oldestRuntime;
  if (needs.oldestRuntime.empty()) text = needs.undated.empty() ? "any" : "unknown";
  if (!needs.undated.empty())
    text += fmt::format("{}: no release is known to have {}", needs.oldestRuntime.empty() ? "" : " at least",
                        fmt::join(needs.undated, ", "));
  const auto isCustom = [](const OperatorUse& use) { return use.count > 0 && use.type.starts_with("CUSTOM:"); };
  if (const auto custom = std::ranges::count_if(needs.operators, isCustom))
    text += fmt::format(", plus {}", counted(custom, "custom operator"));
  if (!needs.declaredRuntime.empty() && needs.declaredRuntime != needs.oldestRuntime)
    text += fmt::format(" (the file says {})", printable(needs.declaredRuntime));
  return text;
}

}  // namespace flatlens
