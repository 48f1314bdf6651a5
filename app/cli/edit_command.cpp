#include "app/cli/command.h"
#include "core/base/files.h"
#include "core/edit/edit.h"
#include "core/formats/model_file.h"

namespace flatlens::cli {
namespace {

struct EditOptions {
  std::string model;
  std::vector<std::string> edits;
  std::string script;
  std::string output;
  bool dropUnknown = false;
};

std::vector<Edit> requestedEdits(const EditOptions& options) {
  std::vector<Edit> edits;
  for (const std::string& text : options.edits) std::ranges::move(parseEditScript(text), std::back_inserter(edits));
  if (!options.script.empty()) {
    const std::string script = decodeText(readFile(options.script));
    std::ranges::move(within(options.script, [&] { return parseEditScript(script); }), std::back_inserter(edits));
  }
  return edits;
}

ExitStatus edit(const EditOptions& options) {
  const ModelFile file = openModelFile(options.model);
  ModelPtr model = file.model;
  for (const Edit& edit : requestedEdits(options)) model = applyEdit(*model, edit);
  saveModel(options.output, *model, file, options.dropUnknown ? UnknownContent::Drop : UnknownContent::Refuse);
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
  return {"edit",
          "Change a model and save it; all edits apply, or none",
          {{"MODEL", &options->model, "FILE", "The model", true},
           {"-e,--edit", &options->edits, "EDIT", "One edit; may be repeated"},
           {"--script", &options->script, "FILE", "Edits to apply after those, one a line"},
           {"-o,--output", &options->output, "FILE", "Where to save; may be MODEL itself", true},
           {"--drop-unknown", &options->dropUnknown, "", "Save even if content newer than flatlens is lost"}},
          [options] { return edit(*options); },
          verbsHelp()};
}

}  // namespace flatlens::cli
