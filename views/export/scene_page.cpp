#include "views/export/scene_page.h"

namespace flatlens {
namespace {

constexpr double pageMargin = 24;

/// The lowest place from which no card is cut in two, within a few rows of `limit`; otherwise `limit`.
double cutAbove(const Scene& scene, const QRectF& page, double limit) {
  constexpr double reach = 1500, arrow = 10;
  double cut = limit, lowest = 0;
  for (const int box : boxesIn(scene, {page.left(), limit - reach, page.width(), reach})) {
    const QRectF rect = scene.rect(box);
    if (rect.top() - arrow >= lowest && rect.top() > limit - reach) cut = std::floor(rect.top() - arrow);
    lowest = std::max(lowest, rect.bottom());
  }
  return cut;
}

}  // namespace

ScenePage::ScenePage(ScenePtr scene, bool dark, const Colouring& colouring, const GraphMarks& marks)
    : scene_(std::move(scene)),
      theme_(GraphTheme::of(dark)),
      colours_(colourNodes(*scene_, colouring, theme_)),
      emphasis_(*scene_, {}, {}, Flow::None, marks),
      area_(scene_->bounds().adjusted(-pageMargin, -pageMargin, pageMargin, pageMargin).toAlignedRect()) {}

void ScenePage::paint(QPainter& painter, const QRectF& part, double zoom) const {
  painter.fillRect(QRectF(QPointF(), part.size() * zoom), theme_.canvas);
  TextBatch texts;
  paintGraph(painter,
             {.scene = *scene_, .theme = theme_, .colours = colours_, .emphasis = emphasis_, .isForExport = true}, part,
             zoom, texts);
}

std::vector<PageTile> ScenePage::tiles(QSizeF largest) const {
  const int columns = static_cast<int>(std::ceil(area_.width() / largest.width()));
  const double width = std::ceil(area_.width() / columns);
  std::vector<PageTile> tiles;
  double top = area_.top();
  for (int row = 1; top < area_.bottom(); ++row) {
    const double limit = top + std::floor(largest.height());
    const double bottom = limit >= area_.bottom() ? area_.bottom() : cutAbove(*scene_, area_, limit);
    for (int column = 1; column <= columns; ++column) {
      const QRectF part = QRectF(area_.left() + (column - 1) * width, top, width, bottom - top) & area_;
      // Labels reach to the right of their cards.
      if (columns == 1 || !boxesIn(*scene_, part.adjusted(-200, -40, 0, 0)).empty() || !routesIn(*scene_, part).empty())
        tiles.push_back({part, row, column});
    }
    top = bottom;
  }
  return tiles;
}

}  // namespace flatlens
