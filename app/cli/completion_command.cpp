#include <fmt/ranges.h>

#include "app/cli/command.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace flatlens::cli {
namespace {

/// What a shell can offer as a value, told by its name: "fast|reference" lists words, and "OUT.npz" is a file.
struct Offer {
  explicit Offer(const Argument& argument) {
    const std::string& name = argument.valueName;
    for (const char* mark : {"FILE", "PATH", "DIR", "OUT", "MODEL"}) files |= name.find(mark) != std::string::npos;
    if (!files && name.find('|') != std::string::npos) words = fmt::to_string(fmt::join(split(name, '|'), " "));
  }

  bool files = false;
  std::string words;
};

std::string withBackslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string doubleQuoted(std::string_view text) { return '"' + withBackslashes(text, "\\\"$`") + '"'; }

void printBashCompletion(const std::vector<Command>& commands) {
  fmt::print(R"(_flatlens() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} options=--help words= files=
  # Bash splits --flag=value and NAME=FILE at the equals sign.
  if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  case $((COMP_CWORD > 1)),${{COMP_WORDS[1]}} in
)");
  std::vector<std::string> names;
  for (const Command& command : commands) {
    names.push_back(command.name);
    std::string options, cases, positional;
    for (const Argument& argument : command.arguments) {
      const Offer offer(argument);
      const std::string action = offer.files ? "files=yes" : "words=" + doubleQuoted(offer.words);
      if (argument.isPositional()) {
        positional = action;
        continue;
      }
      const std::vector<std::string_view> spellings = split(argument.names, ',');
      options += fmt::format(" {}", fmt::join(spellings, " "));
      if (argument.takesValue())
        cases += fmt::format("        {}) options= {} ;;\n", fmt::join(spellings, "|"), action);
    }
    fmt::print("    1,{})\n      options+=\"{}\"\n      case $before in\n{}        *) {} ;;\n      esac ;;\n",
               command.name, options, cases, positional);
  }
  fmt::print(R"(    0,*) options+=" --version" words="{}" files=yes ;;
    *) files=yes ;;
  esac
  if [[ $word == -* ]]; then words=$options files=; fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word"; [[ -z $files ]] || compgen -f -- "$word")
}}
complete -o filenames -F _flatlens flatlens
)",
             fmt::join(names, " "));
}

void printZshCompletion(const std::vector<Command>& commands) {
  fmt::print("#compdef flatlens\nif ((CURRENT == 2)); then\n  local -a subcommands=(\n");
  for (const Command& command : commands) fmt::print("    {}\n", doubleQuoted(command.name + ':' + command.summary));
  fmt::print(R"(  )
  if [[ $PREFIX == -* ]]; then compadd -- --help --version; else _describe command subcommands; _files; fi
  return
fi
shift words
((CURRENT--))
case $words[1] in
)");
  for (const Command& command : commands) {
    fmt::print("  {}) _arguments --help", command.name);
    for (const Argument& argument : command.arguments) {
      const Offer offer(argument);
      const std::string action = offer.files ? "_files" : offer.words.empty() ? " " : '(' + offer.words + ')';
      const std::string value =
          argument.takesValue() ? fmt::format(":{}:{}", withBackslashes(argument.valueName, ":"), action) : "";
      for (const std::string_view name : split(argument.names, ',')) {
        const std::string option =
            argument.isPositional() ? "" : fmt::format("{}[{}]", name, withBackslashes(argument.help, "[]\\"));
        fmt::print(" \\\n    {}", doubleQuoted(fmt::format("{}{}{}", argument.isList() ? "*" : "", option, value)));
      }
    }
    fmt::print(" ;;\n");
  }
  fmt::print("  *) _files ;;\nesac\n");
}

void printFishCompletion(const std::vector<Command>& commands) {
  const auto described = [](std::string_view help) { return "-d '" + withBackslashes(help, "\\'") + '\''; };
  fmt::print("complete -c flatlens -l help\ncomplete -c flatlens -n __fish_use_subcommand -l version\n");
  for (const Command& command : commands) {
    fmt::print("complete -c flatlens -n __fish_use_subcommand -a {} {}\n", command.name, described(command.summary));
    for (const Argument& argument : command.arguments) {
      const Offer offer(argument);
      std::string line = fmt::format("complete -c flatlens -n '__fish_seen_subcommand_from {}'", command.name);
      if (!argument.isPositional())
        for (const std::string_view name : split(argument.names, ','))
          line +=
              name.starts_with("--") ? fmt::format(" -l {}", name.substr(2)) : fmt::format(" -s {}", name.substr(1));
      if (argument.takesValue()) line += offer.files ? " -rF" : " -xa '" + offer.words + '\'';
      fmt::print("{} {}\n", line, described(argument.help));
    }
  }
}

}  // namespace

Command completionCommand(const std::vector<Command>& commands) {
  const auto shell = std::make_shared<std::string>();
  return {"completion",
          "Print the script that completes flatlens's commands in a shell",
          {{"SHELL", shell.get(), "bash|zsh|fish", "bash, zsh or fish", true}},
          [&commands, shell] {
            if (*shell == "bash")
              printBashCompletion(commands);
            else if (*shell == "zsh")
              printZshCompletion(commands);
            else if (*shell == "fish")
              printFishCompletion(commands);
            else
              fail("there is completion for bash, zsh and fish, not for '{}'", *shell);
            return ExitStatus::Fine;
          }};
}

}  // namespace flatlens::cli
