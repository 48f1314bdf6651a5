#include "app/cli/command.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/edit/check.h"
#include "core/edit/edit.h"

namespace flatlens::cli {
namespace {

struct CheckOptions {
  std::string model;
  bool json = false;
};

ExitStatus check(const CheckOptions& options) {
  const ModelFile file = openModelFile(options.model);
  require(file.model->format != Format::GraphDef, "a GraphDef cannot be checked; convert it to .tflite first");
  const std::vector<Problem> problems = checkModel(*file.model, file);
  const size_t errors = countErrors(problems);
  if (options.json) {
    Json list = Json::array();
    for (const Problem& problem : problems) {
      list.push_back({{"severity", severityName(problem.severity)},
                      {"code", problem.code},
                      {"where", locationText(problem.where)},
                      {"message", problem.message}});
      if (!problem.fix.empty()) list.back()["fix"] = Edit{problem.fix}.text();
    }
    printJson({{"problems", list}});
  } else {
    for (const Problem& problem : problems) {
      fmt::print("{}: {} [{}]\n", severityName(problem.severity), printable(problem.message), problem.code);
      if (!problem.fix.empty()) fmt::print("  fix: {}\n", Edit{problem.fix}.summary());
    }
    fmt::print("{}, {}\n", counted(errors, "error"), counted(problems.size() - errors, "warning"));
  }
  return errors > 0 ? ExitStatus::Finding : ExitStatus::Fine;
}

}  // namespace

Command checkCommand() {
  const auto options = std::make_shared<CheckOptions>();
  return {"check",
          "List a model's errors and warnings; the status is 1 if there is an error",
          {{"MODEL", &options->model, "FILE", "The model", true}, {"--json", &options->json, "", "Print JSON"}},
          [options] { return check(*options); }};
}

}  // namespace flatlens::cli
