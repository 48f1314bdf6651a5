#include "core/targets/litert/runtime_needs.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/base/text.h"
#include "core/targets/litert/versions.h"
#include "core/targets/micro/kernels.h"

namespace flatlens {
namespace {

std::vector<int64_t> releaseNumbers(std::string_view release) {
  std::vector<int64_t> numbers;
  for (const std::string_view part : split(release, '.')) numbers.push_back(parseInteger(part));
  return numbers;
}

}  // namespace

RuntimeNeeds findRuntimeNeeds(const Model& model) {
  // LiteRT looks up every code of the file, used or not.
  std::unordered_map<const OperatorCode*, int64_t> byCode;
  for (const OperatorCodePtr& code : model.operatorCodes) byCode[code.get()] = 0;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const OperatorId op : subgraph.order) ++byCode[subgraph.operators[op].code.get()];
  }
  std::map<std::pair<std::string, int>, int64_t> counts;
  for (const auto& [code, count] : byCode) counts[{code->type, code->version}] += count;

  RuntimeNeeds needs{.isCircle = model.format == Format::Circle};
  for (const auto& [key, count] : counts) {
    const auto& [type, version] = key;
    const std::string since = firstReleaseWith(type, version);
    needs.operators.push_back({type, version, count, since, !microResolverMethod(type).empty()});
    if (needs.isCircle || type.starts_with("CUSTOM:")) continue;
    if (since.empty()) needs.undated.push_back(fmt::format("{} version {}", type, version));
    if (releaseNumbers(since) > releaseNumbers(needs.oldestRuntime)) needs.oldestRuntime = since;
  }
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
