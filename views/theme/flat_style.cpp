#include "views/theme/flat_style.h"

#include <QPainter>
#include <QStyleOption>
#include <QTabBar>
#include <QTableView>

#include "views/theme/icons.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

QColor lineColor(const QStyleOption& option) { return toneColor(Tone::Line, option.palette); }

QColor shaded(const QStyleOption& option, QPalette::ColorRole role, double share) {
  return blend(option.palette.color(role), option.palette.color(QPalette::Text), share);
}

bool isHovered(const QStyleOption& option) {
  return option.state.testFlag(QStyle::State_MouseOver) && option.state.testFlag(QStyle::State_Enabled);
}

void drawRounded(QPainter& painter, const QRect& rect, const QBrush& fill, const QPen& border, double radius = 4) {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(border);
  painter.setBrush(fill);
  painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
  painter.restore();
}

void drawEdge(QPainter& painter, const QRect& rect, Qt::Edge edge, const QColor& color, int width = 1) {
  QRect line = rect;
  if (edge == Qt::TopEdge) line.setHeight(width);
  if (edge == Qt::BottomEdge) line.setTop(rect.bottom() - width + 1);
  if (edge == Qt::RightEdge) line.setLeft(rect.right() - width + 1);
  painter.fillRect(line, color);
}

void drawTab(QPainter& painter, const QStyleOptionTab& tab) {
  const bool selected = tab.state.testFlag(QStyle::State_Selected);
  const Qt::Edge inner = tab.shape == QTabBar::RoundedSouth ? Qt::TopEdge : Qt::BottomEdge;
  painter.fillRect(tab.rect, selected ? tab.palette.base() : shaded(tab, QPalette::Window, isHovered(tab) ? 0.06 : 0));
  drawEdge(painter, tab.rect, inner, selected ? tab.palette.highlight().color() : lineColor(tab), selected ? 2 : 1);
}

