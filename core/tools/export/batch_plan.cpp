#include <algorithm>
#include <array>
#include <map>
#include <regex>
#include <set>

#include "core/base/error.h"
#include "core/formats/container.h"
#include "core/tools/export/batch.h"

namespace flatlens {
namespace {

namespace fs = std::filesystem;

void searchFolder(const fs::path& folder, const fs::path& within, const fs::path& output, BatchPlan& plan) {
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator(); entry.increment(error))
    entries.push_back(*entry);
  if (error) plan.faults.push_back(fmt::format("cannot search {}: {}", folder.string(), error.message()));
  std::ranges::sort(entries);
  for (const fs::directory_entry& entry : entries) {
    const fs::path name = within / entry.path().filename();
    // Links to folders are not followed, since they can form a loop.
    if (entry.is_directory(error)) {
      if (!entry.is_symlink(error) && !fs::equivalent(entry, output, error)) searchFolder(entry, name, output, plan);
    } else if (std::ranges::count(extensionsFor(FileUse::Search), extensionOf(name.generic_string())) > 0 &&
               !entry.is_other(error)) {
      plan.tasks.push_back({entry.path().generic_string(), name.generic_string()});
    }
  }
}

/// Whether one of these stems has further files that would be named as this stem's are.
bool isCompanionName(const std::string& stem, const std::map<std::string, int>& stems) {
  static const std::regex companion(R"(\.(model\d+|subgraph\d+|tile\d+-\d+|tensors|layout))");
  fs::path rest = stem;
  while (std::regex_match(rest.extension().string(), companion))
    if (stems.contains(rest.replace_extension().generic_string())) return true;
  return false;
}

void chooseStems(std::vector<ExportTask>& tasks) {
  std::map<std::string, int> uses;
  for (ExportTask& task : tasks) ++uses[task.stem = fs::path(task.name).replace_extension().generic_string()];
  std::map<std::string, int> stems = uses;
  for (const ExportTask& task : tasks)
    if (uses[task.stem] > 1 || isCompanionName(task.stem, uses)) stems.emplace(task.name, 1);
  std::set<std::string> taken;
  for (ExportTask& task : tasks) {
    if (uses[task.stem] > 1 || isCompanionName(task.stem, stems)) task.stem = task.name;
    const std::string wanted = task.stem;
    for (int number = 2; !taken.insert(task.stem).second; ++number) task.stem = fmt::format("{}-{}", wanted, number);
  }
}

}  // namespace

BatchPlan planBatch(const std::vector<std::string>& paths, const fs::path& output) {
  BatchPlan plan;
  std::error_code error;
  for (const std::string& path : paths) {
    const size_t known = plan.tasks.size() + plan.faults.size();
    if (fs::is_directory(path, error)) {
      plan.searchedFolder = true;
      searchFolder(path, {}, output, plan);
    } else {
      plan.tasks.push_back({path, fs::path(path).filename().generic_string()});
    }
    if (plan.tasks.size() + plan.faults.size() == known)
      plan.faults.push_back(fmt::format("there is no model in {}", path));
  }
  std::set<std::pair<std::string, std::string>> seen;
  std::erase_if(plan.tasks, [&](const ExportTask& task) {
    return !seen.emplace(fs::absolute(task.path, error).lexically_normal().generic_string(), task.name).second;
  });
  chooseStems(plan.tasks);
  return plan;
}

}  // namespace flatlens
