#include <csignal>
#include <iostream>

#include "app/cli/debug_console.h"
#include "app/cli/run_arguments.h"
#include "app/cli/target_argument.h"
#include "core/base/files.h"
#include "core/base/mapped_files.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/tools/edit/edit.h"

namespace flatlens::cli {
namespace {

struct DebugCommandOptions {
  std::string model;
  RunArguments run;
  ConversionEnds ends;
  std::vector<std::string> commands;
  int64_t historyMegabytes = DebugOptions().historyBytes >> 20;
  std::string sample;
  bool stream = false;
  bool json = false;
};

/// While it lives, Ctrl+C asks for a stop instead of ending the program.
class StopOnInterrupt {
 public:
  StopOnInterrupt() {
    source = std::stop_source();
    // With no callbacks registered, a stop request is an atomic store, which a signal handler may make.
    previous_ = std::signal(SIGINT, [](int) { source.request_stop(); });  // NOLINT(bugprone-signal-handler)
  }
  StopOnInterrupt(const StopOnInterrupt&) = delete;
  ~StopOnInterrupt() { std::signal(SIGINT, previous_); }

  static Progress progress() { return {source.get_token()}; }

 private:
  static inline std::stop_source source;
  void (*previous_)(int);
};

enum class LineResult : uint8_t { Done, Failed, Quit };

LineResult executeLine(DebugConsole& console, std::string_view line) {
  try {
    for (const Edit& command : parseEditScript(line)) {
      if (command.words.front() == "quit") return LineResult::Quit;
      const StopOnInterrupt interrupt;
      requireMappedFilesUnchanged();
      console.execute(command.words, StopOnInterrupt::progress());
    }
    return LineResult::Done;
  } catch (const Error& error) {
    console.report().error(error.what());
    return LineResult::Failed;
  }
}

/// As many lines as can be had without waiting for more. Empty at the end.
std::string readStandardInput() {
  // No UTF-8 has these bytes. They start the mark of a wider encoding, whose lines end in other bytes.
  const bool isWide = std::cin.peek() >= 0xfe;
  std::string text;
  for (char byte = 0; (isWide || byte != '\n') && std::cin.get(byte);) text += byte;
  return decodeText(Bytes::copyOf(text));
}

/// A person or a program at the other end can recover from a wrong command, so the session goes on.
bool executeStandardInput(DebugConsole& console, bool prompt) {
  bool fine = true;
  if (prompt) console.report().position({});
  while (true) {
    if (prompt) fmt::print("(flatlens) ");
    std::fflush(stdout);
    const std::string text = readStandardInput();
    if (text.empty()) return fine;
    for (const std::string_view line : split(text, '\n')) {
      const LineResult result = executeLine(console, line);
      if (result == LineResult::Quit) return fine;
      fine &= result == LineResult::Done || prompt;
    }
  }
}

ExitStatus debug(const DebugCommandOptions& options) {
  require(options.historyMegabytes >= 0, "--history-mb cannot be negative");
  const ModelPtr model = openRunnable(options.model, options.ends);
  const EntryPoint entry = findEntryPoint(*model, options.run.signature());
  const SampleSet samples(*model, entry,
                          options.run.sampleRequest(options.stream           ? Splitting::Stream
                                                    : options.sample.empty() ? Splitting::OnlyIfTooLarge
                                                                             : Splitting::Samples));
  const int64_t first = options.sample.empty() ? 0 : within("--sample", [&] { return samples.find(options.sample); });
  for (const std::string& note : samples.notes()) printMessage(note);
  if (samples.isSequence() && !options.stream)
    printMessage(fmt::format("this is {}, of {}; --sample chooses another", printable(samples.name(first)),
                             counted(samples.size(), "sample")));
  Debugger debugger(model, {options.run.runOptions(), static_cast<uint64_t>(options.historyMegabytes) << 20},
                    {entry.subgraph, loadInputs(*model, entry, samples.request(first))});
  for (int64_t sample = first + 1; options.stream && sample < samples.size(); ++sample)
    debugger.timeline().addInvocation({entry.subgraph, gatherInputs(*model, entry, samples.request(sample)).values});
  printTarget(*options.run.runOptions().target);
  DebugConsole console(debugger, options.run, options.json);

  if (options.commands.empty() && !executeStandardInput(console, os::isTerminal(stdin) && !options.json))
    return ExitStatus::Trouble;
  for (const std::string& command : options.commands) {
    const LineResult result = executeLine(console, command);
    if (result == LineResult::Failed) return ExitStatus::Trouble;
    if (result == LineResult::Quit) break;
  }
  if (debugger.pause().reason == Pause::Reason::Failure) fail("{}", debugger.pause().detail);
  return console.foundDifference() ? ExitStatus::Finding : ExitStatus::Fine;
}

}  // namespace

Command debugCommand() {
  const auto options = std::make_shared<DebugCommandOptions>();
  const std::vector<Argument> own{
      {"MODEL", &options->model, "FILE", "The model", true},
      {"-e,--execute", &options->commands, "COMMAND", "A command; without any, they are read from standard input"},
      {"--sample", &options->sample, "NAME|N", "Which of several samples; by default the first"},
      {"--stream", &options->stream, "", "Make an invocation of each sample, keeping state"},
      {"--history-mb", &options->historyMegabytes, "N", "Memory for going back in time; default 1024"},
      {"--json", &options->json, "", "Print one JSON object for each command"}};
  return {"debug", "Step through a model, forwards and backwards",
          options->run.arguments() + own + endsArguments(options->ends),
          [options] {
            options->run.setModelPath(options->model);
            return debug(*options);
          },
          DebugConsole::help()};
}

}  // namespace flatlens::cli
