#pragma once

namespace flatlens::cli {

/// Runs the subcommand that the arguments name, or else opens the window, and returns the exit status.
int runCommandLine(int argc, char** argv);

}  // namespace flatlens::cli
