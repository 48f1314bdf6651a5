#include "app/cli/value_report.h"

#include "core/base/text.h"
#include "core/model/references.h"

namespace flatlens::cli {
namespace {

/// JSON has no NaN, infinity or complex numbers, so those are strings.
Json elementJson(const Array& value, int64_t index) {
  std::string text = value.elementText(index);
  const bool plain = isInteger(memoryType(value.type())) || value.type() == ElementType::Bool ||
                     (isFloat(value.type()) && std::isfinite(value.number(index)));
  return plain ? Json::parse(text) : Json(std::move(text));
}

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

}  // namespace

Json valueJson(const Model& model, TensorRef tensor, const Array& value, int64_t mostValues) {
  Json json{{"tensor", referenceText(tensor)},
            {"name", model[tensor].name},
            {"type", typeName(value.type())},
            {"shape", value.shape()}};
  if (value.size() > mostValues) return json;
  Json& values = json["values"] = Json::array();
  for (int64_t i = 0; i < value.size(); ++i) values.push_back(elementJson(value, i));
  return json;
}

void printValue(const Model& model, TensorRef tensor, const Array& value, int64_t mostValues) {
  fmt::print("{}  {}\n", describe(model, tensor), value.arrayType().text());
  const RealValues real(model, tensor, value);
  printElements(real.isQuantized() ? "stored  " : "", value.size(), mostValues, [&](int64_t i) {
    return value.type() == ElementType::String ? fmt::format("\"{}\"", printable(value.string(i)))
                                               : value.elementText(i);
  });
  if (real.isQuantized())
    printElements("real    ", value.size(), mostValues, [&](int64_t i) { return fmt::format("{:.5g}", real[i]); });
}

Json classesJson(const std::vector<RankedClass>& classes) {
  Json list = Json::array();
  for (const RankedClass& entry : classes)
    list.push_back({{"index", entry.index}, {"label", entry.label}, {"score", entry.score}});
  return list;
}

void printClasses(const std::vector<RankedClass>& classes) {
  std::vector<std::vector<std::string>> rows{{"class", "score", classes.front().label.empty() ? "" : "label"}};
  for (const RankedClass& entry : classes)
    rows.push_back({std::to_string(entry.index), fmt::format("{:.4g}", entry.score), printable(entry.label)});
  printTable(rows);
}

}  // namespace flatlens::cli
