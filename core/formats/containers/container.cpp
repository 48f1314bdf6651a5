#include "core/formats/containers/container.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/base/zip_offsets.h"
#include "core/formats/containers/c_source.h"
#include "core/formats/dialect.h"
#include "core/formats/flatbuffer_reader.h"
#include "core/formats/mistaken_files.h"

namespace flatlens {
namespace {

bool hasModelIdentifier(const Bytes& bytes) {
  return bytes.size() >= 8 && std::ranges::any_of(dialects(), [&](const Dialect& dialect) {
           return bytes.text().substr(4, 4) == dialect.identifier;
         });
}

class ZipLister {
 public:
  std::vector<Member> list(const Bytes& archive) {
    add(listZip(archive), {}, 1);
    // A .pb file beside a real model is some other message.
    if (std::ranges::none_of(members_, &Member::isModel))
      for (Member& member : members_) member.isModel = hasGraphName(member.name);
    return std::move(members_);
  }

 private:
  /// Damage to a member shows when that one is read.
  static bool succeeds(const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void add(const std::vector<ZipEntry>& entries, const std::string& prefix, int depth) {
    require(depth <= limits::bundleNesting, "bundles are nested deeper than the limit of {}", limits::bundleNesting);
    for (const ZipEntry& entry : entries) {
      require(++count_ <= limits::bundleMembers, "the bundle has more than the limit of {} members",
              limits::bundleMembers);
      if (entry.name.ends_with('/')) continue;
      const std::string name = prefix + entry.name;
      Bytes start;
      succeeds([&] { start = entry.start(64); });
      const bool isModel = hasModelIdentifier(start) || (hasModelName(name) && !succeeds([&] { entry.content(); }));
      members_.push_back({name, entry.size, isModel, [entry] { return entry.content(); }});
      if (isModel || !(startsLikeZip(start) || packagingForName(name) == Packaging::Zip)) continue;
      require(entry.size <= room_ || (entry.isStored && depth == 1),
              "the bundles inside unpack to more than the limit of {}", byteSizeText(limits::archiveBytes));
      room_ -= std::min(room_, entry.size);
      std::vector<ZipEntry> inner;
      const auto list = [entry] { return listZip(entry.isStored ? entry.start(entry.size) : entry.content()); };
      if (succeeds([&] { inner = list(); })) {
        add(inner, name + '/', depth + 1);
      } else if (extensionOf(name) == ".task") {
        // It stands for its models, so that another one is not taken for the only one.
        members_.back() = {name, entry.size, true, [entry, list] { return list(), entry.content(); }};
      }
    }
  }

  std::vector<Member> members_;
  uint64_t count_ = 0;
  uint64_t room_ = limits::archiveBytes;
};

/// Sections have no names, so each is called after its `model_type` or its position, and its type.
std::vector<Member> litertlmSections(const Bytes& file) {
  constexpr uint64_t headerAt = 32;
  static const std::map<int64_t, std::string> extensions{{3, ".tflite"},           {4, ".spiece"},
                                                         {5, ".metadata"},         {6, ".tokenizer.zlib"},
                                                         {7, ".weights"},          {8, ".embedding.metadata"},
                                                         {9, ".executor.metadata"}};
  const Record header = within("the .litertlm header", [&] {
    require(file.load<uint32_t>(8) == 1, "flatlens reads version 1, not {}", file.load<uint32_t>(8));
    return parseFlatbuffer(file.from(headerAt), tableType("litertlm.Header")).root;
  });
  const std::vector<Record>& sections = header.table("contents").tables("sections");
  require(sections.size() <= limits::bundleMembers, "the bundle has more than the limit of {} members",
          limits::bundleMembers);
  std::vector<Member> members;
  std::set<std::string> names;
  std::map<std::string, std::string> newestModels;  // stems by `model_type`
  for (const Record& section : sections) {
    const std::string position = fmt::format("section_{}", members.size());
    std::string modelType;
    for (const Record& property : section.tables("properties"))
      if (lowerCase(property.text("key")) == "model_type" && property.has("value"))
        modelType = property.table("value").text("text");
    const auto known = extensions.find(section.integer("type"));
    const std::string extension = known == extensions.end() ? ".bin" : known->second;
    std::string stem = modelType.empty() ? position : modelType;
    if (extension == ".weights" && newestModels.contains(modelType)) stem = newestModels[modelType];
    while (!names.insert(stem + extension).second) stem.insert(0, position + '_');
    if (extension == ".tflite") newestModels[modelType] = stem;
    const std::string name = stem + extension;
    const uint64_t begin = section.integer("begin");
    const uint64_t size = section.integer("end") - begin;
    require(file.contains(begin, size), "{} lies past the end; the file may be cut short", printable(name));
    members.push_back({name, size, section.integer("type") == 3, [bytes = file.slice(begin, size)] { return bytes; }});
  }
  return members;
}

}  // namespace

Packaging packagingOf(const Bytes& bytes) {
  if (hasModelIdentifier(bytes)) return Packaging::Bare;
  if (bytes.text().starts_with("LITERTLM")) return Packaging::LiteRtLm;
  if (startsLikeZip(bytes)) return Packaging::Zip;
  if (const auto zip = findZip(bytes); zip && zip->end == bytes.size()) return Packaging::Zip;
  // Byte-order marks and the zeros of UTF-16 count as blank. A binary GraphDef starts with "\n" and any length.
  const std::string_view head = bytes.text().substr(0, 256);
  const std::string_view blank(" \t\r\n\0\xef\xbb\xbf\xfe\xff", 10);
  const size_t first = head.find_first_not_of(blank);
  const bool binary = head.find_first_of("\x01\x02\x03\x04\x05\x06\x08\x12\x1a") != std::string_view::npos;
  return first != std::string_view::npos && head[first] == '{' && !binary ? Packaging::Json : Packaging::Bare;
}

std::string extensionOf(const std::string& path) { return lowerCase(std::filesystem::path(path).extension().string()); }

bool hasModelName(const std::string& name) { return extensionOf(name) == ".tflite" || extensionOf(name) == ".circle"; }

bool hasGraphName(const std::string& name) {
  return (extensionOf(name) == ".pb" || extensionOf(name) == ".pbtxt") && !name.starts_with("__MACOSX/");
}

Packaging packagingForName(const std::string& path) {
  const std::string extension = extensionOf(path);
  for (const std::string_view known : {".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp"})
    if (extension == known) return Packaging::CSource;
  if (extension == ".task" || extension == ".zip") return Packaging::Zip;
  if (extension == ".litertlm") return Packaging::LiteRtLm;
  return extension == ".json" ? Packaging::Json : Packaging::Bare;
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
  if (container.packaging == Packaging::Zip) container.members = ZipLister().list(bytes);
  if (container.packaging == Packaging::LiteRtLm) container.members = litertlmSections(bytes);
  if (container.packaging != Packaging::Bare || hasModelIdentifier(bytes)) return container;
  // flatc lets JSON begin with a comment.
  const bool isJson = packagingForName(name) == Packaging::Json && !bytes.empty();
  if (!isJson && !hasGraphName(name))
    for (const auto& [arrayName, content] : modelArraysIn(bytes))
      container.members.push_back({arrayName, content.size(), true, [array = content] { return array; }});
  if (!container.members.empty()) container.packaging = Packaging::CSource;
  if (container.members.empty() && !name.empty()) refuseMistakenFile(container);
  if (isJson) container.packaging = Packaging::Json;
  require(!container.members.empty() || packagingForName(name) != Packaging::CSource,
          "no array of bytes in it has \"TFL3\" or \"CIR0\" as bytes 4 to 7; a header often only declares the array");
  return container;
}

std::vector<Bytes> withMemberReplaced(const Bytes& archive, std::string_view name, const std::vector<Bytes>& content) {
  for (const ZipEntry& entry : listZip(archive)) {
    if (name == entry.name) return withZipEntryReplaced(archive, entry.index, content);
    if (name.starts_with(entry.name + '/'))
      return withZipEntryReplaced(archive, entry.index,
                                  withMemberReplaced(entry.content(), name.substr(entry.name.size() + 1), content));
  }
  fail("the bundle has no member '{}'", printable(name));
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
  return path;
}

}  // namespace flatlens
