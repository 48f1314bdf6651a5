#include "app/cli/new_errors.h"
#include "app/cli/output.h"
#include "app/cli/run_arguments.h"
#include "app/cli/status_line.h"
#include "core/base/files.h"
#include "core/formats/model_file.h"
#include "core/model/references.h"
#include "core/rewrite/graph_surgery.h"
#include "core/tools/edit/edit.h"
#include "core/tools/edit/sample_words.h"
#include "core/tools/quantize/quantize.h"

namespace flatlens::cli {
namespace {

struct QuantizeCommandOptions {
  std::string model;
  std::string output;
  RunArguments samples;
  std::map<std::string, std::string> flags;  ///< of the edit
  bool stream = false;
  bool force = false;
  bool json = false;
};

void printReport(const QuantizeReport& report, bool asJson) {
  if (asJson) return fmt::print("{}\n", quantizeJson(report));
  fmt::print("Judged against the float model on {} {}, as {} computes.\n", report.judgedSamples, report.judgedOn,
             report.target->name);
  Rows forms;
  for (const auto& [form, count] : report.forms) forms.push_back({std::to_string(count), form});
  printSection("operators", forms);
  printSection("result", trialRows(report));
}

ExitStatus quantize(const QuantizeCommandOptions& options) {
  Edit edit{sampleWords(options.samples.sampleRequest(options.stream ? Splitting::Stream : Splitting::Samples))};
  edit.words.insert(edit.words.begin(), "quantize");
  for (const auto& [flag, value] : options.flags)
    if (!value.empty()) edit.words.insert(edit.words.end(), {flag, value});
  if (options.force) edit.words.emplace_back("--force");
  const ModelFile file = openModelFile(options.model);
  requireReplaceable({options.output});
  const EditResult result = performEdit(*file.model, withTarget(edit, options.samples.runOptions().target->name),
                                        StatusLine().progress("quantizing"));
  for (const EditNote& note : result.notes) printMessage(note.text);
  requireNoNewErrors(*file.model, *result.model, options.force, *options.samples.runOptions().target);
  saveModel(options.output, *result.model, file, UnknownContent::Refuse, StatusLine().progress("saving"));
  QuantizeReport report = std::any_cast<QuantizeReport>(result.report);
  report.before.bytes = static_cast<int64_t>(file.bytes.size());
  report.after.bytes = savedBytes(*result.model);
  printReport(report, options.json);
  return ExitStatus::Fine;
}

}  // namespace

Command quantizeCommand() {
  const auto options = std::make_shared<QuantizeCommandOptions>();
  const auto flag = [&](const char* name, const char* value, const char* help) {
    return Argument{name, &options->flags[name], value, help};
  };
  const std::vector<Argument> own{
      {"MODEL", &options->model, "FILE", "A float model, or a quantized one to calibrate again", true},
      {"-o,--output", &options->output, "FILE", "Where to save", true},
      flag("--weights", "8|4|16", "4 lets layers have 4-bit weights, and 16 means float16; default 8"),
      flag("--activations", "8|16|auto|float", "auto, the default, has 16 bits only where 8 would harm the outputs"),
      flag("--block", "N", "With 4-bit weights alone, a scale for each N weights of a FULLY_CONNECTED"),
      flag("--io", "int8|uint8|int16|float", "The type of the inputs and outputs; by default they keep theirs"),
      flag("--reference", "FILE", "The float model that MODEL was made from"),
      flag("--signature", "KEY", "Calibrate only this one; by default all that the samples fit"),
      flag("--max-size", "SIZE", "Give layers 4-bit weights until the file fits"),
      flag("--max-arena", "SIZE", "Give up 16-bit activations until the arena fits"),
      flag("--min-agreement", "SHARE", "Spend more bits until so many samples keep their class"),
      {"--stream", &options->stream, "", "The samples follow each other, and variable tensors keep their state"},
      {"--force", &options->force, "", "Save even a model that has collapsed"},
      {"--json", &options->json, "", "Print JSON"}};
  return {"quantize", "Quantize a float model on samples, or calibrate a quantized one again",
          own + options->samples.sampleArguments(),
          [options] {
            options->samples.setModelPath(options->model);
            return quantize(*options);
          },
          "Without --input, only weights are quantized."};
}

}  // namespace flatlens::cli
