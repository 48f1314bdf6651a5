#include <QMenu>

#include "views/graph/canvas_input.h"
#include "views/graph/tool_tips.h"

namespace flatlens {
namespace {

struct Jumper {
  Canvas& canvas;
  ScenePtr scene;  ///< the one that the nodes are of

  void jump(int node) const {
    if (canvas.scene != scene) return;
    emit canvas.view.jumped(GraphViewport(canvas.camera.viewport));
    canvas.goTo(node);
  }

  /// A long list is split into submenus, which fill when they open.
  void fill(QMenu* menu, std::span<const int> nodes, size_t listedBefore) const {
    constexpr size_t mostEntries = 25;
    size_t share = 1;
    while (share * mostEntries < nodes.size()) share *= mostEntries;
    for (size_t first = 0; first < nodes.size(); first += share) {
      if (share == 1) {
        menu->addAction(nodeTitle(*scene, nodes[first]).replace('&', "&&"),
                        [*this, node = nodes[first]] { jump(node); });
        continue;
      }
      const std::span<const int> part = nodes.subspan(first, std::min(share, nodes.size() - first));
      const size_t before = listedBefore + first;
      QMenu* submenu = menu->addMenu(QString("%1 to %2").arg(before + 1).arg(before + part.size()));
      const auto fillPart = [*this, submenu, before, kept = std::vector(part.begin(), part.end())] {
        fill(submenu, kept, before);
      };
      QObject::connect(submenu, &QMenu::aboutToShow, submenu, fillPart, Qt::SingleShotConnection);
    }
  }
};

}  // namespace

void followStub(Canvas& canvas, const layout::StubTag& tag, QPoint globalPosition) {
  const Jumper jumper{canvas, canvas.scene};
  std::vector<int> nodes;
  nodes.reserve(tag.edges.size());
  for (const int edge : tag.edges)
    nodes.push_back(tag.outgoing ? jumper.scene->edges[edge].to : jumper.scene->edges[edge].from);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  if (nodes.size() == 1) return jumper.jump(nodes.front());
  auto* menu = new QMenu(&canvas.view);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  jumper.fill(menu, nodes, 0);
  menu->popup(globalPosition);
}

}  // namespace flatlens
