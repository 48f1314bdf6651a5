#include <filesystem>

#include "app/cli/output.h"
#include "app/cli/run_arguments.h"
#include "app/cli/status_line.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/tools/evaluate/evaluation_report.h"

namespace flatlens::cli {
namespace {

struct EvalOptions {
  std::vector<std::string> models;
  RunArguments run;
  Answers::Request answers;
  std::string labels;
  std::string output;
  std::string leastAccuracy;
  std::string largestDrop;
  std::string csv;
  std::string html;
  bool all = false;
  bool json = false;
};

EvaluationRequest evaluationRequest(const EvalOptions& options) {
  EvaluationRequest request{.signature = options.run.signature(),
                            .output = options.output,
                            .run = options.run.runOptions(),
                            .samples = options.run.sampleRequest(Splitting::Samples),
                            .answers = options.answers};
  require(!request.samples.inputs.files.empty(), "give the samples with --input");
  request.answers.labels = loadLabels(options.labels);
  const auto titleOf = [](const std::string& path) { return std::filesystem::path(path).filename().string(); };
  for (const std::string& path : options.models)
    request.models.push_back({std::ranges::count(options.models, titleOf(path), titleOf) > 1 ? path : titleOf(path),
                              openRunnable(path, {})});
  return request;
}

ExitStatus eval(const EvalOptions& options) {
  AccuracyLimits limits;
  if (!options.leastAccuracy.empty())
    limits.leastTop1 = within("--min-accuracy", [&] { return parseShare(options.leastAccuracy); });
  if (!options.largestDrop.empty())
    limits.largestDrop = within("--max-drop", [&] { return parseShare(options.largestDrop); });
  const EvaluationRequest request = evaluationRequest(options);

  std::optional<StagedFile> csv;
  if (!options.csv.empty()) csv.emplace(FileContent{options.csv}).write(outcomeCsvHeading(request));
  std::vector<SampleOutcome> shown;
  const Evaluation evaluation =
      evaluate(request, StatusLine().progress("evaluating"), [&](const SampleOutcome& outcome) {
        if (csv) csv->write(outcomeCsvRow(outcome));
        if (isForPage(outcome, shown.size())) shown.push_back(outcome);
      });
  for (const std::string& note : evaluation.notes) printMessage(note);
  printFailures(evaluation.failures);
  require(request.models.size() > 1 || !evaluation.answersFrom.empty() || options.json || csv,
          "there are no answers to score against; give --truth FILE, a folder for each class, or a second model");
  const std::vector<std::string> broken = brokenLimits(evaluation, limits);

  // Only now are all inputs known, none of which may be written over.
  if (csv) requireReplaceable({options.csv});
  if (!options.html.empty()) writeFile(options.html, Bytes::copyOf(evaluationPage(evaluation, shown)));
  if (csv) csv->commit();
  fmt::print("{}", options.json ? evaluationJson(evaluation) : evaluationHeadline(evaluation) + '\n');
  for (const ReportTable& table :
       options.json ? std::vector<ReportTable>() : evaluationTables(evaluation, options.all ? SIZE_MAX : 10)) {
    printSection(table.title, table.rows);
    if (table.rowsLeftOut > 0) fmt::print("  and {} more; --all lists them\n", table.rowsLeftOut);
  }
  for (const std::string& sentence : broken) printMessage(sentence);
  return broken.empty() && evaluation.failures.count == 0 ? ExitStatus::Fine : ExitStatus::Finding;
}

}  // namespace

Command evalCommand() {
  const auto options = std::make_shared<EvalOptions>();
  const std::vector<Argument> own{
      {"MODEL", &options->models, "FILE", "The models; the others are compared with the first", true},
      {"--truth", &options->answers.path, "FILE", "A CSV of file names and classes, or an array of classes or numbers"},
      {"--labels", &options->labels, "FILE", "Class names, one a line; by default those packed in a model"},
      {"--sorted-classes", &options->answers.sortsClasses, "",
       "The classes are the answers' names in alphabetical order"},
      {"--class-offset", &options->answers.classOffset, "N", "Add N to the answers' class numbers"},
      {"--output", &options->output, "NAME", "Which output to score"},
      {"--min-accuracy", &options->leastAccuracy, "SHARE", "A lower top-1, such as 0.8 or 80%, is a finding"},
      {"--max-drop", &options->largestDrop, "SHARE", "A top-1 further below the first model's is a finding"},
      {"--csv", &options->csv, "OUT.csv", "Also write a row for each sample"},
      {"--html", &options->html, "OUT.html", "Also write a page with the pictures that go wrong"},
      {"--all", &options->all, "", "List every class and confusion"},
      {"--json", &options->json, "", "Print JSON"}};
  return {"eval", "Score models on labelled samples", own + options->run.arguments(),
          [options] {
            options->run.setModelPath(options->models.front());
            return eval(*options);
          },
          "The exit status is 1 when a sample cannot be read or run, or a model is past a limit."};
}

}  // namespace flatlens::cli
