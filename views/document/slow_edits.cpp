#include "views/document/slow_edits.h"

#include "views/document/plain_text.h"

namespace flatlens {

std::optional<EditResult> performPatiently(Workbench& workbench, const Document& document, const Edit& edit) {
  std::optional<EditResult> result;
  attempt(&workbench, "The edit was refused.", [&] {
    requireUnchanged(document.file());
    const Edit aimed = withTarget(edit, workbench.target().name);
    const auto work = [&, model = document.model()](const Progress& progress) {
      result = performEdit(*model, aimed, progress);
    };
    if (!Jobs::wait(&workbench, toQt(edit.summary()), work)) result.reset();
  });
  return result;
}

bool applyPatiently(Workbench& workbench, Document& document, const Edit& edit) {
  const std::optional<EditResult> result = performPatiently(workbench, document, edit);
  if (result) document.append({*result});
  return result.has_value();
}

}  // namespace flatlens
