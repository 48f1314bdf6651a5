#include "core/tools/export/exported_files.h"

#include <filesystem>

#include "core/base/error.h"
#include "core/base/files.h"

namespace flatlens {

ExportedFile exportedText(std::string suffix, std::string text) {
  const auto owner = std::make_shared<const std::string>(std::move(text));
  return {std::move(suffix), {Bytes({owner, reinterpret_cast<const uint8_t*>(owner->data())}, owner->size())}};
}

void writeExportedFiles(const std::string& stem, const ExportedFiles& files, const Progress& progress,
                        bool userNamedFirst) {
  const std::filesystem::path folder = std::filesystem::absolute(stem).parent_path();
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  require(!error, "cannot make the folder {}: {}", folder.string(), error.message());
  std::vector<FileContent> contents;
  for (const ExportedFile& file : files) {
    FileContent content{stem + file.suffix, file.pieces, kindOfExport(stem, file)};
    if (userNamedFirst && contents.empty()) content.kind->recognizes = [](const Bytes&) { return true; };
    requireReplaceable(contents.emplace_back(std::move(content)));
  }
  std::vector<std::string> created;
  try {
    for (size_t i = files.size(); i-- > 0;) {
      const bool isNew = !std::filesystem::exists(contents[i].path, error);
      writeFiles({&contents[i], 1}, {progress.stop});
      if (isNew) created.push_back(contents[i].path);
    }
  } catch (...) {
    for (const std::string& path : created) std::filesystem::remove(path, error);
    throw;
  }
}

}  // namespace flatlens
