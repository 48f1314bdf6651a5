#include "app/drawing/offscreen_graphics.h"

// The wheel's command: all but the window.
int main(int argc, char** argv) {
  flatlens::OffscreenGraphics graphics;
  return flatlens::cli::runCommandLine(argc, argv, graphics);
}
