#include "app/gui/comparison_window.h"

#include "app/gui/application.h"
#include "app/gui/main_window.h"
#include "views/diff/comparison_page.h"

namespace flatlens::gui {

void runComparisonWindow(const ComparisonPtr& comparison, const NumbersPtr& numbers, ChangeKinds ignored) {
  runWindow([&](MainWindow& window) {
    auto* page = new ComparisonPage(window, comparison, ignored);
    window.addPage(page);
    if (numbers) page->state().setNumbers(numbers);
  });
}

}  // namespace flatlens::gui
