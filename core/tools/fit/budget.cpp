#include "core/tools/fit/budget.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <map>

#include "core/base/text.h"
#include "core/tools/fit/fit_report.h"

namespace flatlens {
namespace {

std::string excessText(int64_t bytes, int64_t limit) {
  return fmt::format("{}, which is {} B over the budget of {}", exactBytesText(bytes), groupedDigits(bytes - limit),
                     exactBytesText(limit));
}

std::optional<Problem> checkArenaBudget(const Model& model, const Target& target, int64_t limit) {
  ArenaPlan plan;
  try {
    plan = planArena(model, target);
  } catch (const Error& error) {
    return Problem{Severity::Error, "arena-unknown", {}, fmt::format("the arena cannot be planned: {}", error.what())};
  }
  if (plan.requiredBytes <= limit && plan.isExact()) return std::nullopt;
  if (plan.requiredBytes <= limit)
    return Problem{Severity::Error,
                   "arena-unknown",
                   {},
                   fmt::format("the arena needs {} and more: flatlens cannot know {}",
                               exactBytesText(plan.requiredBytes), fmt::join(plan.missing, ", or "))};
  const ArenaStep& peak = plan.steps[plan.peakStep];
  return Problem{
      Severity::Error, "arena-too-large", peak.op ? EntityRef(OperatorRef{peak.subgraph, peak.op}) : EntityRef(),
      fmt::format("the arena of {} needs {}{}; most is alive at {}", plan.target->name,
                  plan.isExact() ? "" : "at least ", excessText(plan.requiredBytes, limit), describe(model, peak))};
}

}  // namespace

int64_t parseByteSize(std::string_view text) {
  static const std::map<std::string, int> shifts{{"", 0},    {"b", 0},    {"k", 10}, {"kb", 10}, {"kib", 10}, {"m", 20},
                                                 {"mb", 20}, {"mib", 20}, {"g", 30}, {"gb", 30}, {"gib", 30}};
  double number = -1;
  const char* end = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed).ptr;
  const auto shift = shifts.find(lowerCase(trimmed({end, text.end()})));
  const double bytes = shift == shifts.end() ? -1 : std::ldexp(number, shift->second);
  require(bytes >= 0 && bytes <= 0x1p53 && (shift->second > 0 || bytes == std::floor(bytes)),
          "'{}' is not a size such as 65536, 64K or 1.5M", printable(text));
  return static_cast<int64_t>(bytes);
}

std::vector<Problem> checkBudget(const ModelFile& file, const Budget& budget) {
  std::vector<Problem> problems;
  if (budget.fileBytes) {
    const FileParts parts = measureFileParts(*file.model, file);
    if (const int64_t bytes = parts.bytes + parts.externalBytes; bytes > *budget.fileBytes)
      problems.push_back(
          {Severity::Error, "file-too-large", {}, "the model takes " + excessText(bytes, *budget.fileBytes)});
  }
  if (budget.arenaBytes)
    if (std::optional<Problem> problem = checkArenaBudget(*file.model, *budget.target, *budget.arenaBytes))
      problems.push_back(std::move(*problem));
  return problems;
}

}  // namespace flatlens
