#include "core/formats/containers/c_lengths.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/containers/c_tokens.h"

namespace flatlens {
namespace {

constexpr std::array<std::string_view, 4> lengthWords{"len", "length", "size", "bytes"};

/// What `NAME = …`, `#define NAME …` or an array's bound says, without casts and parentheses.
struct Statement {
  std::string_view name;
  std::vector<std::string_view> value;
  CTokens place;

  std::optional<int64_t> number() const { return value.size() == 1 ? CTokens::valueOf(value[0]) : std::nullopt; }
  bool isAlias() const { return value.size() == 1 && CTokens::isName(value[0]); }
};

bool isPartOfIntegerCast(std::string_view token) {
  static const std::set<std::string_view> parts{"(",   ")",           "<",        ">",   ":",
                                                "std", "static_cast", "unsigned", "int", "long"};
  return parts.contains(token) || token.ends_with("_t");
}

/// Up to the end of the statement, or of the bracket that `tokens` stands in.
std::vector<std::string_view> readValue(CTokens tokens, bool inTemplate = false) {
  constexpr int longest = 32;
  std::vector<std::string_view> value;
  for (int count = 0, depth = 0; count < longest; ++count) {
    const std::string_view token = tokens.next();
    depth += (token == "(" || token == "{") - (token == ")" || token == "}");
    if (token.empty() || depth < 0 || token == ";" || token == "]" || token == "#") break;
    if (depth == 0 && (token == "," || (inTemplate && token == ">"))) break;
    if (!isPartOfIntegerCast(token) && token != "{" && token != "}" && token != "\\") value.push_back(token);
  }
  return value;
}

class LengthSearch {
 public:
  LengthSearch(std::span<const std::string_view> texts, const FoundArray& array) : array_(array) {
    for (const std::string_view text : texts) readStatements(text);
  }

  std::vector<std::string_view> find(bool hasTwinOfItsSize, int64_t size) const {
    std::vector<std::string_view> numbers;
    if (size != formerSize()) numbers = boundsToChange(size);
    std::vector<const Statement*> named;
    for (const auto& [name, statement] : constants_)
      if (isNamedAfterArray(lowerCase(name), lowerCase(array_.name))) resolve(statement, named);
    const auto measuresArray = [&](const Statement* each) { return std::ranges::count(each->value, array_.name) > 0; };
    if (addThoseOfFormerSize(named, numbers) || std::ranges::any_of(named, measuresArray)) return numbers;

    // MODEL_SIZE or model_size with another value may be a picture's size, but model_len is a length gone stale.
    for (const Statement* statement : named) {
      if (!isNamedAfterArray(std::string(statement->name), std::string(array_.name))) continue;
      if (statement->value.size() > 1 && size != formerSize()) failAtExpression(*statement, size);
      if (statement->number().value_or(0) == 0 || statement->name.find("len", array_.name.size()) == std::string::npos)
        continue;
      numbers.push_back(statement->value[0]);
      return numbers;
    }
    if (!hasTwinOfItsSize) addThoseOfFormerSize(anyLengths(), numbers);
    return numbers;
  }

 private:
  int64_t formerSize() const { return std::ssize(array_.content); }

  static bool isNamedAfterArray(const std::string& name, const std::string& array) {
    if (!name.starts_with(array)) return false;
    std::string_view rest = std::string_view(name).substr(array.size());
    if (rest.starts_with('_')) rest.remove_prefix(1);
    return std::ranges::count(lengthWords, rest) > 0;
  }

  void readStatements(std::string_view text) {
    CTokens tokens(text);
    std::string_view before;
    std::optional<Statement> templateBound;
    for (std::string_view token = tokens.next(); !token.empty(); before = token, token = tokens.next()) {
      if (token == "," && (before.ends_with("_t") || before == "char" || before == "byte"))
        templateBound = Statement{array_.name, readValue(tokens, true), tokens};
      if (!CTokens::isName(token)) continue;
      CTokens ahead = tokens;
      const std::string_view mark = ahead.next();
      if (token == array_.name) {
        // After anything but a type, the brackets read an element.
        if (mark == "[" && CTokens::isName(before) && before != "return")
          bounds_.push_back({token, readValue(ahead), tokens});
        if (before == ">" && templateBound) bounds_.push_back(*templateBound);
      } else if (before == "define") {
        constants_.emplace(token, Statement{token, readValue(tokens.restOfDirective()), tokens});
      } else if ((mark == "=" && ahead.peek() != "=") || ((mark == "{" || mark == "(") && CTokens::isName(before))) {
        constants_.emplace(token, Statement{token, readValue(ahead), tokens});
      }
    }
  }

  /// Follows `m_len = M_LENGTH` to the statements that have a value of their own.
  void resolve(const Statement& start, std::vector<const Statement*>& found) const {
    constexpr int mostAliases = 8;
    const Statement* statement = &start;
    for (int step = 0; step < mostAliases && statement->isAlias(); ++step)
      if (const auto target = constants_.find(statement->value[0]); target != constants_.end())
        statement = &target->second;
    found.push_back(statement);
  }

  /// A bound with room to spare may serve other arrays too, so it changes only when the model outgrows it.
  std::vector<std::string_view> boundsToChange(int64_t size) const {
    std::vector<const Statement*> bounds;
    for (const Statement& bound : bounds_) resolve(bound, bounds);
    std::vector<std::string_view> numbers;
    for (const Statement* bound : bounds) {
      if (bound->value.size() > 1 && size > formerSize()) failAtExpression(*bound, size);
      const int64_t room = bound->number().value_or(0);
      if (room == formerSize() || (room > formerSize() && room < size)) numbers.push_back(bound->value[0]);
    }
    return numbers;
  }

  std::vector<const Statement*> anyLengths() const {
    std::vector<const Statement*> lengths;
    for (const auto& [name, statement] : constants_) {
      const std::string lower = lowerCase(name);
      if (lower.find("arena") == std::string::npos &&
          std::ranges::any_of(lengthWords, [&](std::string_view word) { return lower.ends_with(word); }))
        lengths.push_back(&statement);
    }
    return lengths;
  }

  bool addThoseOfFormerSize(const std::vector<const Statement*>& statements,
                            std::vector<std::string_view>& numbers) const {
    const size_t known = numbers.size();
    for (const Statement* statement : statements)
      if (statement->number() == formerSize()) numbers.push_back(statement->value[0]);
    return numbers.size() > known;
  }

  [[noreturn]] void failAtExpression(const Statement& statement, int64_t size) const {
    fail("line {}: the length of {} is an expression, which flatlens cannot change to {}; write it as one number",
         statement.place.lineOf(statement.value[0]), array_.name, size);
  }

  const FoundArray& array_;
  std::multimap<std::string_view, Statement> constants_;
  std::vector<Statement> bounds_;
};

}  // namespace

std::vector<std::string_view> findLengths(std::span<const std::string_view> texts, const FoundArray& array,
                                          bool hasTwinOfItsSize, size_t size) {
  return LengthSearch(texts, array).find(hasTwinOfItsSize, static_cast<int64_t>(size));
}

}  // namespace flatlens
