#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace flatlens::cli {

struct ExportTask {
  std::filesystem::path model;
  std::filesystem::path stem;  ///< within the output folder; a format adds its extension
};

struct ExportPlan {
  std::vector<ExportTask> tasks;
  std::vector<std::string> faults;  ///< folders that could not be searched or hold no model
};

/// Finds the models among files and folders, and gives each a stem of its own.
ExportPlan planExport(const std::vector<std::string>& paths);

}  // namespace flatlens::cli
