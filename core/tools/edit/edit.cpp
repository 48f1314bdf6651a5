#include "core/tools/edit/edit.h"

#include "core/tools/edit/settle.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

const EditVerb& findVerb(std::string_view name) {
  const auto found = std::ranges::find(editVerbs(), name, &EditVerb::name);
  require(found != editVerbs().end(), "there is no such edit; `flatlens edit --help` lists them");
  return *found;
}

bool isResize(const Edit& edit) { return !edit.words.empty() && edit.words.front() == "resize-input"; }

}  // namespace

const std::vector<EditVerb>& editVerbs() {
  static const std::vector<EditVerb> all = [] {
    std::vector<EditVerb> verbs;
    for (const auto family : {interfaceVerbs, optionVerbs, tensorVerbs, constantVerbs, operatorVerbs, subgraphVerbs,
                              extractVerbs, resizeVerbs, boundaryVerbs, cleanUpVerbs, quantizeVerbs, arenaVerbs,
                              adaptVerbs, portVerbs, languageVerbs, metadataVerbs})
      std::ranges::copy(family(), std::back_inserter(verbs));
    return verbs;
  }();
  return all;
}

EditResult performEdit(const Model& model, const Edit& edit, const Progress& progress) {
  require(!edit.words.empty(), "the edit is empty");
  return within(edit.summary(), [&] {
    require(model.format->takesNewValues(), "a {} cannot be edited; convert it to .tflite first", model.format->title);
    const EditVerb& verb = findVerb(edit.words.front());
    require(model.dialect().canBeEdited || verb.changesOnlyValues,
            "a {} fixes its memory and its delegates when it is exported, so only set-values and set-data apply",
            model.format->noun);
    const auto edited = std::make_shared<Model>(model);
    Editing editing(*edited, model, edit, verb);
    editing.progress = progress;
    verb.apply(editing);
    if (model.format->patch)
      model.format->patch(*edited);
    else
      settle(editing);
    return EditResult{edit, edited, std::move(editing.notes), std::move(editing.named), std::move(editing.report)};
  });
}

Edit withTarget(Edit edit, std::string_view target) {
  const auto verb = std::ranges::find(editVerbs(), edit.words.at(0), &EditVerb::name);
  if (verb != editVerbs().end() && verb->arguments.find("[--target") != std::string_view::npos &&
      std::ranges::count(edit.words, "--target") == 0)
    edit.words.insert(edit.words.end(), {"--target", std::string(target)});
  return edit;
}

ModelPtr applyEdit(const Model& model, const Edit& edit) { return performEdit(model, edit).model; }

std::vector<EditResult> performEdits(const Model& model, std::span<const Edit> edits, const Progress& progress) {
  std::vector<EditResult> results;
  for (size_t i = 0; i < edits.size(); ++i) {
    for (Edit edit = edits[i];;) {
      try {
        results.push_back(performEdit(results.empty() ? model : *results.back().model, edit, progress));
        break;
      } catch (const Error&) {
        if (!isResize(edit) || i + 1 == edits.size() || !isResize(edits[i + 1])) throw;
        ++i;
        edit.words.insert(edit.words.end(), edits[i].words.begin() + 1, edits[i].words.end());
      }
    }
  }
  return results;
}

}  // namespace flatlens
