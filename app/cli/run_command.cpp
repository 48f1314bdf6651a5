#include "app/cli/run_arguments.h"
#include "app/cli/value_report.h"
#include "core/base/files.h"
#include "core/data/npy.h"
#include "core/formats/model_file.h"
#include "core/model/references.h"

namespace flatlens::cli {
namespace {

struct RunCommandOptions {
  std::string model;
  RunArguments run;
  int64_t repeat = 1;
  std::vector<std::string> fetch;
  std::string output;
  std::string labels;
  int64_t top = 5;
  bool json = false;
};

ExitStatus run(const RunCommandOptions& options) {
  const ModelPtr model = openModelFile(options.model).model;
  const EntryPoint entry = findEntryPoint(*model, options.run.signature());
  const std::vector<ArrayPtr> inputs = options.run.loadInputs(*model, entry);
  RunOptions runOptions = options.run.runOptions();
  for (const std::string& name : options.fetch) runOptions.kept.insert(resolveTensor(*model, name));
  Machine machine(model, runOptions);
  Json times = Json::array();
  for (int64_t round = 0; round < options.repeat; ++round) {
    const auto start = std::chrono::steady_clock::now();
    machine.invoke(entry.subgraph, inputs);
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::vector<NamedArray> arrays;
  for (size_t i = 0; i < entry.outputs.size() && options.fetch.empty(); ++i)
    arrays.push_back({entry.outputs[i].name(), *machine.state().outputs[i]});
  for (const std::string& name : options.fetch) arrays.push_back({name, *machine.value(resolveTensor(*model, name))});
  if (!options.output.empty()) writeFile(options.output, writeNpz(arrays));
  if (options.json) printJson({{"invoke_ms", times}});
  return ExitStatus::Fine;
}

}  // namespace

Command runCommand() {
  const auto options = std::make_shared<RunCommandOptions>();
  Command command{"run", "Run a model and show its outputs", options->run.arguments(),
                  [options] { return run(*options); }};
  command.arguments.insert(
      command.arguments.end(),
      {{"MODEL", &options->model, "FILE", "The model", true},
       {"--repeat", &options->repeat, "N", "Invoke N times, keeping state, and report the last"},
       {"--fetch", &options->fetch, "TENSOR", "Report this tensor instead of the outputs; may be repeated"},
       {"-o,--output", &options->output, "OUT.npz", "Write the outputs, in their stored type"},
       {"--json", &options->json, "", "Print JSON"}});
  return command;
}

}  // namespace flatlens::cli
