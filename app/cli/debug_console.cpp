#include "app/cli/debug_console.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/samples/npy.h"
#include "core/tools/debug/what_if.h"

namespace flatlens::cli {
namespace {

/// "0,2,1", also in brackets or split over several words.
std::vector<int64_t> parseIndex(DebugConsole::Words words) {
  std::string text = fmt::format("{}", fmt::join(words, ","));
  std::erase_if(text, [](char letter) { return letter == '[' || letter == ']'; });
  std::vector<int64_t> index;
  for (const std::string_view part : split(text, ','))
    if (!trimmed(part).empty()) index.push_back(parseInteger(trimmed(part)));
  return index;
}

}  // namespace

struct DebugConsole::Verb {
  std::string_view name;
  std::string_view arguments;
  size_t least;
  size_t most;
  std::string_view help;
  std::function<void(DebugConsole& console, Words words)> run;
  bool answersWithPosition = false;
};

const std::vector<DebugConsole::Verb>& DebugConsole::verbs() {
  constexpr size_t any = std::numeric_limits<size_t>::max();
  constexpr bool moves = true;
  using C = DebugConsole;
  static const std::vector<Verb> all{
      {"step", "", 0, 0, "One operator, entering subgraphs", [](C& c, Words) { c.debugger_.step(); }, moves},
      {"next", "", 0, 0, "One operator, over subgraphs", [](C& c, Words) { c.debugger_.stepOver(c.progress_); }, moves},
      {"finish", "", 0, 0, "Out of this call or loop", [](C& c, Words) { c.debugger_.stepOut(c.progress_); }, moves},
      {"continue", "", 0, 0, "On to a breakpoint or the end", [](C& c, Words) { c.debugger_.resume(c.progress_); },
       moves},
      {"until", "OP", 1, 1, "On to an operator",
       [](C& c, Words w) { c.debugger_.runTo(resolveOperator(c.model_, w[0]), c.progress_); }, moves},
      {"back", "", 0, 0, "Undo one step", [](C& c, Words) { c.debugger_.stepBack(c.progress_); }, moves},
      {"reverse-continue", "", 0, 0, "Back to the previous breakpoint",
       [](C& c, Words) { c.debugger_.resumeBackwards(c.progress_); }, moves},
      {"goto", "STEP", 1, 1, "To a step by its number",
       [](C& c, Words w) { c.debugger_.seek(std::max<int64_t>(parseInteger(w[0]), 0), c.progress_); }, moves},
      {"restart", "", 0, 0, "To the first step, forgetting later changes and invocations",
       [](C& c, Words) { c.debugger_.restart(); }, moves},
      {"where", "", 0, 0, "The position and the call stack", [](C&, Words) {}, moves},
      {"break", breakpointSyntax, 1, any, "Add a breakpoint", &C::addBreakpoint},
      {"breakpoints", "", 0, 0, "List them", [](C& c, Words) { c.report_.breakpoints(); }},
      {"delete", "[NUMBER]", 0, 1, "Remove one breakpoint, or all", &C::deleteBreakpoints},
      {"print", "TENSOR", 1, 1, "A tensor's values",
       [](C& c, Words w) {
         const TensorRef tensor = c.tensorNamed(w[0]);
         c.report_.value(tensor, *valueNow(c.debugger_.timeline(), tensor, c.progress_));
       }},
      {"explain", "TENSOR I,J,...", 1, any, "How one element was computed",
       [](C& c, Words w) {
         const TensorRef tensor = c.tensorNamed(w[0]);
         c.report_.explanation(tensor,
                               explainValue(c.debugger_.timeline(), tensor, parseIndex(w.subspan(1)), c.progress_));
       }},
      {"trace", "TENSOR [I,J,...]", 1, any, "The values it has taken, over iterations and invocations",
       [](C& c, Words w) {
         const TensorRef tensor = c.tensorNamed(w[0]);
         c.report_.trace(tensor,
                         traceValue(c.debugger_.timeline(), tensor, parseIndex(w.subspan(1)), SIZE_MAX, c.progress_));
       }},
      {"watch", "TENSOR", 1, 1, "Show it after every move", [](C& c, Words w) { c.toggleWatch(w, true); }},
      {"unwatch", "TENSOR", 1, 1, "Stop showing it", [](C& c, Words w) { c.toggleWatch(w, false); }},
      {"state", "", 0, 0, "Variables and hash tables", [](C& c, Words) { c.report_.state(); }},
      {"save", "TENSOR FILE.npy", 2, 2, "Write its current value", &C::save},
      {"set", "TENSOR FILE | TENSOR I,J,... VALUE", 2, 3, "Replace its value, or one stored element", &C::set},
      {"supply", "FILE...", 0, any, "Give the next operator's outputs instead of running it", &C::supply, moves},
      {"match", "LOG|FILE.npz|DIR [TOLERANCE]", 1, 2, "Go to the first operator whose output is not as expected",
       &C::match},
      {"invoke", "[signature KEY] [[NAME=]FILE]...", 0, any, "Start another invocation, keeping the state",
       [](C& c, Words w) { c.debugger_.invoke(c.invocationFrom(w), c.progress_); }, moves},
      {"reset", "[signature KEY] [[NAME=]FILE]...", 0, any, "Start another invocation with fresh state",
       [](C& c, Words w) {
         Invocation invocation = c.invocationFrom(w);
         invocation.freshState = true;
         c.debugger_.invoke(std::move(invocation), c.progress_);
       },
       moves},
      {"feed", "FILE...", 1, any, "Queue one more invocation for each file", &C::feed},
      {"history", "", 0, 0, "How far the run goes, and the memory that holds it",
       [](C& c, Words) { c.report_.history(); }},
      {"help", "", 0, 0, "This list; quit or end of input leaves", [](C& c, Words) { c.report_.done(help()); }},
  };
  return all;
}

std::string DebugConsole::help() {
  std::string text = "Commands:";
  for (const Verb& verb : verbs()) {
    const std::string usage = fmt::format("{} {}", verb.name, verb.arguments);
    text += fmt::format("\n  {:<24}{}{}", usage, usage.size() > 23 ? "\n" + std::string(26, ' ') : "", verb.help);
  }
  return text;
}

void DebugConsole::execute(Words words, const Progress& progress) {
  const auto verb = std::ranges::find(verbs(), words.front(), &Verb::name);
  require(verb != verbs().end(), "there is no command '{}'; help lists them", printable(words.front()));
  const Words arguments = words.subspan(1);
  require(arguments.size() >= verb->least && arguments.size() <= verb->most, "expected {} {}", verb->name,
          verb->arguments);
  progress_ = progress;
  try {
    verb->run(*this, arguments);
    if (verb->answersWithPosition) report_.position(watched_);
  } catch (const Cancelled&) {
    fail("{} was interrupted", verb->name);
  }
}

void DebugConsole::addBreakpoint(Words words) {
  const Breakpoint breakpoint = parseBreakpoint(model_, words);
  Breakpoints breakpoints = debugger_.breakpoints();
  breakpoints[++lastBreakpoint_] = breakpoint;
  debugger_.setBreakpoints(std::move(breakpoints));
  report_.done(fmt::format("breakpoint {}: {}", lastBreakpoint_, breakpoint.text()), {{"breakpoint", lastBreakpoint_}});
}

void DebugConsole::deleteBreakpoints(Words words) {
  Breakpoints breakpoints = words.empty() ? Breakpoints() : debugger_.breakpoints();
  if (!words.empty())
    require(breakpoints.erase(static_cast<int>(parseInteger(words[0]))) == 1, "there is no breakpoint {}", words[0]);
  debugger_.setBreakpoints(std::move(breakpoints));
  report_.breakpoints();
}

void DebugConsole::toggleWatch(Words words, bool watch) {
  const TensorRef tensor = tensorNamed(words[0]);
  std::erase(watched_, tensor);
  if (watch) watched_.push_back(tensor);
  report_.done(fmt::format("{} {}", watch ? "watching" : "no longer watching", describe(model_, tensor)));
}

void DebugConsole::save(Words words) {
  const ArrayPtr value = valueNow(debugger_.timeline(), tensorNamed(words[0]), progress_);
  writeFile(words[1], writeNpy(*value));
  report_.done(fmt::format("wrote {} to {}", value->arrayType().text(), words[1]));
}

void DebugConsole::set(Words words) {
  const TensorRef tensor = tensorNamed(words[0]);
  std::vector<std::string> notes{fmt::format("replaced {}", describe(model_, tensor))};
  if (words.size() == 3) {
    const ArrayPtr current = valueNow(debugger_.timeline(), tensor, progress_);
    debugger_.setValue(
        tensor, share(withElement(*current, flatIndex(current->shape(), parseIndex(words.subspan(1, 1))), words[2])));
  } else {
    ConvertedValue converted = loadReplacement(words[1], model_, tensor, debugger_.timeline().machine().value(tensor),
                                               arguments_.inputRequest().options)
                                   .after(notes);
    debugger_.setValue(tensor, share(std::move(converted.value)));
    notes = std::move(converted.notes);
  }
  report_.done(fmt::format("{}", fmt::join(notes, "; ")));
}

void DebugConsole::supply(Words words) {
  require(!debugger_.pause().stack.empty(), "the run has finished");
  debugger_.supplyOutputs(
      loadOutputs(words, model_, debugger_.pause().stack.back().op, arguments_.inputRequest().options));
}

void DebugConsole::match(Words words) {
  const double tolerance = words.size() > 1 ? parseReal(words[1]) : defaultMatchTolerance;
  const TensorDump expected = readTensorDump(words[0], model_);
  const DeviceMatch found = matchDevice(debugger_, expected, tolerance, progress_);
  foundDifference_ |= !found.differences.empty();
  report_.match(found, expected.ignored);
}

void DebugConsole::feed(Words words) {
  std::vector<Invocation> invocations;
  for (size_t i = 0; i < words.size(); ++i) invocations.push_back(invocationFrom(words.subspan(i, 1)));
  for (Invocation& invocation : invocations) debugger_.timeline().addInvocation(std::move(invocation));
  const size_t total = debugger_.timeline().invocations().size();
  report_.done(fmt::format("the run now has {}", counted(total, "invocation")), {{"invocations", total}});
}

/// Without words, the last invocation again.
TensorRef DebugConsole::tensorNamed(std::string_view name) const {
  const Timeline& timeline = debugger_.timeline();
  return resolveTensor(model_, name, timeline.invocations()[timeline.invocation()].entry);
}

Invocation DebugConsole::invocationFrom(Words words) const {
  const Invocation& last = debugger_.timeline().invocations().back();
  if (words.empty()) return {last.entry, last.inputs, false, carriedInputs(model_, last.entry, last.entry)};
  const bool namesSignature = words.size() >= 2 && words[0] == "signature";
  const auto lastSignature = std::ranges::find(model_.signatures, last.entry, &Signature::subgraph);
  const EntryPoint entry = findEntryPoint(model_, namesSignature                             ? words[1]
                                                  : lastSignature != model_.signatures.end() ? lastSignature->key
                                                                                             : "");
  InputRequest request = arguments_.inputRequest();
  request.files.assign(words.begin() + (namesSignature ? 2 : 0), words.end());
  request.text.reset();
  // A cache goes on from the last invocation, unless a file is given for it.
  std::map<size_t, size_t> carried = carriedInputs(model_, last.entry, entry.subgraph);
  for (const std::string& file : request.files)
    if (const std::optional<std::string> name = splitInputArgument(file).first)
      carried.erase(inputNamed(entry.inputs, *name));
  for (const auto& [input, output] : carried)
    request.arrays.push_back(
        {referenceText(entry.inputs[input].tensor), Array::zeros(model_[entry.inputs[input].tensor].arrayType())});
  InputSet inputs = gatherInputs(model_, entry, request);
  for (const std::string& note : inputs.notes) printMessage(note);
  return {entry.subgraph, std::move(inputs.values), false, std::move(carried)};
}

}  // namespace flatlens::cli
