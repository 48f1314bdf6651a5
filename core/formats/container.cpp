#include "core/formats/container.h"

#include <algorithm>
#include <filesystem>

#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/base/zip_offsets.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/c_array/c_source.h"

namespace flatlens {

Packaging packagingOf(const Bytes& bytes) {
  if (formatByIdentifier(bytes.text())) return Packaging::Bare;
  if (bytes.text().starts_with("LITERTLM")) return Packaging::LiteRtLm;
  if (startsLikeZip(bytes)) return Packaging::Zip;
  if (const auto zip = findZip(bytes); zip && zip->end == bytes.size()) return Packaging::Zip;
  // Byte-order marks and the zeros of UTF-16 count as blank. A binary protobuf may start with "\n" and any length.
  const std::string_view head = bytes.text().substr(0, 256);
  const std::string_view blank(" \t\r\n\0\xef\xbb\xbf\xfe\xff", 10);
  const size_t first = head.find_first_not_of(blank);
  const bool binary = head.find_first_of("\x01\x02\x03\x04\x05\x06\x08\x12\x1a") != std::string_view::npos;
  return first != std::string_view::npos && head[first] == '{' && !binary ? Packaging::Json : Packaging::Bare;
}

bool hasModelName(const std::string& name) {
  const Format* format = formatByName(name);
  return format && format->identifier && std::ranges::count(format->extensions, extensionOf(name)) > 0;
}

bool isModelByNameAlone(const std::string& name) {
  const Format* format = formatByName(name);
  return format && !format->identifier && !name.starts_with("__MACOSX/");
}

std::vector<std::string> Container::modelNames() const {
  std::vector<std::string> names;
  for (const Member& member : members)
    if (member.isModel) names.push_back(member.name);
  return names;
}

const Member* Container::find(std::string_view name) const {
  const auto found = std::ranges::find(members, name, &Member::name);
  return found == members.end() ? nullptr : &*found;
}

const Member& Container::model(std::string_view name) const {
  const std::vector<std::string> names = modelNames();
  if (names.empty()) refuseMistakenFile(*this);
  require(!names.empty(), "there is no model among its {}", counted(members.size(), "member"));
  const std::string choices = printable(fmt::format("{}", fmt::join(names, ", ")));
  require(!name.empty() || names.size() == 1, "it holds {}; choose one with FILE#member: {}",
          counted(names.size(), "model"), choices);
  const Member* member = find(name.empty() ? names.front() : name);
  require(member && member->isModel, "it has no model '{}'; there is {}", printable(name), choices);
  return *member;
}

Container readContainer(const Bytes& bytes, const std::string& name) {
  Container container{packagingOf(bytes), bytes};
  if (container.packaging == Packaging::Zip) container.members = zipMembers(bytes);
  if (container.packaging == Packaging::LiteRtLm) container.members = litertlmSections(bytes);
  if (container.packaging != Packaging::Bare || formatByIdentifier(bytes.text())) return container;
  // flatc lets JSON begin with a comment.
  const bool isJson = packagingForName(name) == Packaging::Json && !bytes.empty();
  if (!isJson && !isModelByNameAlone(name))
    for (const auto& [arrayName, content] : modelArraysIn(bytes))
      container.members.push_back({arrayName, content.size(), true, [array = content] { return array; }});
  if (!container.members.empty()) container.packaging = Packaging::CSource;
  if (container.members.empty() && !name.empty()) refuseMistakenFile(container);
  if (isJson) container.packaging = Packaging::Json;
  require(!container.members.empty() || packagingForName(name) != Packaging::CSource,
          "no array of bytes in it has \"TFL3\" or \"CIR0\" as bytes 4 to 7; a header often only declares the array");
  return container;
}

ModelPath splitModelPath(const std::string& path) {
  std::error_code error;
  if (std::filesystem::exists(path, error)) return {path, {}};
  for (size_t at = path.find('#'); at != std::string::npos; at = path.find('#', at + 1)) {
    const std::string file = path.substr(0, at);
    const bool couldBeMade = packagingForName(file) != Packaging::Bare && !std::filesystem::exists(file, error);
    if (couldBeMade || std::filesystem::is_regular_file(file, error)) return {file, path.substr(at + 1)};
  }
  return {path, {}};
}

std::string pathWithin(const std::string& folder, const std::string& relative) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path base = fs::weakly_canonical(fs::absolute(folder.empty() ? "." : folder, error), error);
  const fs::path path = fs::weakly_canonical(base / relative, error);
  const fs::path way = path.lexically_relative(base);
  // A link that leads nowhere yet is not resolved, but writing would follow it.
  std::error_code absent;
  require(!error && relative.find('\0') == std::string::npos && fs::path(relative).is_relative() && !way.empty() &&
              *way.begin() != ".." && !fs::is_symlink(path, absent) &&
              std::ranges::count(fs::path(relative), fs::path("..")) == 0,
          "the path '{}' leads outside the folder", printable(relative));
  return path.generic_string();
}

}  // namespace flatlens
