#include "core/formats/registry.h"

#include <filesystem>

#include "core/base/text.h"
#include "core/formats/executorch/program_format.h"
#include "core/formats/graphdef/graph_reader.h"

namespace flatlens {
namespace {

bool isNamedAs(const auto& kind, const std::string& path) {
  const std::string extension = extensionOf(path);
  return std::ranges::count(kind.extensions, extension) + std::ranges::count(kind.rareExtensions, extension) > 0;
}

const Format* firstFormat(const auto& matches) {
  const auto found = std::ranges::find_if(allFormats(), matches);
  return found == allFormats().end() ? nullptr : *found;
}

}  // namespace

std::span<const Format* const> allFormats() {
  static const std::array all{Format::TfLite, Format::Circle, &execuTorchFormat, &graphDefFormat};
  return all;
}

std::span<const Wrapper> allWrappers() {
  static const std::vector<Wrapper> all{{Packaging::Zip, "The whole bundle", {".task"}, {".zip"}},
                                        {Packaging::LiteRtLm, "LiteRT-LM bundle", {".litertlm"}},
                                        {Packaging::CSource, "C array", {".cc", ".cpp", ".c"}, {".cxx"}},
                                        {Packaging::CSource, "C header", {".h"}, {".hh", ".hpp"}},
                                        {Packaging::Json, "JSON", {".json"}}};
  return all;
}

const Format* formatByIdentifier(std::string_view content) {
  return firstFormat([&](const Format* format) {
    return format->identifier && content.size() >= 8 && content.substr(4, 4) == format->identifier;
  });
}

const Format* formatByName(const std::string& path) {
  return firstFormat([&](const Format* format) { return isNamedAs(*format, path); });
}

const Format* siblingOf(const Format* format) {
  return firstFormat(
      [&](const Format* other) { return other != format && other->write && &other->dialect == &format->dialect; });
}

Packaging packagingForName(const std::string& path) {
  for (const Wrapper& wrapper : allWrappers())
    if (isNamedAs(wrapper, path)) return wrapper.packaging;
  return Packaging::Bare;
}

std::string extensionOf(const std::string& path) { return lowerCase(std::filesystem::path(path).extension().string()); }

std::vector<std::string_view> extensionsFor(FileUse use) {
  std::vector<std::string_view> list;
  const auto add = [&](const auto& kind, bool isSearched, bool isMade) {
    if (use == FileUse::Open || (use == FileUse::Search ? isSearched : isMade))
      std::ranges::copy(kind.extensions, std::back_inserter(list));
    if (use == FileUse::Open) std::ranges::copy(kind.rareExtensions, std::back_inserter(list));
  };
  for (const Format* format : allFormats()) add(*format, true, format->write != nullptr);
  for (const Wrapper& wrapper : allWrappers()) add(wrapper, !wrapper.isText(), wrapper.isText());
  return list;
}

}  // namespace flatlens
