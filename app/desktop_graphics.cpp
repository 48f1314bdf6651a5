#include "app/drawing/offscreen_graphics.h"
#include "app/gui/application.h"
#include "views/diff/comparison_page.h"

namespace flatlens {
namespace {

class DesktopGraphics : public OffscreenGraphics {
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
};

}  // namespace

cli::Graphics* cli::newFlatlensGraphics() { return new DesktopGraphics; }

}  // namespace flatlens
