#include "core/formats/c_array/c_source.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/c_array/c_arrays.h"
#include "core/formats/c_array/c_tokens.h"
#include "core/formats/registry.h"

namespace flatlens {
namespace {

/// C++ refuses an element that does not fit the array's type, and `char` is signed on some targets only.
enum class Spelling : uint8_t { Hexadecimal, Signed, Character, StdByte };

Spelling spellingFor(const FoundArray& array) {
  if (array.declares("int8_t") || array.declares("signed")) return Spelling::Signed;
  if (array.declares("std") && array.declares("byte")) return Spelling::StdByte;
  return array.declares("char") && !array.declares("unsigned") ? Spelling::Character : Spelling::Hexadecimal;
}

std::string elementText(int byte, Spelling spelling) {
  if (spelling == Spelling::Signed) return fmt::format(" {},", static_cast<int8_t>(byte) + 0);
  if (spelling == Spelling::Character && byte > 127) return fmt::format(" '\\x{:02x}',", byte);
  if (spelling == Spelling::StdByte) return fmt::format(" std::byte({:#04x}),", byte);
  return fmt::format(" {:#04x},", byte);
}

std::string elementsText(const Bytes& model, std::string_view lineEnd, Spelling spelling = Spelling::Hexadecimal) {
  std::array<std::string, 256> elements;
  for (int byte = 0; byte < std::ssize(elements); ++byte) elements[byte] = elementText(byte, spelling);
  std::string text;
  text.reserve(model.size() * 13 / 2);
  for (size_t i = 0; i < model.size(); ++i) {
    if (i % 12 == 0) text.append(lineEnd).append("   ");
    text += elements[model.data()[i]];
  }
  return text.append(lineEnd);
}

/// From the start of a piece of a text, to its size and what takes its place.
using Replacements = std::map<const char*, std::pair<size_t, std::string>>;

/// Those that lie in other texts are passed over.
std::string withReplacements(std::string_view text, const Replacements& replacements) {
  std::string result;
  const char* done = text.data();
  const auto last = replacements.lower_bound(text.data() + text.size());
  for (auto change = replacements.lower_bound(done); change != last; ++change) {
    if (change->first < done) continue;
    result.append(done, change->first).append(change->second.second);
    done = change->first + change->second.first;
  }
  return result.append(done, text.data() + text.size());
}

bool lacksAlignment(const FoundArray& array) {
  return !array.declaration.empty() && array.declarationIsWhole &&
         std::ranges::none_of(array.declaration, [&](std::string_view token) {
           return token != array.name && lowerCase(token).find("align") != std::string::npos;
         });
}

/// C before C23 has no `alignas` without a header.
std::string alignmentFor(const std::string& path) {
  return extensionOf(path) == ".c" || extensionOf(path) == ".h" ? "__attribute__((aligned(16))) " : "alignas(16) ";
}

/// What stands between the quotes of each #include.
std::vector<std::string_view> includesOf(std::string_view source) {
  std::vector<std::string_view> names;
  CTokens tokens(source);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next())
    if (token == "#" && tokens.next() == "include")
      if (const std::string_view name = tokens.next(); name.size() > 2 && name[0] == '"')
        names.push_back(name.substr(1, name.size() - 2));
  return names;
}

}  // namespace

bool isHeaderName(const std::string& path) { return extensionOf(path).starts_with(".h"); }

std::string headerOfArray(const std::string& path, const Bytes& source, std::string_view array) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(path).parent_path();
  const Bytes text = asNarrowText(source);
  std::string found = fs::path(path).replace_extension(".h").generic_string();
  bool namesArray = false;
  for (const fs::path included : includesOf(text.text())) {
    // The include path is not known, so a header is also looked for by its bare name.
    for (const fs::path& header : {folder / included, folder / included.filename()}) {
      const std::optional<Bytes> content =
          isHeaderName(header.generic_string()) ? readIfPresent(header.generic_string()) : std::nullopt;
      if (!content) continue;
      if (header.stem() == fs::path(path).stem()) return header.generic_string();
      const Bytes declared = asNarrowText(*content);
      CTokens tokens(declared.text());
      for (std::string_view token = tokens.next(); !namesArray && !token.empty(); token = tokens.next()) {
        namesArray = token == array || !lengthWordOf(token, array).empty();
        if (namesArray) found = header.generic_string();
      }
    }
  }
  return found;
}

void renameInclude(std::string& source, const std::string& former, const std::string& header) {
  using Path = std::filesystem::path;
  for (const std::string_view included : includesOf(source)) {
    if (Path(included).filename() != Path(former).filename()) continue;
    source.replace(included.data() - source.data(), included.size(), Path(header).filename().generic_string());
    return;
  }
}

std::vector<ModelArray> modelArraysIn(const Bytes& source) {
  const Bytes text = asNarrowText(source);
  if (text.text().substr(0, 4096).find('\0') != std::string_view::npos) return {};
  std::vector<ModelArray> models;
  for (const FoundArray& array : findArrays(text.text()))
    if (array.isModel()) models.push_back({std::string(array.name), Bytes::copyOf(array.content)});
  return models;
}

CSourceFiles newCSource(const std::string& path, const Bytes& model) {
  const std::string stem = std::filesystem::path(path).stem().generic_string();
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
  const auto isAsLong = [&](const FoundArray& other) { return other.content.size() == array->content.size(); };
  Replacements changes;
  for (const std::string_view number : findLengths(std::array{text.text(), declared.text()}, *array,
                                                   std::ranges::count_if(arrays, isAsLong) > 1, model.size()))
    changes[number.data()] = {number.size(), std::to_string(model.size())};
  const std::string_view lineEnd = text.text().find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
  if (array->content != model.text())
    changes[array->elements.data()] = {array->elements.size(), elementsText(model, lineEnd, spellingFor(*array))};
  if (lacksAlignment(*array)) changes[array->declaration.front().data()] = {0, alignmentFor(path)};
  CSourceFiles files{withReplacements(text.text(), changes), {}};
  if (header) files.header = withReplacements(declared.text(), changes);
  return files;
}

}  // namespace flatlens
