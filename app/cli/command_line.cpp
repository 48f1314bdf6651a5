#include "app/cli/command_line.h"

#include <filesystem>
#include <sstream>

#include <CLI/CLI.hpp>

#include "app/cli/command.h"
#include "app/cli/graphics.h"
#include "app/cli/output.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/mapped_files.h"
#include "core/base/system.h"
#include "core/base/text.h"

namespace flatlens::cli {
namespace {

/// There are no arguments, or the first is a file. A misspelt subcommand is left for the parser to explain.
bool asksForWindow(std::span<char* const> arguments, const std::vector<Command>& commands) {
  if (arguments.empty()) return true;
  const std::string_view first = arguments.front();
  if (first.starts_with('-') || std::ranges::count(commands, first, &Command::name) > 0) return false;
  std::error_code ignored;
  return first.find_first_of("./") != std::string_view::npos || std::filesystem::exists(first, ignored);
}

void addArgument(CLI::App& parser, const Argument& argument) {
  CLI::Option* option = std::visit(
      [&]<typename T>(T* target) {
        if constexpr (std::is_same_v<T, bool>)
          return parser.add_flag(argument.names, *target, argument.help);
        else
          return parser.add_option(argument.names, *target, argument.help)->type_name(argument.valueName);
      },
      argument.target);
  option->required(argument.required);
  if (option->nonpositional()) option->allow_extra_args(false);
}

/// Newer releases of CLI11 reflow a footer, and ours are tables.
void keepFootersAsTheyAre(auto& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); }) formatter.enable_footer_formatting(false);
}

ExitStatus parseAndRun(int argc, char** argv, const std::vector<Command>& commands) {
  CLI::App parser("Opens, runs, debugs, edits and quantizes TFLite, Circle and ExecuTorch models.", "flatlens");
  parser.set_version_flag("--version", "flatlens " FLATLENS_VERSION);
  parser.footer("`flatlens [MODEL...]`, without a subcommand, opens the window.");
  parser.require_subcommand(1);
  keepFootersAsTheyAre(*parser.get_formatter());
  for (const Command& command : commands) {
    CLI::App* subparser = parser.add_subcommand(command.name, command.summary)
                              ->footer(fmt::format("{}{}Example:\n  {}", command.footer,
                                                   command.footer.empty() ? "" : "\n\n", command.example));
    for (const Argument& argument : command.arguments) addArgument(*subparser, argument);
  }
  try {
    parser.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream complaint;
    const int status = parser.exit(error, std::cout, complaint);
    std::cerr << printableLines(complaint.str());
    return status == 0 ? ExitStatus::Fine : ExitStatus::Trouble;
  }
  return std::ranges::find(commands, parser.get_subcommands().front()->get_name(), &Command::name)->run();
}

}  // namespace

int runCommandLine(int argc, char** argv) {
  os::prepareProcess();
  LazyGraphics graphics;
  try {
    std::vector<Command> commands;
    const auto add = [&](Command command, const char* example) {
      command.example = example;
      commands.push_back(std::move(command));
    };
    add(infoCommand(), "flatlens info model.tflite --target micro");
    add(checkCommand(), "flatlens check model.tflite --target micro --max-arena 64K");
    add(runCommand(graphics), "flatlens run model.tflite --input picture.png");
    add(evalCommand(), "flatlens eval float.tflite int8.tflite --input pictures");
    add(generateCommand(), "flatlens generate model.litertlm --prompt 'Name three rivers.'");
    add(quantizeCommand(), "flatlens quantize float.tflite --input pictures -o int8.tflite");
    add(debugCommand(), "flatlens debug model.tflite --input picture.png -e 'match board.log'");
    add(editCommand(), "flatlens edit model.tflite --target micro -e adapt -e shrink-arena -o board.tflite");
    add(convertCommand(), "flatlens convert model.tflite model.cc");
    add(unpackCommand(), "flatlens unpack model.tflite -o files");
    add(packCommand(), "flatlens pack model.litertlm --template chat.jinja -o changed.litertlm");
    add(exportCommand(graphics), "flatlens export model.tflite --format svg,html -o reports");
    add(diffCommand(graphics), "flatlens diff float.tflite int8.tflite --input pictures");
    add(gitDiffCommand(), "git config diff.flatlens.command 'flatlens git-diff'");
    add(manCommand(commands), "flatlens man | man -l -");
    add(completionCommand(commands), "flatlens completion bash > flatlens.bash");

    if (const auto arguments = std::span(argv, argc).subspan(std::min(argc, 1)); asksForWindow(arguments, commands)) {
      graphics->openWindow(arguments);
      return static_cast<int>(ExitStatus::Fine);
    }
    treatReadFilesAsInputs(true);
    const ExitStatus status = parseAndRun(argc, argv, commands);
    requireMappedFilesUnchanged(true);
    require(std::fflush(stdout) == 0 && !std::ferror(stdout), "cannot write to standard output");
    return static_cast<int>(status);
  } catch (const std::bad_alloc&) {
    printMessage("out of memory");
  } catch (const std::exception& error) {
    printMessage(error.what());
  }
  return static_cast<int>(ExitStatus::Trouble);
}

}  // namespace flatlens::cli
