#include "core/export/exported_files.h"

#include <filesystem>

#include "core/base/error.h"
#include "core/base/files.h"

namespace flatlens {

ExportedFile exportedText(std::string suffix, std::string text) {
  const auto owner = std::make_shared<const std::string>(std::move(text));
  return {std::move(suffix), {Bytes({owner, reinterpret_cast<const uint8_t*>(owner->data())}, owner->size())}};
}

void writeExportedFiles(const std::string& stem, const ExportedFiles& files, const Progress& progress) {
  const std::filesystem::path folder = std::filesystem::absolute(stem).parent_path();
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  require(!error, "cannot make the folder {}: {}", folder.string(), error.message());
  std::vector<std::string> created;
  try {
    for (size_t i = files.size(); i-- > 0;) {
      const std::string path = stem + files[i].suffix;
      const bool isNew = !std::filesystem::exists(path, error);
      writeFile(path, files[i].pieces, {progress.stop});
      if (isNew) created.push_back(path);
    }
  } catch (...) {
    for (const std::string& path : created) std::filesystem::remove(path, error);
    throw;
  }
}

}  // namespace flatlens
