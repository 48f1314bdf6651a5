#include "app/cli/run_command.h"
#include "app/cli/run_report.h"
#include "app/cli/status_line.h"
#include "app/cli/target_argument.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/samples/model_metadata.h"

namespace flatlens::cli {
namespace {

/// The best class of a row of scores, or else its first numbers.
std::string briefText(const Model& model, TensorRef tensor, const Array& value, const Labels& labels) {
  if (!holdsRealValues(value.type())) return value.size() > 0 ? printable(value.elementText(0)) : "";
  const RealValues reals(model, tensor, value);
  if (looksLikeScores(reals) && (!labels.empty() || value.size() > 4)) {
    const RankedClass best = topClasses(reals, labels, 1).front();
    return fmt::format("{:.4g} for {}", best.score,
                       best.label.empty() ? fmt::format("index {}", best.index) : printable(best.label));
  }
  std::string text;
  for (int64_t i = 0; i < std::min<int64_t>(value.size(), 4); ++i) text += fmt::format("{:.4g} ", reals[i]);
  return text + (value.size() > 4 ? "..." : "");
}

void printSequence(const Model& model, const SequenceRun& run, const Labels& given, size_t mostRows) {
  Rows rows{{"sample"}};
  for (size_t i = 0; i < std::min(run.done.size(), mostRows); ++i)
    rows.push_back({printable(run.samples->name(run.done[i]))});
  for (size_t port = 0; port < run.ports.size(); ++port) {
    const TensorRef tensor = run.ports[port].tensor;
    const Labels labels = given.empty() ? packedLabelsOf(model, tensor) : given;
    rows[0].push_back(printable(outputKey(run.ports[port], port)));
    for (size_t i = 1; i < rows.size(); ++i)
      rows[i].push_back(briefText(model, tensor, run.values[port][i - 1], labels));
  }
  printTable(rows);
  if (run.done.size() > mostRows) fmt::print("  and {} more\n", run.done.size() - mostRows);
  printTarget(*run.target);
}

Json sequenceJson(const Model& model, const SequenceRun& run, const Labels& given, size_t top) {
  Json json{{"target", run.target->name}, {"failed", run.failures.count}, {"samples", Json::array()}};
  for (const int64_t sample : run.done)
    json["samples"].push_back({{"name", run.samples->name(sample)}, {"outputs", Json::array()}});
  for (size_t port = 0; port < run.ports.size(); ++port) {
    const TensorRef tensor = run.ports[port].tensor;
    const Labels labels = given.empty() ? packedLabelsOf(model, tensor) : given;
    for (size_t i = 0; const Array& value : run.values[port]) {
      Json& output = json["samples"][i++]["outputs"].emplace_back(valueJson(model, tensor, value, 4096));
      if (const RealValues scores(model, tensor, value); !labels.empty() && looksLikeScores(scores))
        output["top"] = classesJson(topClasses(scores, labels, top));
    }
  }
  return json;
}

}  // namespace

ExitStatus runSamples(const RunCommandOptions& options, const ModelPtr& model,
                      const std::shared_ptr<const SampleSet>& samples, bool streams, LazyGraphics& graphics) {
  require(options.repeat == 1 && options.dump.empty() && !options.profile,
          "--repeat, --dump and --profile take one sample, not {}", samples->size());
  require(options.drawing.empty() || streams, "--draw takes one sample, or a --stream");
  const Labels labels = loadLabels(options.labels);
  std::vector<TensorRef> fetched;
  fetched.reserve(options.fetch.size());
  for (const std::string& name : options.fetch) fetched.push_back(resolveTensor(*model, name));
  const SequenceRun run = runSequence(model, options.run.signature(), options.run.runOptions(), samples, streams,
                                      fetched, StatusLine().progress("running"));
  for (const std::string& note : run.notes) printMessage(note);
  printFailures(run.failures);

  if (!options.drawing.empty()) writeFile(options.drawing, graphics->drawing(plotOf(*model, run, labels)));
  if (!options.output.empty()) {
    std::vector<NamedArray> arrays;
    arrays.reserve(run.ports.size());
    for (const Port& port : run.ports)
      arrays.push_back({outputKey(port, arrays.size()), stackedArrays(run.values[arrays.size()])});
    // Without them, the rows could not be told from those of a full set.
    if (run.failures.count > 0)
      arrays.push_back({"sample_numbers", Array::of({toDimension(run.done.size())}, run.done)});
    writeFile(options.output, writeNpz(arrays));
  }
  if (options.json)
    printJson(sequenceJson(*model, run, labels, options.top));
  else
    printSequence(*model, run, labels, options.output.empty() && options.drawing.empty() ? SIZE_MAX : 10);
  return run.failures.count > 0 ? ExitStatus::Finding : ExitStatus::Fine;
}

}  // namespace flatlens::cli
