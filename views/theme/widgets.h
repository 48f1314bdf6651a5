#pragma once

#include <QBoxLayout>
#include <QSplitter>
#include <QToolButton>
#include <QTreeWidget>

// The small parts that panels and charts are put together from.
namespace flatlens {

/// A widget or a layout, with its share of the spare room.
struct LayoutPart {
  LayoutPart(QObject* item, int stretch = 0) : item(item), stretch(stretch) {}

  QObject* item;
  int stretch;
};

/// These lay out `owner`, or without one make a part of another layout. A spacing of -1 is the style's.
QBoxLayout* layColumn(QWidget* owner, const QList<LayoutPart>& parts, int spacing = -1, QMargins margins = {});
QBoxLayout* layRow(QWidget* owner, const QList<LayoutPart>& parts, int spacing = -1, QMargins margins = {});
QSplitter* splitterOf(Qt::Orientation orientation, const QList<LayoutPart>& widgets, const QList<int>& sizes);

/// Rows of one height, without branches.
QTreeWidget* flatList(const QStringList& headings, const QString& objectName = {});
QToolButton* toolButton(const QIcon& icon, const QString& text);
QAction* checkable(QAction* action, bool checked);
QFont bolded(QFont font);

/// The next of 1, 2 or 5 times a power of ten.
double roundSpacing(double atLeast);
/// A line across `plot`, with its label on the left. It leaves the pen muted.
void paintGridLine(QPainter& painter, const QRectF& plot, double y, const QString& label, const QPalette& palette);

}  // namespace flatlens
