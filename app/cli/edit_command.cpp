#include "app/cli/command.h"
#include "app/cli/new_errors.h"
#include "app/cli/output.h"
#include "app/cli/status_line.h"
#include "app/cli/target_argument.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/tools/edit/edit.h"

namespace flatlens::cli {
namespace {

struct EditOptions {
  std::string model;
  std::vector<std::string> edits;
  std::string script;
  std::string output;
  std::string target;
  bool dropUnknown = false;
  bool force = false;
  bool dryRun = false;
};

std::vector<Edit> requestedEdits(const EditOptions& options) {
  std::vector<Edit> edits;
  for (const std::string& text : options.edits) std::ranges::move(parseEditScript(text), std::back_inserter(edits));
  if (!options.script.empty()) {
    const std::string script = decodeText(readFile(options.script));
    std::ranges::move(within(options.script, [&] { return parseEditScript(script); }), std::back_inserter(edits));
  }
  for (Edit& edit : edits)
    if (!options.target.empty()) edit = withTarget(edit, targetNamed(options.target).name);
  if (edits.empty()) printMessage("there are no edits, so the model stays as it is");
  return edits;
}

ExitStatus edit(const EditOptions& options) {
  require(options.dryRun || !options.output.empty(), "say where to save with -o, or give --dry-run");
  const ModelFile file = openModelFile(options.model);
  const std::vector<EditResult> results =
      performEdits(*file.model, requestedEdits(options), StatusLine().progress("editing"));
  for (const EditResult& result : results)
    for (const EditNote& note : result.notes) printMessage(fmt::format("{}: {}", result.edit.words[0], note.text));
  const Model& model = results.empty() ? *file.model : *results.back().model;
  if (!results.empty())
    requireNoNewErrors(*file.model, model, options.force,
                       options.target.empty() ? referenceTarget : targetNamed(options.target));
  if (!options.dryRun)
    saveModel(options.output, model, file, options.dropUnknown ? UnknownContent::Drop : UnknownContent::Refuse,
              StatusLine().progress("saving"));
  return ExitStatus::Fine;
}

std::string verbsHelp() {
  std::string help = "Edits:";
  for (const EditVerb& verb : editVerbs())
    help += fmt::format("\n  {} {}\n      {}", verb.name, verb.arguments, verb.help);
  return help;
}

}  // namespace

Command editCommand() {
  const auto options = std::make_shared<EditOptions>();
  return {
      "edit",
      "Change a model and save it; all edits apply, or none",
      {{"MODEL", &options->model, "FILE", "The model", true},
       {"-e,--edit", &options->edits, "EDIT", "One edit; may be repeated"},
       {"--script", &options->script, "FILE", "Edits to apply after those, one a line"},
       {"-o,--output", &options->output, "FILE", "Where to save; may be MODEL itself"},
       {"--target", &options->target, "NAME", targetHelp("The runtime that edits work for and are checked against")},
       {"--force", &options->force, "", "Save even if the edits cause errors"},
       {"--dry-run", &options->dryRun, "", "Tell what the edits would do, and save nothing"},
       {"--drop-unknown", &options->dropUnknown, "", "Save even if content newer than flatlens is lost"}},
      [options] { return edit(*options); },
      verbsHelp()};
}

}  // namespace flatlens::cli
