#include "app/cli/command_line.h"

int main(int argc, char** argv) { return flatlens::cli::runCommandLine(argc, argv); }
