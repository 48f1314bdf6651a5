#include "app/cli/command.h"
#include "app/cli/info_report.h"
#include "app/cli/target_argument.h"
#include "core/base/text.h"
#include "core/targets/micro/support.h"
#include "core/tools/adapt/adapt.h"
#include "core/tools/check/validator.h"
#include "core/tools/edit/edit.h"
#include "core/tools/fit/arena_plan.h"
#include "core/tools/fit/budget.h"

namespace flatlens::cli {
namespace {

struct CheckOptions {
  std::string model;
  bool json = false;
  /// These are lists so that an empty value, as from an unset shell variable, is refused instead of ignored.
  std::vector<std::string> maxArena;
  std::vector<std::string> maxSize;
  std::vector<std::string> targets;
};

std::optional<int64_t> byteLimit(std::string_view option, const std::vector<std::string>& values) {
  if (values.empty()) return std::nullopt;
  require(values.size() == 1, "{} is given more than once", option);
  return within(option, [&] { return parseByteSize(values.front()); });
}

ExitStatus check(const CheckOptions& options) {
  Budget budget{byteLimit("--max-arena", options.maxArena), byteLimit("--max-size", options.maxSize)};
  require(options.targets.size() <= 1, "--target is given more than once");
  const Target& target = options.targets.empty() ? referenceTarget : targetNamed(options.targets.front());
  require(!budget.arenaBytes || target.runtime != Runtime::LiteRt, "--max-arena is about TFLite Micro, not {}",
          target.name);
  if (target.runtime == Runtime::Micro) budget.target = &target;
  const ModelFile file = openModelFile(options.model);
  require(file.model->dialect().canBeChecked, "a {} cannot be checked; convert it to .tflite first",
          file.model->format->title);
  std::vector<Problem> problems = checkModel(*file.model, file, target);
  offerCures(*file.model, target, problems);
  std::ranges::move(checkBudget(file, budget), std::back_inserter(problems));
  std::ranges::stable_sort(problems, {}, &Problem::severity);
  const size_t errors = countErrors(problems);
  if (options.json) {
    Json list = Json::array();
    for (const Problem& problem : problems) {
      list.push_back(problemJson(problem));
      if (!problem.fix.empty()) list.back()["fix"] = Edit{problem.fix}.text();
    }
    printJson({{"target", target.name}, {"problems", list}});
  } else {
    for (const Problem& problem : problems) {
      fmt::print("{}: {} [{}]\n", severityName(problem.severity), printable(problem.message), problem.code);
      if (!problem.fix.empty()) fmt::print("  fix: {}\n", Edit{problem.fix}.summary());
    }
    fmt::print("{}, {}\n", counted(errors, "error"), counted(problems.size() - errors, "warning"));
  }
  if (budget.arenaBytes && errors == 0) printMessage(fmt::format("the arena fits on {}", budget.target->title));
  return errors > 0 ? ExitStatus::Finding : ExitStatus::Fine;
}

}  // namespace

Command checkCommand() {
  const auto options = std::make_shared<CheckOptions>();
  return {"check",
          "List a model's errors and warnings; the status is 1 if there is an error",
          {{"MODEL", &options->model, "FILE", "The model", true},
           {"--json", &options->json, "", "Print JSON"},
           {"--max-arena", &options->maxArena, "BYTES", "An error if TFLite Micro's arena is larger, as in 64K"},
           {"--max-size", &options->maxSize, "BYTES", "An error if the model is larger"},
           {"--target", &options->targets, "NAME",
            targetHelp("An error for what this runtime refuses or computes wrongly")}},
          [options] { return check(*options); }};
}

}  // namespace flatlens::cli
