#include "app/cli/command_line.h"

// The command line with nothing that draws. That it links shows that it needs no Qt.
int main(int argc, char** argv) {
  flatlens::cli::Graphics none;
  return flatlens::cli::runCommandLine(argc, argv, none);
}
