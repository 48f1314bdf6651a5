#include "app/gui/dock_layout.h"

#include <set>

#include <QDockWidget>
#include <QScopedValueRollback>
#include <QScreen>
#include <QSettings>

namespace flatlens::gui {
namespace {

constexpr int dockStateVersion = 1;
constexpr auto dockStateKey = "window/docks";
constexpr auto geometryKey = "window/geometry";

}  // namespace

QDockWidget* DockLayout::add(const QString& id, const QString& title, QWidget* content, Qt::DockWidgetArea area,
                             bool visible) {
  auto* dock = new QDockWidget(title, &window_);
  dock->setObjectName(id);
  dock->setWidget(content);
  const auto inArea = [&](QDockWidget* other) { return window_.dockWidgetArea(other) == area; };
  const auto first = std::ranges::find_if(docks_, inArea);
  window_.addDockWidget(area, dock);
  if (first != docks_.end()) window_.tabifyDockWidget(*first, dock);
  dock->setVisible(visible);
  QObject::connect(dock->toggleViewAction(), &QAction::toggled, dock, [this, dock](bool shown) {
    if (shown && onShow_ && !restoring_) makeRoomFor(*dock);
  });
  docks_.push_back(dock);
  return dock;
}

void DockLayout::load() {
  const QSettings settings;
  if (!window_.restoreGeometry(settings.value(geometryKey).toByteArray()))
    window_.resize(QSize(1440, 900).boundedTo(window_.screen()->availableSize() * 0.95));
  // Raising them last to first leaves each area's first dock in front.
  std::for_each(docks_.rbegin(), docks_.rend(), [](QDockWidget* dock) {
    if (!dock->isHidden()) dock->raise();
  });
  initial_ = window_.saveState(dockStateVersion);
  putAway_ = settings.value(dockStateKey, initial_).toByteArray();
  hideAll();
}

void DockLayout::store() const {
  QSettings settings;
  settings.setValue(geometryKey, window_.saveGeometry());
  settings.setValue(dockStateKey, onShow_ ? window_.saveState(dockStateVersion) : putAway_);
}

void DockLayout::reset() {
  putAway_ = initial_;
  if (onShow_) restore();
}

void DockLayout::setOnShow(bool onShow) {
  if (std::exchange(onShow_, onShow) == onShow) return;
  if (!onShow) {
    putAway_ = window_.saveState(dockStateVersion);
    hideAll();
  } else {
    restore();
  }
}

void DockLayout::restore() {
  const QScopedValueRollback restoring(restoring_, true);
  if (putAway_ != initial_ && window_.restoreState(putAway_, dockStateVersion)) return;
  window_.restoreState(initial_, dockStateVersion);
  std::set<Qt::DockWidgetArea> sized;
  for (QDockWidget* dock : docks_)
    if (!dock->isHidden() && sized.insert(window_.dockWidgetArea(dock)).second) makeRoomFor(*dock);
}

// Qt gives a dock that has never been on show its minimum size.
void DockLayout::makeRoomFor(QDockWidget& dock) {
  const Qt::DockWidgetArea area = window_.dockWidgetArea(&dock);
  if (dock.isFloating() || area == Qt::NoDockWidgetArea) return;
  const bool atSide = area == Qt::LeftDockWidgetArea || area == Qt::RightDockWidgetArea;
  const auto extent = [atSide](QSize size) { return atSide ? size.width() : size.height(); };
  const auto fillsArea = [&](QDockWidget* other) {
    return other != &dock && !other->isHidden() && !other->isFloating() && window_.dockWidgetArea(other) == area;
  };
  if (!restoring_ && std::ranges::any_of(docks_, fillsArea)) return;
  const int wanted = std::min(extent(dock.sizeHint()), extent(window_.size()) * (atSide ? 25 : 40) / 100);
  window_.resizeDocks({&dock}, {restoring_ ? wanted : std::max(wanted, extent(dock.size()))},
                      atSide ? Qt::Horizontal : Qt::Vertical);
}

void DockLayout::hideAll() {
  for (QDockWidget* dock : docks_) dock->hide();
}

}  // namespace flatlens::gui
