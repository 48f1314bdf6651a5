#include "app/cli/command_line.h"

#include <filesystem>
#include <sstream>

#include <CLI/CLI.hpp>

#include "app/cli/command.h"
#include "app/cli/output.h"
#include "app/cli/shell_help.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/mapped_files.h"
#include "core/base/text.h"

namespace flatlens::cli {
namespace {

std::vector<Command> allCommands() {
  return {
      infoCommand(),    checkCommand(),          runCommand(),
      debugCommand(),   editCommand(),           convertCommand(),
      unpackCommand(),  exportCommand(),         diffCommand(),
      gitDiffCommand(), manCommand(allCommands), completionCommand(allCommands),
  };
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

ExitStatus parseAndRun(int argc, char** argv) {
  CLI::App parser("Opens, runs, debugs and edits TFLite and Circle models.", "flatlens");
  parser.set_version_flag("--version", "flatlens " FLATLENS_VERSION);
  parser.footer("`flatlens [MODEL...]`, without a subcommand, opens the window.");
  parser.require_subcommand(1);
  keepFootersAsTheyAre(*parser.get_formatter());
  const std::vector<Command> commands = allCommands();
  for (const Command& command : commands) {
    CLI::App* subparser = parser.add_subcommand(command.name, command.summary)->footer(command.footer);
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

bool asksForWindow(int argc, char** argv) {
  if (argc < 2) return true;
  const std::string_view first = argv[1];
  const auto isNamed = [&](const Command& command) { return command.name == first; };
  if (first.starts_with('-') || std::ranges::any_of(allCommands(), isNamed)) return false;
  std::error_code ignored;
  return first.find_first_of("./") != std::string_view::npos || std::filesystem::exists(first, ignored);
}

int runCommandLine(int argc, char** argv) {
  try {
    treatReadFilesAsInputs(true);
    const ExitStatus status = parseAndRun(argc, argv);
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
