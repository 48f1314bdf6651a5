#include <thread>

#include "app/cli/command.h"
#include "app/cli/graphics.h"
#include "app/cli/output.h"
#include "app/cli/run_arguments.h"
#include "app/cli/status_line.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/tools/export/batch.h"

namespace flatlens::cli {
namespace {

struct ExportOptions {
  std::vector<std::string> paths;
  std::string formats;
  std::string folder;
  std::string script;
  bool dark = false;
  bool realValues = false;
  bool noIndex = false;
  RunArguments test;
  BatchOptions batch{.jobs = std::max(1U, std::thread::hardware_concurrency())};
};

BatchOptions batchOptions(const ExportOptions& options) {
  BatchOptions batch = options.batch;
  require(batch.jobs >= 1, "--jobs must be 1 or more");
  require(!options.folder.empty(), "-o needs a folder");
  require(!options.formats.empty(), "--format needs one or more formats; --help lists them");
  for (const std::string_view name : split(options.formats, ','))
    if (const ExportFormat* format = &exportFormat(trimmed(name)); std::ranges::count(batch.formats, format) == 0)
      batch.formats.push_back(format);
  batch.folder = options.folder;
  batch.withIndex = !options.noIndex;
  batch.test = {options.test.inputRequest(),
                options.test.namesTarget() ? options.test.runOptions().target : &microTarget};
  if (options.realValues) batch.weights = WeightValues::Real;
  if (!options.script.empty()) {
    const std::string script = decodeText(readFile(options.script));
    batch.script = within(options.script, [&] { return parseEditScript(script); });
    if (batch.script.empty()) printMessage("there are no edits, so the models stay as they are");
  }
  return batch;
}

ExitStatus exportModels(const ExportOptions& options, LazyGraphics& graphics) {
  BatchOptions batch = batchOptions(options);
  const BatchPlan plan = planBatch(options.paths, batch.folder);
  for (const std::string& fault : plan.faults) printMessage(fault);

  const std::unique_ptr<ExportPainter> painter = graphics->exportPainter(options.dark);
  batch.painter = painter.get();
  StatusLine bar;
  const auto showDone = [&](size_t done) { bar.showFilesDone(done, plan.tasks.size()); };
  showDone(0);
  const auto printPath = [&](const std::string& path) {
    bar.clear();
    fmt::print("{}\n", printable(path));
  };
  const auto printLines = [&](const std::string& text) {
    bar.clear();
    printMessage(text);
  };
  const BatchCounts counts = runBatch(plan, batch, {printPath, printLines, showDone});
  if (counts.exported == 0) return ExitStatus::Trouble;
  return counts.failed == 0 && plan.faults.empty() ? ExitStatus::Fine : ExitStatus::Finding;
}

std::string formatsHelp() {
  std::string help = "Formats:";
  for (const ExportFormat& format : exportFormats()) help += fmt::format("\n  {:8}{}", format.name, format.help);
  return help;
}

}  // namespace

Command exportCommand(LazyGraphics& graphics) {
  const auto options = std::make_shared<ExportOptions>();
  BatchOptions& batch = options->batch;
  return {"export", "Write models, or whole folders of them, as pictures, reports, tables, weights or models",
          std::vector<Argument>{
              {"PATH", &options->paths, "PATH", "Models, or folders to search for them", true},
              {"--format", &options->formats, "LIST", "Formats, between commas", true},
              {"-o,--output", &options->folder, "DIR", "The folder to write into", true},
              {"--jobs", &batch.jobs, "N", "How many models to export at once; by default one for each core"},
              {"--dark", &options->dark, "", "Draw in the dark theme"},
              {"--real", &options->realValues, "", "Give npz the real values of quantized and FLOAT16 weights"},
              {"--script", &options->script, "FILE", "Edits to apply to each model first, one a line"},
              {"--force", &batch.force, "", "Export a model even if the script causes errors in it"},
              {"--skip-existing", &batch.skipExisting, "", "Keep the files that are there, to resume a batch"},
              {"--no-index", &options->noIndex, "", "Write no index.html and summary.csv"}} +
              options->test.sampleArguments(),
          [options, &graphics] { return exportModels(*options, graphics); }, formatsHelp()};
}

}  // namespace flatlens::cli
