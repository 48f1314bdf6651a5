#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/tools/edit/edit.h"
#include "core/tools/export/export_formats.h"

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

struct BatchOptions {
  std::vector<const ExportFormat*> formats;
  std::filesystem::path folder;
  WeightValues weights = WeightValues::Stored;
  BoardTestOptions test;
  const ExportPainter* painter = nullptr;  ///< without one, drawn formats are refused and index.html is left out
  std::vector<Edit> script;
  bool force = false;  ///< a model is exported even if the script causes errors in it
  bool skipExisting = false;
  bool withIndex = true;  ///< for a folder or several models
  int64_t jobs = 1;
};

/// These are called one at a time, from any thread. Files and messages come in the order of the plan.
struct BatchListener {
  std::function<void(const std::string& path)> written;
  std::function<void(const std::string& text)> message;
  std::function<void(size_t tasksDone)> advanced;
};

/// Models, of which a bundle may hold several.
struct BatchCounts {
  size_t exported = 0;
  size_t failed = 0;
};

/// Holds one model for each job in memory. A model that fails leaves no new file, and the others go on.
BatchCounts runBatch(const BatchPlan& plan, const BatchOptions& options, const BatchListener& listener);

}  // namespace flatlens
