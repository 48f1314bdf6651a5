#include <map>
#include <set>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/flatbuffer/records.h"

namespace flatlens {
namespace {

class ZipLister {
 public:
  std::vector<Member> list(const Bytes& archive) {
    add(listZip(archive), {}, 1);
    // A .pb file beside a real model is some other message.
    if (std::ranges::none_of(members_, &Member::isModel))
      for (Member& member : members_) member.isModel = isModelByNameAlone(member.name);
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
      const bool isModel =
          formatByIdentifier(start.text()) || (hasModelName(name) && !succeeds([&] { entry.content(); }));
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

}  // namespace

std::vector<Member> zipMembers(const Bytes& archive) { return ZipLister().list(archive); }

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

std::vector<Bytes> withMemberReplaced(const Bytes& archive, std::string_view name, const std::vector<Bytes>& content) {
  for (const ZipEntry& entry : listZip(archive)) {
    if (name == entry.name) return withZipEntryReplaced(archive, entry.index, content);
    if (name.starts_with(entry.name + '/'))
      return withZipEntryReplaced(archive, entry.index,
                                  withMemberReplaced(entry.content(), name.substr(entry.name.size() + 1), content));
  }
  fail("the bundle has no member '{}'", printable(name));
}

}  // namespace flatlens
