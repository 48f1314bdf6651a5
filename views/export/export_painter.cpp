#include "views/export/export_painter.h"

#include <QHashFunctions>
#include <QLoggingCategory>

#include "views/export/drawing_job.h"

namespace flatlens {
namespace {

class GraphExportPainter : public ExportPainter {
 public:
  explicit GraphExportPainter(DrawingStyle style) : style_(std::move(style)) {}

  std::function<ExportedFiles(DrawnFormat)> drawerOf(const ExportJob& job) const override {
    return [drawing = std::make_shared<DrawingJob>(job, style_)](DrawnFormat format) {
      switch (format) {
        case DrawnFormat::Svg: return svgFiles(*drawing);
        case DrawnFormat::Png: return pngFiles(*drawing);
        case DrawnFormat::Pdf: return pdfFile(*drawing);
        case DrawnFormat::Html: return reportFile(*drawing);
        case DrawnFormat::Dot: return dotFile(*drawing);
        case DrawnFormat::Layout: break;
      }
      return layoutFile(*drawing);
    };
  }

  std::string indexPage(const ExportTable& summary, ChosenFormats formats) const override {
    return batchIndexPage(summary, formats, style_.dark);
  }

 private:
  DrawingStyle style_;
};

}  // namespace

std::unique_ptr<ExportPainter> makeExportPainter(DrawingStyle style) {
  return std::make_unique<GraphExportPainter>(std::move(style));
}

std::unique_ptr<QGuiApplication> makeOffscreenApplication() {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qunsetenv("QT_QPA_PLATFORMTHEME");
  QLoggingCategory::setFilterRules("default.warning=false");  // of a desktop session, which exports do without
  QHashSeed::setDeterministicGlobalSeed();                    // it decides the order of a PDF's fonts
  static int argumentCount = 1;
  static std::string name = "flatlens";
  static std::array<char*, 2> arguments{name.data(), nullptr};
  return std::make_unique<QGuiApplication>(argumentCount, arguments.data());
}

}  // namespace flatlens
