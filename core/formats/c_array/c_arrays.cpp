#include "core/formats/c_array/c_arrays.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/c_array/c_tokens.h"
#include "core/formats/registry.h"

namespace flatlens {
namespace {

bool isPartOfCast(std::string_view token) {
  static const std::set<std::string_view> parts{
      "(", ")", "<", ">", ":", "+", "std", "char", "signed", "unsigned", "int8_t", "uint8_t", "static_cast", "byte"};
  return parts.contains(token);
}

/// Reads bytes up to the closing brace, and gives the token that ended them.
std::string_view readElements(CTokens& tokens, std::string& content) {
  bool negative = false;
  bool filled = false;
  for (;;) {
    const std::string_view token = tokens.next();
    if (token == "," && filled) {
      negative = filled = false;
    } else if (token == "-" && !filled && !negative) {
      negative = true;
    } else if (const std::optional<int64_t> value = CTokens::valueOf(token)) {
      if (filled || *value > (negative ? 128 : 255)) return token;
      content += static_cast<char>(negative ? -*value : *value);
      filled = true;
    } else if (!isPartOfCast(token)) {
      return token;
    }
  }
}

/// The word before the brackets, or the last one. Attributes have two brackets.
std::string_view declaredName(const std::vector<std::string_view>& tokens) {
  std::string_view word;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const bool isAttribute = (i + 1 < tokens.size() && tokens[i + 1] == "[") || (i > 0 && tokens[i - 1] == "[");
    if (tokens[i] == "[" && !isAttribute && !word.empty()) break;
    if (CTokens::isName(tokens[i])) word = tokens[i];
  }
  return word;
}

[[noreturn]] void failAtElement(const FoundArray& array, const CTokens& tokens, std::string_view token) {
  require(!token.empty(), "the array {} has no closing brace; the file may be cut short", array.name);
  const bool needsPreprocessor = token == "#" || CTokens::isName(token);
  fail("line {}: '{}' in the array {} is not a byte after a comma{}", tokens.lineOf(token), printable(token),
       array.name, needsPreprocessor ? "; flatlens does not run the preprocessor" : "");
}

}  // namespace

bool FoundArray::isModel() const { return formatByIdentifier(content) != nullptr; }

bool FoundArray::declares(std::string_view token) const { return std::ranges::count(declaration, token) > 0; }

Bytes asNarrowText(const Bytes& source) {
  const bool wide = source.text().starts_with("\xff\xfe") || source.text().starts_with("\xfe\xff");
  return wide ? Bytes::copyOf(decodeText(source)) : source;
}

std::vector<FoundArray> findArrays(std::string_view text) {
  constexpr size_t longestDeclaration = 1000;
  std::vector<FoundArray> arrays;
  CTokens tokens(text);
  FoundArray array;
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == "#") {
      tokens.skipDirective();
      array.declarationIsWhole &= array.declaration.empty();
    } else if (token == "{") {
      if (tokens.peek() == "{" && array.declares("array")) token = tokens.next();
      array.name = declaredName(array.declaration);
      CTokens ahead = tokens;
      const std::string_view last = readElements(ahead, array.content);
      if (last == "}") {
        array.elements = {token.end(), last.begin()};
        arrays.push_back(std::move(array));
        tokens = ahead;
      } else if (array.isModel()) {
        failAtElement(array, tokens, last);
      }
      array = {};
    } else if (token == ";" || token == "}" || token == "\"C\"" || array.declaration.size() > longestDeclaration) {
      array = {};
    } else {
      array.declaration.push_back(token);
    }
  }
  // The branches of an #if may define one name twice.
  std::map<std::string_view, int> uses;
  for (const FoundArray& found : arrays)
    require(!found.isModel() || ++uses[found.name] == 1, "the array {} is defined twice", found.name);
  return arrays;
}

}  // namespace flatlens
