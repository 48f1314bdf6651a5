#include "app/cli/command_line.h"
#include "app/gui/application.h"
#include "views/diff/comparison_page.h"
#include "views/diff/html_report.h"
#include "views/export/export_painter.h"
#include "views/outputs/output_painter.h"

namespace flatlens {
namespace {

class QtGraphics : public cli::Graphics {
 public:
  void openWindow(std::span<char* const> paths) override {
    gui::runWindow([&](Workbench& window) {
      for (const char* path : paths) window.openFile(QString::fromLocal8Bit(path));
    });
  }

  void showComparison(const ComparisonPtr& comparison, const NumbersPtr& numbers, ChangeKinds ignored) override {
    gui::runWindow([&](Workbench& window) {
      auto* page = new ComparisonPage(window, comparison, ignored);
      const auto& [a, b] = comparison->sides;
      page->follow({ComparedModel{.name = a.name}, ComparedModel{.name = b.name}});
      window.addPage(page);
      if (numbers) page->state().setNumbers(numbers);
    });
  }

  std::string comparisonPage(const Report& report) override {
    offscreen_ = makeOffscreenApplication();
    return htmlReport(report);
  }

  Bytes drawing(const std::variant<OutputDrawing, ScorePlot>& subject) override {
    offscreen_ = makeOffscreenApplication();
    return drawingAsPng(subject);
  }

  std::unique_ptr<ExportPainter> exportPainter(bool dark) override {
    offscreen_ = makeOffscreenApplication();
    return makeExportPainter({dark});
  }

 private:
  std::unique_ptr<QGuiApplication> offscreen_;
};

}  // namespace
}  // namespace flatlens

int main(int argc, char** argv) {
  flatlens::QtGraphics graphics;
  return flatlens::cli::runCommandLine(argc, argv, graphics);
}
