#include "core/formats/containers/unpacking.h"

#include <algorithm>
#include <filesystem>

#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/containers/zip_directory.h"

namespace flatlens {
namespace {

/// What lies in a bundle within the bundle comes out with that bundle.
std::vector<const Member*> outermostMembers(const Container& container) {
  std::vector<const Member*> members;
  for (const Member& member : container.members)
    if (members.empty() || !member.name.starts_with(members.back()->name + '/')) members.push_back(&member);
  return members;
}

}  // namespace

Container packedFilesOf(const Model& model) {
  Container container{Packaging::Zip, model.appendix.archive};
  if (container.bytes.empty()) return container;
  for (const ZipEntry& entry : readZipDirectory(container.bytes).entries)
    if (!entry.name.ends_with('/'))
      container.members.push_back({entry.name, entry.size, false, [entry] { return entry.content(); }});
  return container;
}

const Member& memberNamed(const Container& container, std::string_view name) {
  if (const Member* member = container.find(name)) return *member;
  std::vector<std::string> names;
  names.reserve(container.members.size());
  for (const Member& member : container.members) names.push_back(printable(member.name));
  fail("there is no file '{}' in it; there is {}", printable(name), fmt::join(names, ", "));
}

std::vector<std::string> unpackMembers(const Container& container, const std::vector<std::string>& names,
                                       const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<const Member*> members = names.empty() ? outermostMembers(container) : std::vector<const Member*>();
  for (const std::string& name : names) members.push_back(&memberNamed(container, name));

  uint64_t room = limits::archiveBytes + container.bytes.size();
  std::vector<std::string> paths;
  for (const Member* member : members) {
    require(member->size <= room, "the files unpack to more than the limit of {}", byteSizeText(limits::archiveBytes));
    room -= member->size;
    paths.push_back(pathWithin(folder, member->name));
  }

  std::error_code error;
  std::vector<fs::path> created;
  try {
    for (size_t i = 0; i < members.size(); ++i) {
      const Bytes content = members[i]->read();
      if (fs::exists(paths[i], error)) {
        require(fs::is_regular_file(paths[i], error) && readFile(paths[i]) == content,
                "{} is in the way, with other content", printable(paths[i]));
        continue;
      }
      fs::path place;
      for (const fs::path& part : fs::path(paths[i]).parent_path()) {
        place /= part;
        if (fs::create_directory(place, error)) created.push_back(place);
      }
      writeFile(paths[i], content);
      created.emplace_back(paths[i]);
    }
  } catch (...) {
    std::for_each(created.rbegin(), created.rend(), [&](const fs::path& path) { fs::remove(path, error); });
    throw;
  }
  return paths;
}

}  // namespace flatlens
