#include "core/tools/layout/layout.h"

#include <cmath>

#include "core/tools/layout/stages.h"

namespace flatlens::layout {

Layout layOut(const Graph& graph, const Settings& settings, const Progress& progress) {
  if (graph.nodes.empty()) return {};
  progress.report(0);
  const Ranking ranking = rankNodes(graph);
  progress.throwIfCancelled();
  Layers layers = makeLayers(graph, ranking);
  const Arrangement arrangement = arrangeRows(layers, settings, progress);
  const std::vector<double> centres = placeVertices(layers, arrangement.offsets);
  progress.throwIfCancelled();
  Layout layout = routeEdges(std::move(layers), centres);
  layout.failedPieces = arrangement.failedPieces;
  return layout;
}

std::vector<Point> flatten(std::span<const Point> path) {
  constexpr int stepsPerCurve = 6;
  std::vector<Point> line;
  for (const Point& to : path) {
    if (!line.empty() && line.back().x != to.x) {
      const Point from = line.back();
      for (int step = 1; step < stepsPerCurve; ++step) {
        const double t = static_cast<double>(step) / stepsPerCurve;
        line.push_back(
            {std::lerp(from.x, to.x, t * t * (3 - 2 * t)), std::lerp(from.y, to.y, t * (1.5 - t * (1.5 - t)))});
      }
    }
    line.push_back(to);
  }
  return line;
}

}  // namespace flatlens::layout
