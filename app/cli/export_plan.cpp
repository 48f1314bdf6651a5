#include "app/cli/export_plan.h"

namespace flatlens::cli {
namespace {

namespace fs = std::filesystem;

bool hasModelExtension(const fs::path& file) {
  constexpr std::array extensions{".tflite", ".circle", ".pb", ".pbtxt", ".task", ".litertlm"};
  std::string extension = file.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return std::ranges::count(extensions, extension) > 0;
}

/// Until `chooseStems`, a task's stem has its model's extension.
void searchFolder(const fs::path& folder, const fs::path& within, ExportPlan& plan) {
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator(); entry.increment(error))
    entries.push_back(*entry);
  if (error) plan.faults.push_back(fmt::format("cannot search {}: {}", folder.string(), error.message()));
  std::ranges::sort(entries);
  for (const fs::directory_entry& entry : entries) {
    const fs::path name = within / entry.path().filename();
    // Links to folders are not followed, since they can form a loop.
    if (entry.is_directory(error) && !entry.is_symlink(error))
      searchFolder(entry.path(), name, plan);
    else if (hasModelExtension(name) && !entry.is_directory(error) && !entry.is_other(error))
      plan.tasks.push_back({entry.path(), name});
  }
}

void chooseStems(std::vector<ExportTask>& tasks) {
  std::map<fs::path, int> uses;
  for (const ExportTask& task : tasks) ++uses[fs::path(task.stem).replace_extension()];
  std::set<fs::path> taken;
  for (ExportTask& task : tasks) {
    if (const fs::path bare = fs::path(task.stem).replace_extension(); uses[bare] == 1) task.stem = bare;
    const std::string wanted = task.stem;
    for (int number = 2; !taken.insert(task.stem).second; ++number) task.stem = fmt::format("{}-{}", wanted, number);
  }
}

}  // namespace

ExportPlan planExport(const std::vector<std::string>& paths) {
  ExportPlan plan;
  std::error_code error;
  for (const std::string& path : paths) {
    const size_t known = plan.tasks.size() + plan.faults.size();
    if (fs::is_directory(path, error))
      searchFolder(path, {}, plan);
    else
      plan.tasks.push_back({path, fs::path(path).filename()});
    if (plan.tasks.size() + plan.faults.size() == known)
      plan.faults.push_back(fmt::format("there is no model in {}", path));
  }
  std::set<std::pair<fs::path, fs::path>> seen;
  std::erase_if(plan.tasks, [&](const ExportTask& task) {
    return !seen.emplace(fs::absolute(task.model, error).lexically_normal(), task.stem).second;
  });
  chooseStems(plan.tasks);
  return plan;
}

}  // namespace flatlens::cli
