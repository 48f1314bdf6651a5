#include "app/cli/new_errors.h"

#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/tools/edit/edit.h"

namespace flatlens::cli {

void requireNoNewErrors(const Model& before, const Model& edited, bool force, const Target& target) {
  constexpr size_t mostListed = 20;
  const std::vector<Problem> problems = problemsCaused(before, edited, target);
  for (const Problem& problem : std::span(problems).first(std::min(problems.size(), mostListed)))
    printMessage(fmt::format("{}: {} [{}]", severityName(problem.severity), printable(problem.message), problem.code));
  if (problems.size() > mostListed) printMessage(fmt::format("and {} more", problems.size() - mostListed));
  const size_t errors = countErrors(problems);
  require(errors == 0 || force, "nothing is saved, since the edits cause {}; --force saves the model anyway",
          counted(errors, "error"));
}

}  // namespace flatlens::cli
