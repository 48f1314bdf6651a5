#include <thread>

#include "app/cli/command.h"
#include "app/cli/export_formats.h"
#include "app/cli/export_plan.h"
#include "app/cli/offscreen.h"
#include "app/cli/output.h"
#include "core/base/files.h"
#include "core/base/text.h"

namespace flatlens::cli {
namespace {

struct ExportOptions {
  std::vector<std::string> paths;
  std::string formats;
  std::string folder;
  int64_t jobs = std::max(1U, std::thread::hardware_concurrency());
  bool dark = false;
};

std::vector<const ExportFormat*> chosenFormats(std::string_view list) {
  std::vector<std::string_view> names;
  for (const ExportFormat& format : exportFormats()) names.push_back(format.name);
  require(!list.empty(), "--format needs one or more of {}", fmt::join(names, ", "));
  std::vector<const ExportFormat*> chosen;
  for (const std::string_view name : split(list, ',')) {
    const auto format = std::ranges::find(exportFormats(), trimmed(name), &ExportFormat::name);
    require(format != exportFormats().end(), "'{}' is not a format; there are {}", printable(name),
            fmt::join(names, ", "));
    if (std::ranges::count(chosen, &*format) == 0) chosen.push_back(&*format);
  }
  return chosen;
}

/// Exports models from any number of threads.
class Exporter {
 public:
  explicit Exporter(const ExportOptions& options) : options_(options), formats_(chosenFormats(options.formats)) {}

  /// Prints the files written, or why there are none.
  bool run(const ExportTask& task) {
    std::vector<std::string> written;
    try {
      write(task, written);
    } catch (const std::exception& error) {
      std::error_code ignored;
      for (const std::string& path : written) std::filesystem::remove(path, ignored);
      const std::lock_guard lock(mutex_);
      printMessage(error.what());
      return false;
    }
    const std::lock_guard lock(mutex_);
    for (const std::string& path : written) fmt::print("{}\n", printable(path));
    return true;
  }

 private:
  void write(const ExportTask& task, std::vector<std::string>& written) {
    ExportSubject subject(openModelFile(task.model), options_.dark, settings_);
    std::vector<ExportedFile> files;
    within(task.model.string(), [&] {
      for (const ExportFormat* format : formats_) std::ranges::move(format->write(subject), std::back_inserter(files));
    });
    const std::filesystem::path stem = options_.folder / task.stem;
    std::error_code error;
    std::filesystem::create_directories(stem.parent_path(), error);
    require(!error, "cannot make the folder {}: {}", stem.parent_path().string(), error.message());
    for (const ExportedFile& file : files) {
      const std::string path = stem.string() + file.suffix;
      require(claim(path), "{}: another model is exported as {} too", task.model.string(), path);
      writeFile(path, file.content);
      written.push_back(path);
    }
    if (subject.failedPieces() == 0) return;
    const std::lock_guard lock(mutex_);
    printMessage(
        fmt::format("{}: Graphviz (flatlens-layout) failed on {} of the graph, which is arranged plainly instead",
                    task.model.string(), counted(subject.failedPieces(), "piece")));
  }

  bool claim(const std::string& path) {
    const std::lock_guard lock(mutex_);
    return claimed_.insert(path).second;
  }

  const ExportOptions& options_;
  std::vector<const ExportFormat*> formats_;
  layout::Settings settings_;
  std::mutex mutex_;
  std::set<std::string> claimed_;
};

ExitStatus exportModels(const ExportOptions& options) {
  require(options.jobs >= 1, "--jobs must be 1 or more");
  require(!options.folder.empty(), "-o needs a folder");
  Exporter exporter(options);
  const ExportPlan plan = planExport(options.paths);
  for (const std::string& fault : plan.faults) printMessage(fault);

  const auto application = makeOffscreenApplication();

  std::atomic<size_t> next = 0, exported = 0;
  const auto work = [&] {
    for (size_t task = next++; task < plan.tasks.size(); task = next++) exported += exporter.run(plan.tasks[task]);
  };
  {
    std::vector<std::jthread> others;
    for (int64_t job = 1; job < std::min<int64_t>({options.jobs, std::ssize(plan.tasks), 256}); ++job)
      others.emplace_back(work);
    work();
  }
  if (exported == 0) return ExitStatus::Trouble;
  return exported == plan.tasks.size() && plan.faults.empty() ? ExitStatus::Fine : ExitStatus::Finding;
}

std::string formatsHelp() {
  std::string help = "Formats:";
  for (const ExportFormat& format : exportFormats()) help += fmt::format("\n  {:8}{}", format.name, format.help);
  return help;
}

}  // namespace

Command exportCommand() {
  const auto options = std::make_shared<ExportOptions>();
  return {"export",
          "Write models' graphs into files",
          {{"PATH", &options->paths, "PATH", "Models, or folders to search for them", true},
           {"--format", &options->formats, "LIST", "Formats, between commas", true},
           {"-o,--output", &options->folder, "DIR", "The folder to write into", true},
           {"--jobs", &options->jobs, "N", "How many models to export at once; by default one for each core"},
           {"--dark", &options->dark, "", "Draw in the dark theme"}},
          [options] { return exportModels(*options); },
          formatsHelp()};
}

}  // namespace flatlens::cli
