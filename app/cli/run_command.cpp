#include "app/cli/run_command.h"

#include "app/cli/run_arguments.h"
#include "app/cli/run_report.h"
#include "app/cli/target_argument.h"
#include "core/base/files.h"
#include "core/model/references.h"
#include "core/samples/npy.h"
#include "core/samples/tensor_dump.h"
#include "core/tools/generate/generation.h"

namespace flatlens::cli {
namespace {

std::string kindNames() {
  std::vector<std::string_view> names;
  for (const OutputReader& reader : outputReaders()) names.push_back(reader.name);
  return fmt::to_string(fmt::join(names, ", "));
}

struct Reported {
  Port port;
  ArrayPtr value;
  std::vector<RankedClass> classes;
  bool isCache = false;
};

struct Timings {
  std::vector<double> milliseconds;
  Profile lastProfile;
};

Timings invokeRepeatedly(Machine& machine, SubgraphId entry, const std::vector<ArrayPtr>& inputs,
                         const RunCommandOptions& options) {
  Timings timings;
  for (int64_t round = 1; round <= options.repeat; ++round) {
    const auto start = std::chrono::steady_clock::now();
    machine.start(entry, inputs);
    if (options.profile && round == options.repeat)
      timings.lastProfile = runWithProfile(machine);
    else
      machine.run();
    timings.milliseconds.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return timings;
}

TensorValues computedTensors(const Machine& machine) {
  const Model& model = machine.model();
  TensorValues values;
  for (const SubgraphId subgraph : model.subgraphs.ids())
    for (const TensorId id : model.subgraphs[subgraph].tensors.ids())
      if (const TensorRef tensor{subgraph, id}; !model.isConstant(model[tensor]))
        if (ArrayPtr value = machine.value(tensor)) values[tensor] = std::move(value);
  return values;
}

/// Logits are as long as the vocabulary, or a little longer. Those after the text's last token are ranked.
void rankTokens(const Model& model, std::vector<Reported>& results, const InputRequest& request, size_t top) {
  const Language& language = *request.options.language;
  for (Reported& result : results) {
    const int64_t width = result.value->rank() > 0 ? result.value->shape().back() : 0;
    if (width < language.tokenizer->size() || width > language.tokenizer->size() + 1024 ||
        !holdsRealValues(result.value->type()))
      continue;
    const Array scores = RealValues(model, result.port.tensor, *result.value).toFloat32();
    const int64_t row =
        std::min<int64_t>(scores.size() / width, language.tokenizer->encode(*request.text, true).size()) - 1;
    for (const Rival& rival : likeliestTokens(scores.values<float>().subspan(row * width, width), top))
      result.classes.push_back(
          {.index = rival.token, .score = rival.probability, .label = language.label(rival.token)});
  }
}

/// With labels from the command line, every row of scores of their length is ranked, and there must be one.
void rankClasses(const Model& model, std::vector<Reported>& results, const Labels& givenLabels, size_t top) {
  std::string mismatch = "no output is one row of scores";
  for (Reported& result : results) {
    try {
      const Labels labels = givenLabels.empty() ? packedLabelsOf(model, result.port.tensor) : givenLabels;
      const RealValues scores(model, result.port.tensor, *result.value);
      if (!labels.empty() && looksLikeScores(scores)) result.classes = topClasses(scores, labels, top);
    } catch (const Error& error) {
      mismatch = error.what();
      if (givenLabels.empty()) printMessage(fmt::format("the packed labels are not used: {}", mismatch));
    }
  }
  const bool used = std::ranges::any_of(results, [](const Reported& result) { return !result.classes.empty(); });
  require(givenLabels.empty() || used, "--labels: {}", mismatch);
}

void report(const Model& model, const std::vector<Reported>& results,
            const std::optional<std::vector<Detection>>& boxes, const Timings& timings,
            const RunCommandOptions& options) {
  constexpr int64_t mostValuesInJson = 4096;
  constexpr int64_t mostValuesInText = 32;
  if (options.json) {
    Json json{{"target", options.run.runOptions().target->name},
              {"outputs", Json::array()},
              {"invoke_ms", timings.milliseconds}};
    for (const Reported& result : results) {
      Json& output =
          json["outputs"].emplace_back(valueJson(model, result.port.tensor, *result.value, mostValuesInJson));
      if (!result.classes.empty()) output["top"] = classesJson(result.classes);
    }
    if (boxes) json["detections"] = detectionsJson(*boxes);
    if (options.profile) json["profile"] = profileJson(model, timings.lastProfile);
    return printJson(json);
  }
  for (const Reported& result : results) {
    if (result.isCache) continue;
    printValue(model, result.port.tensor, *result.value, result.classes.empty() && !boxes ? mostValuesInText : 0);
    if (!result.classes.empty()) printClasses(result.classes);
  }
  if (boxes) printDetections(*boxes);
  if (const int64_t caches = std::ranges::count_if(results, &Reported::isCache))
    fmt::print("and {}, which -o writes too\n", counted(caches, "cache"));
  printTarget(*options.run.runOptions().target);
  if (options.profile) printProfile(model, timings.lastProfile);
  if (options.profile && options.repeat == 1)
    printMessage("these times include preparing the kernels; with --repeat 2 they do not");
}

/// Writes the drawing if one is asked for, and gives the boxes of what is surely a detector.
std::optional<std::vector<Detection>> readOutputs(const RunCommandOptions& options, ModelOutputs outputs,
                                                  const InputRequest& request, const std::vector<ArrayPtr>& inputs,
                                                  LazyGraphics& graphics) {
  outputs.leastScore = options.leastScore.value_or(outputs.leastScore);
  if (options.drawing.empty() && options.kind.empty()) {
    const std::vector<OutputReading> readings =
        outputs.inputLayout() && options.fetch.empty() ? possibleReadings(outputs) : std::vector<OutputReading>();
    if (readings.empty() || !readings[0].isSure || !readings[0].reader->givesBoxes) return std::nullopt;
  }
  const OutputReading reading = chooseReading(outputs, options.kind);
  const OutputScene scene = reading.scene(outputs);
  if (!options.drawing.empty()) {
    const std::string path = request.files.size() == 1 ? splitInputArgument(request.files[0]).second : "";
    writeFile(options.drawing,
              graphics->drawing(OutputDrawing{scene, backgroundFor(outputs, readIfPresent(path).value_or(Bytes()),
                                                                   inputs.empty() ? nullptr : inputs[0])}));
  }
  return reading.reader->givesBoxes ? std::optional(scene.detections) : std::nullopt;
}

ExitStatus run(const RunCommandOptions& options, LazyGraphics& graphics) {
  require(options.repeat >= 1 && options.top >= 1, "--repeat and --top take a number from 1 on");
  const ModelPtr model = openRunnable(options.model, options.ends, options.fetch);
  const EntryPoint entry = findEntryPoint(*model, options.run.signature());
  SampleRequest request = options.run.sampleRequest(Splitting::OnlyIfTooLarge);
  // One window tells nothing of a model that listens over time.
  const bool streams = options.stream || (request.inputs.options.frontEnd && keepsState(*model));
  if (streams)
    request.splitting = Splitting::Stream;
  else if (options.run.runOptions().target->runtime == Runtime::Micro && !request.inputs.options.frontEnd)
    request.splitting = Splitting::Batches;
  const auto samples = std::make_shared<const SampleSet>(*model, entry, request);
  if (streams || samples->isSequence()) return runSamples(options, model, samples, streams, graphics);
  RunOptions runOptions = options.run.optionsForOneRun();
  runOptions.keepAllValues = !options.dump.empty();
  std::vector<Reported> results;
  for (const std::string& name : options.fetch) {
    const TensorRef tensor = resolveTensor(*model, name, entry.subgraph);
    runOptions.kept.insert(tensor);
    results.push_back({{tensor, (*model)[tensor].name}});
  }
  const Labels labels = loadLabels(options.labels);
  const std::vector<ArrayPtr> inputs = loadInputs(*model, entry, request.inputs);

  Machine machine(model, runOptions);
  printMistakes(*machine.program());
  const Timings timings = invokeRepeatedly(machine, entry.subgraph, inputs, options);
  for (Reported& result : results) {
    result.value = machine.value(result.port.tensor);
    if (!result.value) fail("the run does not compute {}", describe(*model, result.port.tensor));
  }
  for (size_t i = 0; i < entry.outputs.size() && options.fetch.empty(); ++i)
    results.push_back({entry.outputs[i], machine.state().outputs[i]});
  for (const auto& [input, output] : options.fetch.empty() && isDecoder(*model)
                                         ? carriedInputs(*model, entry.subgraph, entry.subgraph)
                                         : std::map<size_t, size_t>())
    results[output].isCache = true;
  const auto boxes =
      readOutputs(options, {*model, entry, machine.state().outputs, labels}, request.inputs, inputs, graphics);
  if (!boxes && (options.drawing.empty() || (results.size() == 1 && results[0].value->rank() <= 2)))
    rankClasses(*model, results, labels, options.top);

  if (request.inputs.text) rankTokens(*model, results, request.inputs, options.top);
  if (!options.dump.empty()) writeTensorDump(options.dump, computedTensors(machine));
  if (!options.output.empty()) {
    std::vector<NamedArray> arrays;
    arrays.reserve(results.size());
    for (const Reported& result : results) arrays.push_back({outputKey(result.port, arrays.size()), *result.value});
    writeFile(options.output, writeNpz(arrays));
  }
  report(*model, results, boxes, timings, options);
  return ExitStatus::Fine;
}

}  // namespace

std::string outputKey(const Port& port, size_t position) {
  return port.name().empty() ? fmt::format("output_{}", position) : port.name();
}

Command runCommand(LazyGraphics& graphics) {
  const auto options = std::make_shared<RunCommandOptions>();
  const std::vector<Argument> own{
      {"MODEL", &options->model, "FILE", "The model", true},
      {"--repeat", &options->repeat, "N", "Invoke N times, keeping state, and report the last"},
      {"--stream", &options->stream, "", "One invocation for each sample, keeping state; the outputs are stacked"},
      {"--draw", &options->drawing, "OUT.png", "Draw the outputs on the picture, or a stream's scores over its sound"},
      {"--as", &options->kind, "KIND", "What the outputs are: " + kindNames()},
      {"--min-score", &options->leastScore, "S", "The least score of a box; default 0.4"},
      {"--fetch", &options->fetch, "TENSOR", "Report this tensor instead of the outputs; may be repeated"},
      {"-o,--output", &options->output, "OUT.npz", "Write the outputs, in their stored type"},
      {"--dump", &options->dump, "DIR|FILE.npz", "Write every computed tensor, named by its index"},
      {"--labels", &options->labels, "FILE", "Class names, one a line; by default those packed in the model"},
      {"--top", &options->top, "N", "How many classes to show; default 5"},
      {"--profile", &options->profile, "", "Time and multiply-accumulates of each operator, in the last invocation"},
      {"--json", &options->json, "", "Print JSON"}};
  return {"run", "Run a model and show its outputs", options->run.arguments() + own + endsArguments(options->ends),
          [options, &graphics] {
            options->run.setModelPath(options->model);
            return run(*options, graphics);
          }};
}

}  // namespace flatlens::cli
