#pragma once

#include <vector>

#include <QMainWindow>

namespace flatlens::gui {

/// Where the docks are: at first, as the user left them, and out of the way while no document is in front.
class DockLayout {
 public:
  explicit DockLayout(QMainWindow& window) : window_(window) {}

  QDockWidget* add(const QString& id, const QString& title, QWidget* content, Qt::DockWidgetArea area, bool visible);
  /// Call it once all docks are added. They start out of the way.
  void load();
  void store() const;
  void reset();
  void setOnShow(bool onShow);

 private:
  void restore();
  void makeRoomFor(QDockWidget& dock);
  void hideAll();

  QMainWindow& window_;
  std::vector<QDockWidget*> docks_;
  QByteArray initial_;
  QByteArray putAway_;
  bool onShow_ = false;
  bool restoring_ = false;
};

}  // namespace flatlens::gui
