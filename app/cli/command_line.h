#pragma once

namespace flatlens::cli {

/// There are no arguments, or the first is a file. A misspelt subcommand is left for the parser to explain.
bool asksForWindow(int argc, char** argv);

/// Runs the subcommand that the arguments name, and returns the exit status.
int runCommandLine(int argc, char** argv);

}  // namespace flatlens::cli
