#pragma once

#include <functional>

#include "views/document/workbench.h"

namespace flatlens::gui {

/// Opens the window, lets `start` fill it, and returns once it closes. Fails without a display.
void runWindow(const std::function<void(Workbench&)>& start);

}  // namespace flatlens::gui
