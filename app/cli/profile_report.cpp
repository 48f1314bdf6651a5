#include "app/cli/profile_report.h"

#include "core/base/text.h"
#include "core/model/references.h"

namespace flatlens::cli {
namespace {

void addTo(OperatorProfile& sum, const OperatorProfile& part) {
  sum.calls += part.calls;
  sum.milliseconds += part.milliseconds;
  sum.multiplyAccumulates += part.multiplyAccumulates;
}

}  // namespace

Json profileJson(const Model& model, const Profile& profile) {
  Json rows = Json::array();
  for (const auto& [op, entry] : profile)
    rows.push_back({{"operator", referenceText(op)},
                    {"type", model[op].type()},
                    {"calls", entry.calls},
                    {"ms", entry.milliseconds},
                    {"macs", entry.multiplyAccumulates}});
  return rows;
}

void printProfile(const Model& model, const Profile& profile) {
  OperatorProfile total;
  std::map<std::string, OperatorProfile> byType;
  for (const auto& [op, entry] : profile) {
    addTo(total, entry);
    addTo(byType[printable(model[op].type())], entry);
  }
  std::vector<std::vector<std::string>> rows{{"operator", "type", "calls", "       ms", " share", "        MACs"}};
  const auto addRow = [&](const std::string& place, const std::string& type, const OperatorProfile& entry) {
    rows.push_back({place, type, fmt::format("{:5}", entry.calls), fmt::format("{:9.4f}", entry.milliseconds),
                    fmt::format("{:5.1f}%", total.milliseconds > 0 ? 100 * entry.milliseconds / total.milliseconds : 0),
                    fmt::format("{:12}", entry.multiplyAccumulates)});
  };
  for (const auto& [op, entry] : profile) addRow(referenceText(op), printable(model[op].type()), entry);
  rows.emplace_back();
  std::vector<std::pair<std::string, OperatorProfile>> types(byType.begin(), byType.end());
  std::ranges::sort(types, std::greater(), [](const auto& type) { return type.second.milliseconds; });
  for (const auto& [type, entry] : types) addRow("all", type, entry);
  addRow("total", "", total);
  fmt::print("\n");
  printTable(rows);
}

}  // namespace flatlens::cli
