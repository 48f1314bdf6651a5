#include "app/drawing/offscreen_graphics.h"

#include "views/diff/html_report.h"
#include "views/export/export_painter.h"
#include "views/outputs/output_painter.h"

namespace flatlens {

std::string OffscreenGraphics::comparisonPage(const Report& report) {
  application_ = makeOffscreenApplication();
  return htmlReport(report);
}

Bytes OffscreenGraphics::drawing(const std::variant<OutputDrawing, ScorePlot>& subject) {
  application_ = makeOffscreenApplication();
  return drawingAsPng(subject);
}

std::unique_ptr<ExportPainter> OffscreenGraphics::exportPainter(bool dark) {
  application_ = makeOffscreenApplication();
  return makeExportPainter({dark});
}

}  // namespace flatlens
