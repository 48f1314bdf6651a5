#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/formats/model_file.h"
#include "views/graph/scene.h"

namespace flatlens::cli {

/// One model on its way out.
class ExportSubject {
 public:
  ExportSubject(ModelFile file, bool dark, layout::Settings settings)
      : file_(std::move(file)), dark_(dark), settings_(std::move(settings)) {}

  const ModelFile& file() const { return file_; }
  bool isDark() const { return dark_; }
  /// One for each subgraph, with every group expanded. They are laid out when a format first asks.
  const std::vector<ScenePtr>& scenes();
  /// Of the scenes laid out so far.
  int failedPieces() const;

 private:
  ModelFile file_;
  bool dark_;
  layout::Settings settings_;
  std::vector<ScenePtr> scenes_;
};

struct ExportedFile {
  std::string suffix;  ///< follows the stem: ".svg", ".subgraph2.svg"
  Bytes content;
};

struct ExportFormat {
  std::string_view name;
  std::string_view help;
  std::vector<ExportedFile> (*write)(ExportSubject&);
};

std::span<const ExportFormat> exportFormats();

}  // namespace flatlens::cli
