#include <algorithm>
#include <filesystem>
#include <map>

#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/formats/model_file.h"

namespace flatlens {
namespace {

/// What lies in a bundle within the bundle comes out with that bundle.
std::vector<const Member*> outermostMembers(const Container& container) {
  std::vector<const Member*> members;
  for (const Member& member : container.members)
    if (members.empty() || !member.name.starts_with(members.back()->name + '/')) members.push_back(&member);
  return members;
}

/// Outside a .litertlm, a model looks for its weights under the name that it gives them. Models that give the same
/// name get a folder each. Members that are not listed keep their own names.
std::multimap<std::string, std::string> placesOfWeights(const Container& container) {
  std::multimap<std::string, std::string> places;
  std::multimap<std::string, std::filesystem::path> modelsByWeights;
  const auto weightsOf = [](std::filesystem::path model) { return model.replace_extension(".weights").string(); };
  for (const Member& member : container.members) {
    if (container.packaging != Packaging::LiteRtLm || !member.isModel || !container.find(weightsOf(member.name)))
      continue;
    Model model = *parseModelFile(member.read()).model;
    loadExternalWeights(model, [&](const std::string& name) {
      if (!name.empty()) modelsByWeights.emplace(name, member.name);
      return Bytes();
    });
  }
  const bool clash =
      std::ranges::any_of(modelsByWeights, [&](auto& each) { return modelsByWeights.count(each.first) > 1; });
  for (const auto& [name, model] : modelsByWeights) {
    const std::filesystem::path folder = clash ? model.stem() : "";
    places.emplace(weightsOf(model), (folder / name).generic_string());
    if (!places.contains(model.generic_string()))
      places.emplace(model.generic_string(), (folder / model).generic_string());
  }
  return places;
}

}  // namespace

Container packedFilesOf(const Model& model) {
  Container container{Packaging::Zip, model.appendix.archive};
  if (container.bytes.empty()) return container;
  for (const ZipEntry& entry : listZip(container.bytes))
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
                                       const std::string& folder, const std::function<void(const Error&)>& skip) {
  namespace fs = std::filesystem;
  std::vector<const Member*> members = names.empty() ? outermostMembers(container) : std::vector<const Member*>();
  for (const std::string& name : names) members.push_back(&memberNamed(container, name));

  uint64_t room = limits::archiveBytes + container.bytes.size();
  std::multimap<std::string, std::string> places = placesOfWeights(container);
  std::vector<std::pair<const Member*, std::string>> wanted;
  for (const Member* member : members) {
    require(member->size <= room, "the files unpack to more than the limit of {}", byteSizeText(limits::archiveBytes));
    room -= member->size;
    if (!places.contains(member->name)) places.emplace(member->name, member->name);
    for (auto [place, end] = places.equal_range(member->name); place != end; ++place)
      wanted.emplace_back(member, pathWithin(folder, place->second));
  }

  std::error_code error;
  std::vector<fs::path> created;
  std::vector<std::string> paths;
  try {
    for (const auto& [member, path] : wanted) {
      Bytes content;
      try {
        content = member->read();
      } catch (const Error& damage) {
        if (!skip || wanted.size() == 1) throw;
        skip(damage);
        continue;
      }
      fs::path place;
      for (const fs::path& part : fs::path(path).parent_path()) {
        place /= part;
        if (fs::create_directory(place, error)) created.push_back(place);
      }
      const bool isNew = !fs::exists(path, error);
      writeFiles(std::array{FileContent{path, {&content, 1}, OutputKind()}});
      if (isNew) created.emplace_back(path);
      paths.push_back(path);
    }
  } catch (...) {
    std::for_each(created.rbegin(), created.rend(), [&](const fs::path& path) { fs::remove(path, error); });
    throw;
  }
  return paths;
}

}  // namespace flatlens
