#include "views/theme/widgets.h"

#include <cmath>

#include <QAction>
#include <QPainter>

#include "views/theme/theme.h"

namespace flatlens {
namespace {

QBoxLayout* filled(QBoxLayout* box, const QList<LayoutPart>& parts, int spacing, QMargins margins) {
  box->setContentsMargins(margins);
  box->setSpacing(spacing);
  for (const auto& [item, stretch] : parts) {
    if (item->isWidgetType())
      box->addWidget(static_cast<QWidget*>(item), stretch);
    else
      box->addLayout(static_cast<QLayout*>(item), stretch);
  }
  return box;
}

}  // namespace

QBoxLayout* layColumn(QWidget* owner, const QList<LayoutPart>& parts, int spacing, QMargins margins) {
  return filled(new QVBoxLayout(owner), parts, spacing, margins);
}

QBoxLayout* layRow(QWidget* owner, const QList<LayoutPart>& parts, int spacing, QMargins margins) {
  return filled(new QHBoxLayout(owner), parts, spacing, margins);
}

QSplitter* splitterOf(Qt::Orientation orientation, const QList<LayoutPart>& widgets, const QList<int>& sizes) {
  auto* splitter = new QSplitter(orientation);
  for (const auto& [widget, stretch] : widgets) {
    splitter->addWidget(static_cast<QWidget*>(widget));
    splitter->setStretchFactor(splitter->count() - 1, stretch);
  }
  splitter->setSizes(sizes);
  return splitter;
}

QTreeWidget* flatList(const QStringList& headings, const QString& objectName) {
  auto* list = new QTreeWidget;
  list->setObjectName(objectName);
  list->setHeaderLabels(headings);
  list->setRootIsDecorated(false);
  list->setUniformRowHeights(true);
  return list;
}

QToolButton* toolButton(const QIcon& icon, const QString& text) {
  auto* button = new QToolButton;
  button->setIcon(icon);
  button->setText(text);
  button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  return button;
}

QAction* checkable(QAction* action, bool checked) {
  action->setCheckable(true);
  action->setChecked(checked);
  return action;
}

QFont bolded(QFont font) {
  font.setBold(true);
  return font;
}

double roundSpacing(double atLeast) {
  const double power = std::pow(10, std::floor(std::log10(atLeast)));
  for (const double factor : {1, 2, 5})
    if (factor * power >= atLeast) return factor * power;
  return 10 * power;
}

void paintGridLine(QPainter& painter, const QRectF& plot, double y, const QString& label, const QPalette& palette) {
  painter.setPen(toneColor(Tone::Line, palette));
  painter.drawLine(QPointF(plot.left(), y), QPointF(plot.right(), y));
  painter.setPen(toneColor(Tone::Muted, palette));
  painter.drawText(QRectF(0, y - 10, plot.left() - 6, 20), Qt::AlignRight | Qt::AlignVCenter, label);
}

}  // namespace flatlens
