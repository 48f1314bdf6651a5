#include "app/cli/run_report.h"

#include "core/base/text.h"
#include "core/model/references.h"

namespace flatlens::cli {
namespace {

template <typename TextAt>
void printElements(std::string_view title, int64_t count, int64_t most, TextAt textAt) {
  constexpr size_t lineWidth = 100;
  std::string line = fmt::format("  {}", title);
  for (int64_t i = 0; i < std::min(count, most); ++i) {
    const std::string text = textAt(i);
    if (line.size() + text.size() > lineWidth && i > 0)
      fmt::print("{}\n", std::exchange(line, std::string(title.size() + 2, ' ')));
    line += (i > 0 && line.back() != ' ' ? " " : "") + text;
  }
  fmt::print("{}{}\n", line, count > most ? fmt::format(" ... ({} in all)", count) : "");
}

/// Quantization that does not fit a value must not keep its stored elements from being shown.
std::optional<RealValues> quantizedValues(const Model& model, TensorRef tensor, const Array& value) {
  try {
    if (RealValues real(model, tensor, value); real.isQuantized()) return real;
  } catch (const Error& error) {
    printMessage(fmt::format("{} has no real values: {}", referenceText(tensor), error.what()));
  }
  return std::nullopt;
}

void addTo(OperatorProfile& sum, const OperatorProfile& part) {
  sum.calls += part.calls;
  sum.milliseconds += part.milliseconds;
  sum.multiplyAccumulates += part.multiplyAccumulates;
}

}  // namespace

Json elementJson(const Array& value, int64_t index) {
  std::string text = value.elementText(index);
  const bool plain = isInteger(memoryType(value.type())) || value.type() == ElementType::Bool ||
                     (isFloat(value.type()) && std::isfinite(value.number(index)));
  return plain ? Json::parse(text) : Json(std::move(text));
}

Json arrayJson(const Array& value, int64_t mostValues) {
  Json json{{"type", typeName(value.type())}, {"shape", value.shape()}};
  if (value.size() > mostValues) return json;
  Json& values = json["values"] = Json::array();
  for (int64_t i = 0; i < value.size(); ++i) values.push_back(elementJson(value, i));
  return json;
}

Json valueJson(const Model& model, TensorRef tensor, const Array& value, int64_t mostValues) {
  Json json{{"tensor", referenceText(tensor)}, {"name", model[tensor].name}};
  json.update(arrayJson(value, mostValues));
  return json;
}

void printValue(const Model& model, TensorRef tensor, const Array& value, int64_t mostValues) {
  fmt::print("{}  {}\n", describe(model, tensor), value.arrayType().text());
  if (mostValues == 0) return;
  const std::optional<RealValues> real = quantizedValues(model, tensor, value);
  printElements(real ? "stored  " : "", value.size(), mostValues, [&](int64_t i) {
    return value.type() == ElementType::String ? fmt::format("\"{}\"", printable(value.string(i)))
                                               : value.elementText(i);
  });
  if (real)
    printElements("real    ", value.size(), mostValues, [&](int64_t i) { return fmt::format("{:.5g}", (*real)[i]); });
}

Json classesJson(const std::vector<RankedClass>& classes) {
  Json list = Json::array();
  for (const RankedClass& entry : classes)
    list.push_back({{"index", entry.index}, {"label", entry.label}, {"score", entry.score}});
  return list;
}

void printClasses(const std::vector<RankedClass>& classes) {
  Rows rows{{"class", "score", classes.front().label.empty() ? "" : "label"}};
  for (const RankedClass& entry : classes)
    rows.push_back({std::to_string(entry.index), fmt::format("{:.4g}", entry.score), printable(entry.label)});
  printTable(rows);
}

Json detectionsJson(const std::vector<Detection>& detections) {
  Json list = Json::array();
  for (const Detection& each : detections)
    list.push_back({{"index", each.index},
                    {"label", each.label},
                    {"score", each.score},
                    {"left", each.topLeft.x},
                    {"top", each.topLeft.y},
                    {"right", each.bottomRight.x},
                    {"bottom", each.bottomRight.y}});
  return list;
}

void printDetections(const std::vector<Detection>& detections) {
  if (detections.empty()) return fmt::print("no box has the least score\n");
  Rows rows{{"class", "score", "left", "top", "right", "bottom", "label"}};
  for (const Detection& each : detections) {
    rows.push_back({std::to_string(each.index)});
    for (const double number : {each.score, each.topLeft.x, each.topLeft.y, each.bottomRight.x, each.bottomRight.y})
      rows.back().push_back(fmt::format("{:.3f}", number));
    rows.back().push_back(printable(each.label));
  }
  printTable(rows);
}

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
  Rows rows{{"operator", "type", "calls", "       ms", " share", "        MACs"}};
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
