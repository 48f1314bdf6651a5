#include <malloc.h>

#include "app/cli/command_line.h"
#include "app/gui/application.h"

int main(int argc, char** argv) {
  // Each operator allocates its outputs and frees its inputs. By default glibc hands such blocks back to the system,
  // and the page faults of getting them again cost more than the arithmetic.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  if (flatlens::cli::asksForWindow(argc, argv)) return flatlens::gui::runWindowCommand(argc, argv);
  return flatlens::cli::runCommandLine(argc, argv);
}
