#pragma once

#include "app/cli/command.h"

// The man page and shell completion are written from the commands themselves, so that neither can miss a flag.
namespace flatlens::cli {

using CommandTable = std::vector<Command> (*)();

Command manCommand(CommandTable commands);
Command completionCommand(CommandTable commands);

inline bool isPositional(const Argument& argument) { return !argument.names.starts_with('-'); }
inline bool takesValue(const Argument& argument) { return !std::holds_alternative<bool*>(argument.target); }
inline bool isList(const Argument& argument) {
  return std::holds_alternative<std::vector<std::string>*>(argument.target);
}

}  // namespace flatlens::cli
