#include "app/cli/graphics.h"
#include "app/cli/output.h"
#include "app/cli/run_arguments.h"
#include "app/cli/text_diff.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/samples/decoder.h"
#include "core/tools/diff/report.h"

namespace flatlens::cli {
namespace {

constexpr size_t usualRowsPerKind = 20;

struct DiffOptions {
  Both<std::string> paths;
  RunArguments run;
  bool runModels = false;
  std::optional<int64_t> samples;
  std::vector<std::string> ignore;
  ErrorLimits limits;
  bool trustsScale = false;
  bool all = false;
  bool json = false;
  bool gui = false;
  std::string csv;
  std::string html;
};

ChangeKinds ignoredKinds(const std::vector<std::string>& lists) {
  ChangeKinds kinds;
  for (const std::string& list : lists) kinds |= within("--ignore", [&] { return parseChangeKinds(list); });
  return kinds;
}

/// Nothing unless some argument asks for a run.
std::optional<InputRequest> requestedInputs(const DiffOptions& options) {
  InputRequest request = options.run.inputRequest();
  const bool namesInputs = !request.isEmpty();
  if (!options.runModels && !options.run.namesTwoTargets() && !namesInputs && !options.samples &&
      !options.limits.isSet())
    return std::nullopt;
  if (!namesInputs) {
    printMessage("no input is given, so both models get random values; real inputs tell more");
    request.randomSeed = 0;
  }
  require(options.samples.value_or(1) >= 1, "--samples takes 1 or more");
  require(!options.samples || request.randomSeed, "--samples counts random inputs, so it needs --random");
  return request;
}

ExitStatus diff(const DiffOptions& options, LazyGraphics& graphics) {
  require(!options.gui || (!options.json && options.csv.empty() && options.html.empty()),
          "--gui writes no report; the window can save one");
  const ChangeKinds ignored = ignoredKinds(options.ignore);
  const std::optional<InputRequest> request = requestedInputs(options);
  const auto comparison = std::make_shared<const Comparison>(
      Both<ComparedModel>{openComparedModel(options.paths[SideA]), openComparedModel(options.paths[SideB])});
  std::shared_ptr<const NumericComparison> numbers;
  std::optional<TextDiff> onText;
  if (request && request->options.language && isDecoder(comparison->model(SideA)) && options.run.signature().empty()) {
    onText = diffOnText(*comparison, options.run, options.limits);
  } else if (request) {
    const PairedInputs inputs(comparison, options.run.signature(), *request,
                              {options.samples.value_or(1), options.trustsScale, options.limits.isSet(),
                               request->options.frontEnd   ? Splitting::Samples
                               : options.run.namesTarget() ? Splitting::Batches
                                                           : Splitting::OnlyIfTooLarge});
    numbers = std::make_shared<const NumericComparison>(compareNumbers(
        *comparison, inputs,
        {options.run.runOptions(SideA), options.limits, options.gui, options.run.runOptions(SideB).target}));
    for (const std::string& note : numbers->notes) printMessage(note);
  }
  const Report report{*comparison, numbers.get(), ignored, options.all};
  if (!options.html.empty()) writeFile(options.html, Bytes::copyOf(graphics->comparisonPage(report)));
  if (!options.csv.empty()) writeFile(options.csv, Bytes::copyOf(csvReport(report)));
  if (options.gui)
    graphics->showComparison(comparison, numbers, ignored);
  else if (!options.json)
    fmt::print("{}{}", textReport(report, options.all ? SIZE_MAX : usualRowsPerKind), onText ? onText->text : "");
  else if (Json json = onText ? Json::parse(jsonReport(report)) : Json(); onText)
    json["text"] = onText->json, printJson(json);
  else
    fmt::print("{}", jsonReport(report));
  return report.hasFinding() || (onText && !onText->isWithinLimits) ? ExitStatus::Finding : ExitStatus::Fine;
}

struct GitDiffOptions {
  std::vector<std::string> fromGit;
  std::vector<std::string> ignore;
};

/// Git stops at the first driver that exits with a status, so a model that cannot be read is only told of.
ExitStatus gitDiff(const GitDiffOptions& options) {
  const ChangeKinds ignored = ignoredKinds(options.ignore);
  const std::vector<std::string>& words = options.fromGit;
  require(words.size() == 1 || words.size() >= 7, "git-diff takes the arguments that git gives a diff driver");
  if (words.size() == 1) {
    fmt::print("{}: unmerged\n\n", printable(words[0]));
    return ExitStatus::Fine;
  }
  const Both<std::string> files{words[1], words[4]};
  const Both<std::string> names{words[0], words.size() > 7 ? words[7] : words[0]};
  if (files[SideA] == "/dev/null" || files[SideB] == "/dev/null") {
    fmt::print("{}: {}\n\n", printable(names[SideB]), files[SideA] == "/dev/null" ? "added" : "deleted");
    return ExitStatus::Fine;
  }
  try {
    Both<ComparedModel> sides{openComparedModel(files[SideA]), openComparedModel(files[SideB])};
    for (const Side side : bothSides) sides[side].name = (side == SideA ? "a/" : "b/") + names[side];
    const Comparison comparison(std::move(sides));
    fmt::print("{}\n", textReport({comparison, nullptr, ignored}, usualRowsPerKind));
  } catch (const Error& error) {
    fmt::print("{}: changed, but cannot be compared: {}\n\n", printable(names[SideB]), error.what());
  }
  return ExitStatus::Fine;
}

Argument ignoreArgument(std::vector<std::string>& lists) {
  return {"--ignore", &lists, "KINDS",
          fmt::format("Leave out changes of these kinds: {} or all", fmt::join(changeKindNames, ", "))};
}

}  // namespace

Command diffCommand(LazyGraphics& graphics) {
  const auto options = std::make_shared<DiffOptions>();
  return {"diff", "Compare two models, by structure and by the values they compute",
          std::vector<Argument>{
              {"A", &options->paths[SideA], "FILE", "The model to compare with", true},
              {"B", &options->paths[SideB], "FILE", "The changed model", true},
              ignoreArgument(options->ignore),
              {"--all", &options->all, "",
               fmt::format("List everything, not only the first {} of each kind", usualRowsPerKind)},
              {"--json", &options->json, "", "Print JSON"},
              {"--csv", &options->csv, "OUT.csv", "Also write the changes and errors as CSV"},
              {"--html", &options->html, "OUT.html", "Also write a self-contained report with the marked graph"},
              {"--gui", &options->gui, "", "Show the comparison in the window"},
              {"--run", &options->runModels, "", "Run both and compare their tensors; any input or limit implies it"},
              {"--min-sqnr", &options->limits.leastSqnr, "DB", "An output with a lower SQNR is a finding"},
              {"--max-error", &options->limits.largestError, "E", "An output with a larger error is a finding"},
              {"--trust-input-scale", &options->trustsScale, "",
               "Read stored samples with the quantized model's scale, which then goes untested"},
              {"--samples", &options->samples, "N", "Run on N sets of random inputs"}} +
              options->run.arguments(),
          [options, &graphics] {
            options->run.setModelPath(options->paths[SideA]);
            return diff(*options, graphics);
          },
          "--input also takes a folder or a stack of samples, and then runs on each.\n"
          "--target may be given twice, for A and for B, which also implies --run.\n"
          "The exit status is 0 without a finding, 1 for a change or an output past a limit, and 2 for trouble."};
}

Command gitDiffCommand() {
  const auto options = std::make_shared<GitDiffOptions>();
  return {"git-diff",
          "Compare two versions of a model, as a diff driver for git",
          {{"ARGUMENTS", &options->fromGit, "TEXT", "What git passes", true}, ignoreArgument(options->ignore)},
          [options] { return gitDiff(*options); },
          "git config diff.flatlens.command 'flatlens git-diff --'\necho '*.tflite diff=flatlens' >> .gitattributes"};
}

}  // namespace flatlens::cli
