#include "core/samples/sample_folder.h"

#include <filesystem>

#include "core/base/text.h"
#include "core/samples/value_file.h"

namespace flatlens {
namespace {

enum class FileKind : uint8_t { Sample, Text, Unknown, Stray };

FileKind kindOfFile(const std::filesystem::path& name) {
  const auto isAmong = [](const std::filesystem::path& part, std::initializer_list<std::string_view> list) {
    return std::ranges::count(list, lowerCase(part.string())) > 0;
  };
  const bool isAboutSamples = isAmong(name.stem(), {"readme", "license", "labels", "classes", "truth", "answers"});
  if (*name.begin() == "__MACOSX" || isAmong(name.filename(), {"thumbs.db", "desktop.ini"})) return FileKind::Stray;
  if (isAmong(name.extension(), {".png", ".jpg", ".jpeg", ".bmp", ".wav"})) return FileKind::Sample;
  if (isAboutSamples) return FileKind::Stray;
  if (isAmong(name.extension(), {".npy", ".npz", ".bin", ".raw"})) return FileKind::Sample;
  return isAmong(name.extension(), {".csv", ".tsv", ".txt"}) ? FileKind::Text : FileKind::Unknown;
}

}  // namespace

SampleFolder::SampleFolder(const std::string& folder, const std::string& notSample)
    : root(folder.substr(0, folder.find_last_not_of('/') + 1)) {
  std::vector<std::string> files = filesIn(root + '/');
  std::vector<FileKind> kinds;
  for (std::string& file : files) {
    std::error_code absent;
    const bool isLeftOut = !notSample.empty() && std::filesystem::equivalent(file, notSample, absent);
    file.erase(0, root.size() + 1);
    kinds.push_back(isLeftOut ? FileKind::Stray : kindOfFile(file));
  }
  // Text beside pictures or arrays describes them.
  const FileKind best = kinds.empty() ? FileKind::Stray : std::ranges::min(kinds);
  require(best != FileKind::Stray, "the folder {} has no files that are samples", folder);
  for (size_t i = 0; i < files.size(); ++i) (kinds[i] == best ? names : strays).push_back(std::move(files[i]));
}

}  // namespace flatlens
