// For graph.py: pans a full-HD graph view over a model at several zooms, with every group expanded and a fifth of
// the operators marked as search hits. Prints the median and the longest frame of each zoom, in milliseconds of CPU.
#include <ctime>

#include <QApplication>
#include <QEventLoop>

#include "core/formats/model_file.h"
#include "views/graph/graph_view.h"

namespace flatlens {
namespace {

double frameMilliseconds(GraphView& view, const GraphViewport& viewport) {
  const std::clock_t start = std::clock();
  view.setViewport(viewport);
  view.repaint();
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void measure(const ModelPtr& model) {
  constexpr int frames = 24, passes = 3;
  GraphView view;
  view.resize(1920, 1080);
  view.setModel(model, SubgraphId(0));
  view.expandAllGroups();
  view.show();
  QEventLoop loop;
  QObject::connect(&view, &GraphView::layoutFinished, &loop, &QEventLoop::quit);
  loop.exec();
  std::vector<EntityRef> hits;
  for (const OperatorId op : model->subgraphs[SubgraphId(0)].order)
    if (op.value % 5 == 0) hits.emplace_back(OperatorRef{SubgraphId(0), op});
  view.setSearchHits(hits);
  view.zoomToFit();
  QApplication::processEvents();
  const GraphViewport whole = view.viewport();
  for (const double zoom : {whole.zoom, 0.01, 0.05, 0.15, 0.31, 0.51, 1.0, 3.0}) {
    std::vector<double> times(frames, std::numeric_limits<double>::infinity());
    for (int pass = 0; pass < passes; ++pass)
      for (int frame = 0; frame < frames; ++frame)
        times[frame] =
            std::min(times[frame], frameMilliseconds(view, {{0, 2 * whole.centre.y() * (frame + 0.5) / frames}, zoom}));
    std::ranges::sort(times);
    fmt::print("{:.1f} {:.1f}\n", times[frames / 2], times.back());
  }
}

}  // namespace
}  // namespace flatlens

int main(int argc, char** argv) try {
  const QApplication application(argc, argv);
  flatlens::require(argc == 2, "usage: graph_frames MODEL");
  flatlens::measure(flatlens::openModelFile(argv[1]).model);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
