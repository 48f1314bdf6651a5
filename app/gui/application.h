#pragma once

#include <functional>

namespace flatlens::gui {

class MainWindow;

/// Opens the window, lets `start` fill it, and returns the exit status once it closes. Fails without a display.
int runWindow(const std::function<void(MainWindow&)>& start);

/// `flatlens [MODEL...]`.
int runWindowCommand(int argc, char** argv);

}  // namespace flatlens::gui
