#include "core/formats/containers/c_source.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/containers/c_tokens.h"
#include "core/formats/containers/container.h"

namespace flatlens {
namespace {

/// The views point into the source.
struct FoundArray {
  std::string_view name;
  std::string_view declaration;  ///< up to the opening brace
  std::string_view bound;        ///< the token between the brackets
  std::string_view elements;
  std::string content;

  bool isModel() const {
    return content.size() >= 8 && (content.compare(4, 4, "TFL3") == 0 || content.compare(4, 4, "CIR0") == 0);
  }
};

/// Only UTF-16 is decoded, so that comments in any other encoding are written back as they were.
Bytes asNarrowText(const Bytes& source) {
  const bool wide = source.text().starts_with("\xff\xfe") || source.text().starts_with("\xfe\xff");
  return wide ? Bytes::copyOf(decodeText(source)) : source;
}

std::string lowered(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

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

/// Every list of bytes in braces, models or not.
std::vector<FoundArray> findArrays(std::string_view text) {
  std::vector<FoundArray> arrays;
  CTokens tokens(text);
  FoundArray array;
  std::string_view first;
  std::string_view word;
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (first.empty()) first = token;
    if (token == "#") tokens.skipDirective();
    if (CTokens::isWordLetter(token[0]) && !CTokens::isDigit(token[0])) word = token;
    if (token == "[" && array.name.empty()) array = {.name = word, .bound = tokens.peek()};
    if (token == "{") {
      const size_t begin = tokens.offsetOf(token) + 1;
      CTokens ahead = tokens;
      const std::string_view last = readElements(ahead, array.content);
      if (array.name.empty()) array.name = word;
      if (last == "}") {
        array.declaration = text.substr(tokens.offsetOf(first), begin - tokens.offsetOf(first));
        array.elements = text.substr(begin, tokens.offsetOf(last) - begin);
        arrays.push_back(std::exchange(array, {}));
        tokens = ahead;
      } else if (array.isModel()) {
        require(!last.empty(), "the array {} has no closing brace; the file may be cut short", array.name);
        fail("line {}: '{}' in the array {} is not a byte after a comma",
             1 + std::ranges::count(text.substr(0, tokens.offsetOf(last)), '\n'), printable(last), array.name);
      }
    }
    if (token == "#" || token == ";" || token == "{" || token == "}" || token == "\"C\"") {
      first = word = {};
      array = {};
    }
  }
  // The branches of an #if may define one name twice.
  std::map<std::string_view, int> uses;
  for (const FoundArray& found : arrays)
    require(!found.isModel() || ++uses[found.name] == 1, "the array {} is defined twice", found.name);
  return arrays;
}

std::string elementsText(const Bytes& model, std::string_view lineEnd) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  text.reserve(model.size() * 13 / 2);
  for (size_t i = 0; i < model.size(); ++i) {
    if (i % 12 == 0) text.append(lineEnd).append("   ");
    text.append({' ', '0', 'x', digits[model.data()[i] >> 4], digits[model.data()[i] & 15], ','});
  }
  return text.append(lineEnd);
}

/// From a piece of the text, which may be empty, to what takes its place.
using Replacements = std::map<const char*, std::pair<size_t, std::string>>;

std::string withReplacements(std::string_view text, const Replacements& replacements) {
  std::string result;
  const char* done = text.data();
  for (const auto& [begin, change] : replacements) {
    if (begin < done) continue;
    result.append(done, begin).append(change.second);
    done = begin + change.first;
  }
  return result.append(done, text.data() + text.size());
}

enum class KnownBy : uint8_t { Name, Value };

/// Finds `NAME_len = 123`, `#define NAME_SIZE 123` and `NAME[123]`, or a length of any name that has the array's size.
Replacements lengthChanges(std::string_view text, const FoundArray& array, KnownBy knownBy, size_t size) {
  Replacements changes;
  const std::string arrayName = lowered(array.name);
  CTokens tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (!CTokens::isWordLetter(token[0]) || CTokens::isDigit(token[0])) continue;
    CTokens ahead = tokens;
    std::string_view number = ahead.next();
    const bool bracketed = number == "[";
    while (number == "=" || number == "(" || number == "{" || number == "[") number = ahead.next();
    const std::optional<int64_t> value = CTokens::valueOf(number);
    if (!value) continue;
    const std::string name = lowered(token);
    const bool hasSize = *value == std::ssize(array.content);
    // `NAME[4]` may also read an element.
    bool matches = bracketed ? token == array.name && (hasSize || number == array.bound) : token == array.bound;
    for (const std::string suffix : {"len", "length", "size"}) {
      if (bracketed || !name.ends_with(suffix)) continue;
      matches |= name == arrayName + suffix || name == fmt::format("{}_{}", arrayName, suffix) ||
                 (knownBy == KnownBy::Value && hasSize && name.find("arena") == std::string::npos);
    }
    if (matches && std::cmp_not_equal(*value, size)) changes[number.data()] = {number.size(), std::to_string(size)};
  }
  return changes;
}

