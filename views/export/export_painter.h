#pragma once

#include <QGuiApplication>

#include "core/tools/export/export_formats.h"
#include "views/graph/colouring.h"
#include "views/graph/scene.h"

namespace flatlens {

struct DrawingStyle {
  bool dark = false;
  SceneOptions scene;
  Colouring colouring;
};

/// Draws as the window does. It needs a QGuiApplication.
std::unique_ptr<ExportPainter> makeExportPainter(DrawingStyle style);

/// Fonts need an application object, but no display.
std::unique_ptr<QGuiApplication> makeOffscreenApplication();

}  // namespace flatlens
