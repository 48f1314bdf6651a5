// For edit.py: makes edits to a model that is on show, and prints for each the milliseconds of the edit, of its checks
// and of the redraw. Each is the least of several rounds.
#include <QApplication>
#include <QElapsedTimer>
#include <QEventLoop>

#include "core/tools/check/validator.h"
#include "core/tools/edit/history.h"
#include "views/graph/graph_view.h"

namespace flatlens {
namespace {

double millisecondsOf(const std::function<void()>& action) {
  QElapsedTimer timer;
  timer.start();
  action();
  return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

void redraw(GraphView& view, const ModelPtr& model) {
  QEventLoop loop;
  QObject::connect(&view, &GraphView::layoutFinished, &loop, &QEventLoop::quit);
  view.setModel(model, SubgraphId(0));
  if (view.isLayingOut()) loop.exec();
  view.repaint();
}

void measure(const ModelFile& file, const std::vector<Edit>& edits) {
  constexpr int rounds = 5;
  GraphView view;
  view.resize(1920, 1080);
  view.show();
  QApplication::processEvents();
  for (const Edit& edit : edits) {
    std::array<double, 3> least;
    least.fill(std::numeric_limits<double>::infinity());
    for (int round = 0; round < rounds; ++round) {
      History history(file.model);
      redraw(view, history.current());
      least[0] = std::min(least[0], millisecondsOf([&] { history.apply(edit); }));
      least[1] = std::min(least[1], millisecondsOf([&] { checkModel(*history.current(), file); }));
      least[2] = std::min(least[2], millisecondsOf([&] { redraw(view, history.current()); }));
    }
    fmt::print("{:.1f}\n", fmt::join(least, " "));
  }
}

}  // namespace
}  // namespace flatlens

int main(int argc, char** argv) try {
  const QApplication application(argc, argv);
  flatlens::require(argc == 3, "usage: edit_latency MODEL SCRIPT_TEXT");
  flatlens::measure(flatlens::openModelFile(argv[1]), flatlens::parseEditScript(argv[2]));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
