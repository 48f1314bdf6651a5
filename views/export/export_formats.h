#pragma once

#include "views/export/export_job.h"

namespace flatlens {

struct ExportFormat {
  std::string_view name;
  std::string_view suffix;  ///< of its main file
  std::string_view title;   ///< for menus
  std::string_view help;
  ExportedFiles (*make)(ExportJob&);
};

std::span<const ExportFormat> exportFormats();
/// Fails, listing the known ones, for any other name.
const ExportFormat& exportFormat(std::string_view name);

}  // namespace flatlens
