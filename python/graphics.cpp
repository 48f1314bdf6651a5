#include "app/drawing/offscreen_graphics.h"

// The wheel's plugin: all but the window.
flatlens::cli::Graphics* flatlens::cli::newFlatlensGraphics() { return new OffscreenGraphics; }
