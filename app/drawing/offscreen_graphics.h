#pragma once

#include <QGuiApplication>

#include "app/cli/graphics.h"

namespace flatlens {

/// Draws into files, with no display and no widgets.
class OffscreenGraphics : public cli::Graphics {
 public:
  std::string comparisonPage(const Report& report) override;
  Bytes drawing(const std::variant<OutputDrawing, ScorePlot>& subject) override;
  std::unique_ptr<ExportPainter> exportPainter(bool dark) override;

 private:
  std::unique_ptr<QGuiApplication> application_;
};

}  // namespace flatlens
