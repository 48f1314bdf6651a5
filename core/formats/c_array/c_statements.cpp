#include "core/formats/c_array/c_statements.h"

#include <algorithm>
#include <set>

#include "core/formats/c_array/c_tokens.h"

namespace flatlens {
namespace {

constexpr int mostTokensAhead = 32;

bool isPartOfIntegerCast(std::string_view token) {
  static const std::set<std::string_view> parts{"(",     ")",      "<",        ">",     ":",   "std", "static_cast",
                                                "const", "signed", "unsigned", "short", "int", "long"};
  return parts.contains(token) || token.ends_with("_t");
}

/// Up to the end of the statement, or of the bracket that `tokens` stands in.
std::vector<std::string_view> readValue(CTokens tokens, bool inTemplate = false) {
  std::vector<std::string_view> value;
  for (int count = 0, depth = 0; count < mostTokensAhead; ++count) {
    const std::string_view token = tokens.next();
    depth += (token == "(" || token == "{") - (token == ")" || token == "}");
    if (token.empty() || depth < 0 || token == ";" || token == "]" || token == "#") break;
    if (depth == 0 && (token == "," || (inTemplate && token == ">"))) break;
    if (!isPartOfIntegerCast(token) && token != "{" && token != "}" && token != "\\") value.push_back(token);
  }
  return value;
}

/// The next token that is no PROGMEM or __attribute__((…)).
std::string_view nextPastAttributes(CTokens& tokens) {
  std::string_view token = tokens.next();
  for (int count = 0, depth = 0; count < mostTokensAhead; ++count, token = tokens.next()) {
    const bool isAttribute = CTokens::isName(token) && (token[0] == '_' || (token[0] >= 'A' && token[0] <= 'Z'));
    if (depth == 0 && !isAttribute && (token != "(" || count == 0)) break;
    depth += (token == "(") - (token == ")");
  }
  return token;
}

/// After any other word, brackets read an element.
bool mayEndType(std::string_view token) {
  return CTokens::isName(token) && token != "return" && token != "else" && token != "sizeof";
}

}  // namespace

std::optional<int64_t> CStatement::number() const {
  if (value.size() % 2 == 0) return std::nullopt;
  std::optional<int64_t> result = CTokens::valueOf(value[0]);
  for (size_t i = 1; result && i < value.size(); i += 2) {
    const std::optional<int64_t> operand = CTokens::valueOf(value[i + 1]);
    // Mixed operators would need the parentheses.
    if (!operand || value[i] != value[1] || (value[i] != "*" && value[i] != "+")) return std::nullopt;
    result = value[i] == "*" ? *result * *operand : *result + *operand;
  }
  return result;
}

bool CStatement::isArithmetic() const { return value.size() > 1 && std::ranges::none_of(value, CTokens::isName); }

void CStatements::read(std::string_view source, std::string_view array) {
  CTokens tokens(source);
  std::string_view before;
  std::optional<CStatement> templateBound;
  for (std::string_view token = tokens.next(); !token.empty(); before = token, token = tokens.next()) {
    if (token == "#") {
      if (CTokens directive = tokens.takeDirective(); directive.next() == "define") {
        const std::string_view name = directive.next();
        constants.emplace(name, CStatement{source, name, readValue(directive)});
      }
    } else if (token == "," && (before.ends_with("_t") || before == "char" || before == "byte")) {
      templateBound = CStatement{source, array, readValue(tokens, true)};
    } else if (CTokens ahead = tokens; token == array) {
      if (ahead.next() == "[" && mayEndType(before)) bounds.push_back({source, token, readValue(ahead)});
      if (before == ">" && templateBound) bounds.push_back(*templateBound);
    } else if (CTokens::isName(token) && before != "*") {
      const std::string_view mark = nextPastAttributes(ahead);
      if ((mark == "=" && ahead.peek() != "=") || ((mark == "{" || mark == "(") && mayEndType(before)))
        constants.emplace(token, CStatement{source, token, readValue(ahead)});
    }
  }
}

}  // namespace flatlens
