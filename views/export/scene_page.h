#pragma once

#include "views/graph/graph_painter.h"

namespace flatlens {

struct PageTile {
  QRectF area;
  int row = 0;  ///< from 1
  int column = 0;
};

/// A scene with a margin and a background, for any kind of paint device. It needs a QGuiApplication but no display,
/// and may be used on any thread.
class ScenePage {
 public:
  ScenePage(ScenePtr scene, bool dark, const Colouring& colouring = {}, const GraphMarks& marks = {});

  const Scene& scene() const { return *scene_; }
  const GraphTheme& theme() const { return theme_; }
  /// In the scene's coordinates.
  QRectF area() const { return area_; }

  /// Paints a part of `area` at the painter's origin.
  void paint(QPainter& painter, const QRectF& part, double zoom) const;
  /// Row by row; they abut, and those with nothing on them are left out. Rows part above a card where they can.
  std::vector<PageTile> tiles(QSizeF largest) const;
  /// All of it, as an element for an SVG file or an HTML page.
  std::string svgElement(const QString& title = {}) const;

 private:
  ScenePtr scene_;
  const GraphTheme& theme_;
  NodeColours colours_;
  Emphasis emphasis_;
  QRectF area_;
};

}  // namespace flatlens
