#pragma once

#include <string>
#include <vector>

#include "core/model/model.h"

namespace flatlens {

/// One change to a model, as the words of a line in an edit script: {"rename-tensor", "t:0:5", "pixels"}.
/// The window and the command line both edit through these, so any history can be saved as a script.
struct Edit {
  std::vector<std::string> words;

  /// The words, quoted as a shell would need them.
  std::string text() const;
};

/// One edit a line, with shell-style quoting and # comments. A failure names the line.
std::vector<Edit> parseEditScript(std::string_view script);

/// A new snapshot that shares what did not change. Fails, naming the edit and the cause, when it is refused.
ModelPtr applyEdit(const Model& model, const Edit& edit);

struct EditVerb {
  std::string_view name;
  std::string_view arguments;  ///< "TENSOR NAME"
  std::string_view help;
  void (*apply)(Model& model, std::span<const std::string> arguments);
};

const std::vector<EditVerb>& editVerbs();

}  // namespace flatlens
