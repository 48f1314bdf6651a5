#pragma once

#include <any>
#include <span>
#include <string>
#include <vector>

#include "core/base/progress.h"
#include "core/model/entity.h"
#include "core/model/model.h"
#include "core/model/problem.h"
#include "core/targets/target.h"

namespace flatlens {

/// One change to a model, as the words of a line in an edit script: {"rename-tensor", "t:0:5", "pixels"}.
/// The window and the command line both edit through these, so any history can be saved as a script.
struct Edit {
  std::vector<std::string> words;

  /// The words, quoted as a shell would need them.
  std::string text() const;
  /// The same on one line and with long words cut short, for people.
  std::string summary() const;
};

/// One edit a line, with shell-style quoting and # comments. A failure names the line.
std::vector<Edit> parseEditScript(std::string_view script);

/// Something that an edit did beyond what its words say.
struct EditNote {
  EntityRef where;
  std::string text;
};

/// A word of an edit, and what it turned out to name.
struct NamedEntity {
  size_t word = 0;
  EntityRef entity;
};

struct EditResult {
  Edit edit;
  ModelPtr model;
  std::vector<EditNote> notes;
  std::vector<NamedEntity> named;
  std::any report;  ///< what a verb that searches has measured, such as a QuantizeReport
};

/// Makes a new snapshot that shares what did not change. Fails, naming the edit and the cause, when it is refused.
EditResult performEdit(const Model& model, const Edit& edit, const Progress& progress = {});
/// The same edit for that target, if its verb takes one and it names none.
Edit withTarget(Edit edit, std::string_view target);
/// The snapshot alone.
ModelPtr applyEdit(const Model& model, const Edit& edit);
/// One after the other. A resize-input that is refused by itself is tried together with those that follow it.
std::vector<EditResult> performEdits(const Model& model, std::span<const Edit> edits, const Progress& progress = {});

/// What edits have made worse. A small model is also run, since only that shows faults in shapes that it computes.
std::vector<Problem> problemsCaused(const Model& before, const Model& after, const Target& target = referenceTarget);

class Editing;

struct EditVerb {
  std::string_view name;
  std::string_view arguments;  ///< "TENSOR NAME", "OP...", "[AXIS]", "[--to TENSOR]...", "[--real]"
  std::string_view help;
  void (*apply)(Editing& editing);
  bool changesOnlyValues = false;  ///< of a constant, which is all that some formats allow
};

const std::vector<EditVerb>& editVerbs();

/// A word that can stand wherever an edit takes a FILE, and holds the content itself.
std::string inlineFile(const Bytes& content);

}  // namespace flatlens
