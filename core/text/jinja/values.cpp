#include "core/base/error.h"
#include "core/base/text.h"
#include "core/text/jinja/jinja.h"
#include "core/text/tokenizer_steps.h"

namespace flatlens::jinja {
namespace {

constexpr size_t longestValue = 1 << 24;

std::string jsonText(const Value& value) {
  if (!value.is_structured()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& [key, each] : value.items())
    parts.push_back((value.is_object() ? Value(key).dump() + ": " : "") + jsonText(each));
  return fmt::format("{}{}{}", value.is_object() ? '{' : '[', fmt::join(parts, ", "), value.is_object() ? '}' : ']');
}

std::string stripped(std::string text, const std::string& name, const std::string& characters) {
  if (name != "lstrip") text.erase(text.find_last_not_of(characters) + 1);
  if (name != "rstrip") text.erase(0, text.find_first_not_of(characters));
  return text;
}

Value piecesOf(const std::string& text, const std::string& separator) {
  require(!separator.empty(), "it splits by an empty text");
  Value pieces = Value::array();
  for (size_t start = 0, end = 0; end != std::string::npos; start = end + separator.size())
    pieces.push_back(text.substr(start, (end = text.find(separator, start)) - start));
  return pieces;
}

std::string joinedItems(const Value& list, const std::string& separator) {
  std::vector<std::string> parts;
  std::ranges::transform(itemsOf(list), std::back_inserter(parts), textOf);
  return fmt::to_string(fmt::join(parts, separator));
}

std::optional<bool> passesTest(const std::string& name, const Value& x) {
  const std::map<std::string, bool> tests{{"defined", !x.is_discarded()},
                                          {"undefined", x.is_discarded()},
                                          {"none", x.is_null()},
                                          {"string", x.is_string()},
                                          {"number", x.is_number()},
                                          {"boolean", x.is_boolean()},
                                          {"mapping", x.is_object()},
                                          {"iterable", x.is_structured() || x.is_string()},
                                          {"sequence", x.is_structured() || x.is_string()},
                                          {"true", x.is_boolean() && isTrue(x)},
                                          {"false", x.is_boolean() && !isTrue(x)}};
  return tests.contains(name) ? std::optional(tests.at(name)) : std::nullopt;
}

Value rangeFrom(const Value& arguments) {
  const int64_t first = arguments.size() > 1 ? arguments[0].get<int64_t>() : 0,
                end = arguments.at(arguments.size() > 1 ? 1 : 0),
                step = arguments.size() > 2 ? arguments[2].get<int64_t>() : 1;
  Value list = Value::array();
  for (int64_t i = first; step > 0 ? i < end : i > end; i += step) {
    require(list.size() < 100'000, "its range is too long");
    list.push_back(i);
  }
  return list;
}

}  // namespace

void Scope::step() { require(--stepsLeft > 0, "it does not end"); }

bool isTrue(const Value& value) {
  if (value.is_string()) return !value.get_ref<const std::string&>().empty();
  if (value.is_number()) return value != 0;
  return value.is_boolean() ? value.get<bool>() : value.is_structured() && !value.empty();
}

std::string textOf(const Value& value) {
  if (value.is_string()) return value;
  if (value.is_boolean()) return isTrue(value) ? "True" : "False";
  return value.is_discarded() ? "" : value.is_null() ? "None" : jsonText(value);
}

Value itemsOf(const Value& value) {
  if (value.is_array()) return value;
  Value items = Value::array();
  if (value.is_string())
    for (const std::string_view character : charactersOf(value.get_ref<const std::string&>()))
      items.push_back(character);
  if (value.is_object())
    for (const auto& [key, each] : value.items()) items.push_back(key);
  return items;
}

Value callBuiltin(const std::string& name, const Value& arguments, const Value& named) {
  const auto argument = [&](size_t index, const Value& usual) {
    return index < arguments.size() ? arguments[index] : usual;
  };
  const Value x = argument(0, undefined());
  if (name.starts_with("is "))
    if (const std::optional<bool> passes = passesTest(name.substr(3), x)) return *passes;
  if (name == "namespace") return named;
  require(named.empty(), "it gives {} a named argument, which flatlens does not know", printable(name));
  require(name != "raise_exception", "{}", printable(textOf(x)));
  if (name == "trim" || name == "strip" || name == "lstrip" || name == "rstrip")
    return stripped(textOf(x), name, argument(1, " \t\r\n\f\v"));
  if (name == "length" || name == "count") return itemsOf(x).size();
  if (name == "default") return x.is_discarded() || (isTrue(argument(2, false)) && !isTrue(x)) ? argument(1, "") : x;
  if (name == "get") return x.value(textOf(arguments.at(1)), argument(2, nullptr));
  if (name == "startswith") return textOf(x).starts_with(textOf(arguments.at(1)));
  if (name == "endswith") return textOf(x).ends_with(textOf(arguments.at(1)));
  if (name == "split" && arguments.size() == 2) return piecesOf(x, arguments[1]);
  if (name == "replace" && arguments.size() == 3) return joinedItems(piecesOf(x, arguments[1]), arguments[2]);
  if (name == "join")
    return x.is_string() && argument(1, "").is_array() ? joinedItems(arguments[1], x) : joinedItems(x, argument(1, ""));
  if (name == "first" || name == "last")
    return itemsOf(x).empty() ? undefined() : name == "first" ? itemsOf(x).front() : itemsOf(x).back();
  if (name == "list" || name == "keys") return itemsOf(x);
  if (name == "string" || name == "safe") return textOf(x);
  if (name == "tojson") return jsonText(x);
  if (name == "range") return rangeFrom(arguments);
  require(name == "items", "it uses '{}', which flatlens does not know", printable(name));
  Value pairs = Value::array();
  for (const auto& [key, each] : x.items()) pairs.push_back(Value::array({key, each}));
  return pairs;
}

Value operate(const std::string& sign, const Value& a, const Value& b) {
  if (sign == "==" || sign == "!=") return (a == b) == (sign == "==");
  if (sign == "<" || sign == ">=") return (a < b) == (sign == "<");
  if (sign == ">" || sign == "<=") return (b < a) == (sign == ">");
  if (sign == "in")
    return b.is_string() ? textOf(b).find(textOf(a)) != std::string::npos : std::ranges::count(itemsOf(b), a) > 0;
  if (sign == "~" || (sign == "+" && a.is_string() && b.is_string())) {
    require(textOf(a).size() < longestValue, "its text grows too long");
    return textOf(a) + textOf(b);
  }
  if (sign == "+" && a.is_array() && b.is_array() && a.size() < 100'000) {
    Value both = a;
    both.insert(both.end(), b.begin(), b.end());
    return both;
  }
  require(a.is_number_integer() && b.is_number_integer() && sign != "/",
          "it computes {} {} {}, which flatlens does not", a.type_name(), sign, b.type_name());
  const int64_t x = a, y = b;
  require(std::in_range<int32_t>(x) && std::in_range<int32_t>(y) && (y != 0 || (sign != "%" && sign != "//")),
          "it computes {} {} {}", x, sign, y);
  if (sign == "%" || sign == "//") return sign == "%" ? (x % y + y) % y : (x - (x % y + y) % y) / y;
  return sign == "+" ? x + y : sign == "-" ? x - y : x * y;
}

}  // namespace flatlens::jinja