void drawCheckBox(QPainter& painter, const QStyleOption& option) {
  const bool on = option.state.testAnyFlags(QStyle::State_On | QStyle::State_NoChange);
  const bool enabled = option.state.testFlag(QStyle::State_Enabled);
  const QColor fill = enabled ? option.palette.highlight().color() : shaded(option, QPalette::Window, 0.8);
  QColor border = on ? fill : toneColor(Tone::Muted, option.palette);
  if (option.state.testFlag(QStyle::State_HasFocus)) border = toneColor(Tone::Accent, option.palette);
  drawRounded(painter, option.rect, on ? fill : option.palette.base(), border, 3);
  if (!on) return;
  const QRectF box = option.rect;
  const auto at = [&](double x, double y) { return box.topLeft() + QPointF(x * box.width(), y * box.height()); };
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(Qt::white, 1.7, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.drawPolyline(option.state.testFlag(QStyle::State_On)
                           ? QPolygonF({at(0.25, 0.52), at(0.43, 0.7), at(0.75, 0.32)})
                           : QPolygonF({at(0.28, 0.5), at(0.72, 0.5)}));
  painter.restore();
}

}  // namespace

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const {
  const bool pressed = option->state.testAnyFlags(State_Sunken | State_On);
  const bool focused = option->state.testFlag(State_HasFocus);
  const QColor accent = option->palette.highlight().color();
  switch (element) {
    case PE_PanelButtonCommand: {
      const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
      const bool isDefault = button && button->features.testFlag(QStyleOptionButton::DefaultButton);
      const double shade = pressed ? 0.12 : isHovered(*option) ? 0.05 : 0;
      return drawRounded(*painter, option->rect, shaded(*option, QPalette::Button, shade),
                         focused || isDefault ? accent : lineColor(*option));
    }
    case PE_PanelButtonTool:
      if (pressed || isHovered(*option))
        drawRounded(*painter, option->rect, shaded(*option, QPalette::Window, pressed ? 0.16 : 0.08), Qt::NoPen);
      return;
    case PE_FrameLineEdit:
      return drawRounded(*painter, option->rect, Qt::NoBrush, focused ? accent : lineColor(*option), 3);
    case PE_Frame:
    case PE_FrameDockWidget:
    case PE_FrameTabWidget: return drawRounded(*painter, option->rect, Qt::NoBrush, lineColor(*option), 0);
    case PE_FrameTabBarBase: {
      const auto* base = qstyleoption_cast<const QStyleOptionTabBarBase*>(option);
      const bool below = base && base->shape == QTabBar::RoundedSouth;
      return drawEdge(*painter, option->rect, below ? Qt::TopEdge : Qt::BottomEdge, lineColor(*option));
    }
    case PE_IndicatorDockWidgetResizeHandle: {
      const QRect& rect = option->rect;
      const bool across = rect.width() > rect.height();
      return painter->fillRect(across ? QRect(rect.left(), rect.center().y(), rect.width(), 1)
                                      : QRect(rect.center().x(), rect.top(), 1, rect.height()),
                               isHovered(*option) ? accent : lineColor(*option));
    }
    case PE_IndicatorToolBarSeparator:
      return painter->fillRect(option->rect.center().x(), option->rect.top() + 6, 1, option->rect.height() - 12,
                               lineColor(*option));
    case PE_IndicatorCheckBox: return drawCheckBox(*painter, *option);
    case PE_IndicatorTabClose:
      if (option->state.testFlag(State_Raised))
        drawRounded(*painter, option->rect, shaded(*option, QPalette::Window, 0.14), Qt::NoPen);
      return themedIcon("close").paint(painter,
                                       alignedRect(option->direction, Qt::AlignCenter, {12, 12}, option->rect));
    case PE_FrameFocusRect:
      // A selected item shows the focus well enough.
      if (!option->state.testFlag(State_Item) || !option->state.testFlag(State_Selected))
        QProxyStyle::drawPrimitive(element, option, painter, widget);
      return;
    case PE_FrameStatusBarItem: return;
    case PE_PanelStatusBar: return drawEdge(*painter, option->rect, Qt::TopEdge, lineColor(*option));
    default: QProxyStyle::drawPrimitive(element, option, painter, widget);
  }
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const {
  switch (element) {
    case CE_TabBarTabShape:
      if (const auto* tab = qstyleoption_cast<const QStyleOptionTab*>(option)) drawTab(*painter, *tab);
      return;
    case CE_ToolBar: return drawEdge(*painter, option->rect, Qt::BottomEdge, lineColor(*option));
    case CE_Splitter: return drawPrimitive(PE_IndicatorDockWidgetResizeHandle, option, painter, widget);
    case CE_HeaderSection:
      painter->fillRect(option->rect, option->palette.window());
      drawEdge(*painter, option->rect, Qt::RightEdge, lineColor(*option));
      return drawEdge(*painter, option->rect, Qt::BottomEdge, lineColor(*option));
    case CE_DockWidgetTitle:
      if (const auto* dock = qstyleoption_cast<const QStyleOptionDockWidget*>(option)) {
        painter->save();
        painter->setFont(bolded(painter->font()));
        painter->setPen(toneColor(Tone::Muted, option->palette));
        painter->drawText(option->rect.adjusted(8, 0, -40, 0), Qt::AlignVCenter, dock->title);
        painter->restore();
      }
      return;
    default: QProxyStyle::drawControl(element, option, painter, widget);
  }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                                   const QWidget* widget) const {
  if (control != CC_ScrollBar) return QProxyStyle::drawComplexControl(control, option, painter, widget);
  const QRect handle = subControlRect(control, option, SC_ScrollBarSlider, widget).adjusted(2, 2, -2, -2);
  painter->fillRect(option->rect, option->palette.base());
  drawRounded(*painter, handle, shaded(*option, QPalette::Base, isHovered(*option) ? 0.45 : 0.25), Qt::NoPen, 3);
}

QRect FlatStyle::subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                                const QWidget* widget) const {
  const auto* bar = qstyleoption_cast<const QStyleOptionSlider*>(option);
  if (control != CC_ScrollBar || !bar) return QProxyStyle::subControlRect(control, option, part, widget);
  // A scroll bar has no arrow buttons.
  const bool across = bar->orientation == Qt::Horizontal;
  const int length = across ? bar->rect.width() : bar->rect.height();
  const double whole = static_cast<double>(bar->maximum) - bar->minimum + bar->pageStep;
  const int handle = std::min(length, std::max(28, whole > 0 ? qRound(length * (bar->pageStep / whole)) : length));
  const int start =
      sliderPositionFromValue(bar->minimum, bar->maximum, bar->sliderPosition, length - handle, bar->upsideDown);
  const auto stretch = [&](int from, int to) {
    return across ? QRect(from, 0, to - from, bar->rect.height()) : QRect(0, from, bar->rect.width(), to - from);
  };
  switch (part) {
    case SC_ScrollBarGroove: return stretch(0, length);
    case SC_ScrollBarSubPage: return stretch(0, start);
    case SC_ScrollBarSlider: return stretch(start, start + handle);
    case SC_ScrollBarAddPage: return stretch(start + handle, length);
    default: return {};
  }
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const {
  switch (metric) {
    case PM_ScrollBarExtent: return 11;
    case PM_ToolBarIconSize: return 18;
    case PM_ToolBarItemMargin:
    case PM_ToolBarItemSpacing: return 2;
    case PM_ToolBarSeparatorExtent: return 11;
    case PM_DockWidgetSeparatorExtent:
    case PM_SplitterWidth: return 3;
    case PM_DockWidgetTitleMargin: return 5;
    case PM_TabBarTabOverlap:
    case PM_TabBarTabShiftVertical: return 0;
    case PM_TabCloseIndicatorWidth:
    case PM_TabCloseIndicatorHeight: return 18;
    case PM_FocusFrameHMargin: return qobject_cast<const QTableView*>(widget) ? 5 : 2;
    case PM_HeaderMargin: return 5;
    case PM_TreeViewIndentation: return 16;
    default: return QProxyStyle::pixelMetric(metric, option, widget);
  }
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* result) const {
  switch (hint) {
    case SH_DialogButtonBox_ButtonsHaveIcons:
    case SH_EtchDisabledText:
    case SH_DockWidget_ButtonsHaveFrame:
    case SH_ComboBox_Popup:
    case SH_Widget_Animation_Duration:
    // A form in a scrolling dock would edit the model under a passing wheel.
    case SH_ComboBox_AllowWheelScrolling: return 0;
    case SH_Table_GridLineColor: return option ? static_cast<int>(shaded(*option, QPalette::Base, 0.09).rgb()) : 0;
    default: return QProxyStyle::styleHint(hint, option, widget, result);
  }
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                                  const QWidget* widget) const {
  const QSize usual = QProxyStyle::sizeFromContents(type, option, size, widget);
  switch (type) {
    case CT_ItemViewItem: return usual + QSize(4, 6);
    case CT_TabBarTab:
    case CT_LineEdit:
    case CT_ComboBox:
    case CT_PushButton: return usual + QSize(0, 2);
    case CT_HeaderSection: return usual + QSize(2, 0);
    case CT_ToolButton: return usual + QSize(2, 2);
    default: return usual;
  }
}

QIcon FlatStyle::standardIcon(StandardPixmap icon, const QStyleOption* option, const QWidget* widget) const {
  switch (icon) {
    case SP_TitleBarCloseButton:
    case SP_DockWidgetCloseButton:
    case SP_LineEditClearButton: return themedIcon("close");
    case SP_TitleBarNormalButton: return themedIcon("float");
    case SP_ToolBarHorizontalExtensionButton: return themedIcon("more");
    case SP_MessageBoxWarning: return themedIcon("warning", Tone::Warning);
    case SP_MessageBoxCritical: return themedIcon("error", Tone::Bad);
    case SP_MessageBoxInformation: return themedIcon("info", Tone::Accent);
    case SP_MessageBoxQuestion: return themedIcon("question", Tone::Accent);
    default: return QProxyStyle::standardIcon(icon, option, widget);
  }
}

}  // namespace flatlens
