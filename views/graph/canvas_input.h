#pragma once

#include <QKeyEvent>
#include <QMouseEvent>

#include "views/graph/canvas.h"

namespace flatlens {

/// The mouse, the wheel and the touchpad on a canvas that has a scene.
class PointerInput {
 public:
  explicit PointerInput(Canvas& canvas) : canvas_(canvas) {}

  bool rewires = false;

  /// Whether the event was one of its own.
  bool handle(QEvent& event);
  /// Drops the drag that is under way, and says whether there was one.
  bool abort();
  /// The rubber band, the wire being dragged, and the outputs on offer.
  void paint(QPainter& painter) const;

 private:
  enum class Drag : uint8_t { None, Undecided, Pan, Minimap, RubberBand, Rewire };

  struct Handle {
    QPointF position;
    TensorId tensor;
  };

  void press(const QMouseEvent& event);
  void move(const QMouseEvent& event);
  void release(const QMouseEvent& event);
  void doubleClick(const QMouseEvent& event);
  void wheel(const QWheelEvent& event);
  void requestMenu(const QContextMenuEvent& event);
  void hoverAt(QPointF position);
  Drag chooseDrag(Qt::KeyboardModifiers modifiers);
  void click(const QMouseEvent& event);
  void selectInBand(Qt::KeyboardModifiers modifiers);
  void drop(const QMouseEvent& event);
  std::vector<Handle> handles(int box) const;
  std::optional<Handle> handleAt(QPointF position) const;
  std::optional<CardRow> rowOf(const SceneHit& hit) const;

  Canvas& canvas_;
  Drag drag_ = Drag::None;
  QPointF pressPosition_;
  QPointF position_;
  QPointF grabbed_;  ///< the place in the scene where the drag began
  SceneHit pressed_;
  std::optional<Handle> pressedHandle_;
  RewireRequest rewire_;
};

/// For a canvas that has a scene. Returns whether the key meant anything.
bool handleKey(Canvas& canvas, const QKeyEvent& event);

/// Goes to the far end of the tag's stub, or offers a menu where it has several.
void followStub(Canvas& canvas, const layout::StubTag& tag, QPoint globalPosition);

}  // namespace flatlens
