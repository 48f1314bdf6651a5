#include "views/export/drawing_job.h"

#include "core/base/text.h"

namespace flatlens {

ScenePtr DrawingJob::scene(SubgraphId id) {
  ScenePtr& scene = scenes_[id];
  if (!scene) scene = layOut(id, style.scene);
  return scene;
}

ScenePtr DrawingJob::layOut(SubgraphId id, const SceneOptions& options) {
  ScenePtr scene = buildScene(subject.model(), id, options, layout_, subject.progress());
  if (const int failed = scene->layout.failedPieces; failed > 0)
    subject.notify(
        fmt::format("Graphviz (flatlens-layout) failed on {} of the graph, which is arranged plainly instead",
                    counted(failed, "piece")));
  return scene;
}

std::vector<ScenePage> DrawingJob::pages() {
  std::vector<ScenePage> pages;
  for (const SubgraphId id : subject.subgraphs()) pages.emplace_back(scene(id), style.dark, style.colouring);
  require(!pages.empty(), "the model has no subgraph to draw");
  return pages;
}

}  // namespace flatlens
