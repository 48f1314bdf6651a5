#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace flatlens {

struct ExportTask {
  std::string path;
  std::string name;  ///< its path within the folder that was searched
  std::string stem;  ///< within the output folder; a format adds its extension
};

struct BatchPlan {
  std::vector<ExportTask> tasks;
  std::vector<std::string> faults;  ///< folders that could not be searched or hold no model
  bool searchedFolder = false;
};

/// Finds the models among files and folders, and gives each a stem under which no other model's files fall.
/// The search does not enter the output folder.
BatchPlan planBatch(const std::vector<std::string>& paths, const std::filesystem::path& output);

}  // namespace flatlens
