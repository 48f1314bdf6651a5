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
  size_t unwritten = files.size();
  try {
    for (; unwritten > 0; --unwritten)
      writeFile(stem + files[unwritten - 1].suffix, files[unwritten - 1].pieces, {progress.stop});
  } catch (...) {
    for (const ExportedFile& file : std::span(files).subspan(unwritten))
      std::filesystem::remove(stem + file.suffix, error);
    throw;
  }
}

}  // namespace flatlens
