#include "core/model/problem.h"

#include <set>

namespace flatlens {

std::string_view severityName(Severity severity) { return severity == Severity::Error ? "error" : "warning"; }

size_t countErrors(const std::vector<Problem>& problems) {
  return std::ranges::count(problems, Severity::Error, &Problem::severity);
}

std::vector<Problem> newProblems(const std::vector<Problem>& before, const std::vector<Problem>& after) {
  std::multiset<std::tuple<Severity, std::string_view, EntityRef>> known;
  for (const Problem& problem : before) known.emplace(problem.severity, problem.code, problem.where);
  std::vector<Problem> added;
  for (const Problem& problem : after) {
    if (const auto found = known.find({problem.severity, problem.code, problem.where}); found != known.end())
      known.erase(found);
    else
      added.push_back(problem);
  }
  return added;
}

}  // namespace flatlens