/// A value is believed only when no name tells the length, and no other array is as long.
KnownBy howLengthIsKnown(std::string_view source, std::string_view header, const FoundArray& array,
                         const std::vector<FoundArray>& arrays) {
  const std::string name = lowered(array.name);
  for (const std::string_view text : {source, header}) {
    CTokens tokens(text);
    for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next())
      if (token.size() > name.size() && (lowered(token).starts_with(name + "_len") || lowered(token) == name + "_size"))
        return KnownBy::Name;
  }
  const auto isAsLong = [&](const FoundArray& other) { return other.content.size() == array.content.size(); };
  return std::ranges::count_if(arrays, isAsLong) == 1 ? KnownBy::Value : KnownBy::Name;
}

bool isHeaderName(const std::string& path) { return extensionOf(path).starts_with(".h"); }

/// C before C23 has no `alignas` without a header.
std::string alignmentFor(const std::string& path) {
  return extensionOf(path) == ".c" || extensionOf(path) == ".h" ? "__attribute__((aligned(16))) " : "alignas(16) ";
}

}  // namespace

std::vector<ModelArray> modelArraysIn(const Bytes& source) {
  const Bytes text = asNarrowText(source);
  if (text.text().substr(0, 4096).find('\0') != std::string_view::npos) return {};
  std::vector<ModelArray> models;
  for (const FoundArray& array : findArrays(text.text()))
    if (array.isModel()) models.push_back({std::string(array.name), Bytes::copyOf(array.content)});
  return models;
}

CSourceFiles newCSource(const std::string& path, const Bytes& model) {
  const std::string stem = std::filesystem::path(path).stem();
  std::string name = "g_" + stem;
  std::ranges::replace_if(name, std::not_fn(CTokens::isWordLetter), '_');
  const auto definitions = [&](std::string_view qualifiers, std::string_view alignment) {
    return fmt::format("{0}{1} unsigned char {2}[] = {{{3}}};\n{1} unsigned int {2}_len = {4};\n", alignment,
                       qualifiers, name, elementsText(model, "\n"), model.size());
  };
  const std::string alignasForC = "#ifndef __cplusplus\n#include <stdalign.h>\n#endif\n\n";
  if (isHeaderName(path)) return {"#pragma once\n\n" + alignasForC + definitions("static const", "alignas(16) "), {}};
  require(stem.find_first_of("\"\\\n\r") == std::string::npos, "an #include cannot name {}.h", printable(stem));
  return {fmt::format("#include \"{}.h\"\n\n{}{}", stem, extensionOf(path) == ".c" ? alignasForC : "",
                      definitions("const", "alignas(16) ")),
          fmt::format("#pragma once\n\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n"
                      "extern const unsigned char {0}[];\nextern const unsigned int {0}_len;\n\n"
                      "#ifdef __cplusplus\n}}\n#endif\n",
                      name)};
}

CSourceFiles withArrayReplaced(const std::string& path, const Bytes& source, const std::optional<Bytes>& header,
                               const std::string& name, const Bytes& model) {
  const Bytes text = asNarrowText(source);
  const std::vector<FoundArray> arrays = findArrays(text.text());
  const auto array =
      std::ranges::find_if(arrays, [&](const FoundArray& found) { return found.isModel() && found.name == name; });
  require(array != arrays.end(), "there is no array {}", printable(name));
  const Bytes declared = asNarrowText(header.value_or(Bytes()));
  const KnownBy knownBy = howLengthIsKnown(text.text(), declared.text(), *array, arrays);
  Replacements changes = lengthChanges(text.text(), *array, knownBy, model.size());
  if (array->content != model.text())
    changes[array->elements.data()] = {
        array->elements.size(),
        elementsText(model, text.text().find("\r\n") == std::string_view::npos ? "\n" : "\r\n")};
  if (lowered(array->declaration).find("align") == std::string::npos)
    changes[array->declaration.data()] = {0, alignmentFor(path)};
  CSourceFiles files{withReplacements(text.text(), changes), {}};
  if (header)
    files.header = withReplacements(declared.text(), lengthChanges(declared.text(), *array, knownBy, model.size()));
  return files;
}

}  // namespace flatlens
