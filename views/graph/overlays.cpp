#include "views/graph/overlays.h"

#include "views/graph/graph_text.h"

namespace flatlens {
namespace {

constexpr double panelPadding = 10;
constexpr double legendLine = 18;

/// With a label at each end. Gives where it ends.
double paintScale(QPainter& painter, const QRectF& line, const NodeColours& colours, const GraphTheme& theme) {
  const QString top = colours.format(colours.largest);
  const QRectF bar(line.left() + 24, line.center().y() - 4.5, 110, 9);
  QLinearGradient gradient(bar.topLeft(), bar.topRight());
  for (int stop = 0; stop <= 6; ++stop) gradient.setColorAt(stop / 6.0, theme.heatColour(stop / 6.0));
  painter.setPen(Qt::NoPen);
  painter.setBrush(gradient);
  painter.drawRoundedRect(bar, 3, 3);
  painter.setPen(theme.text);
  painter.drawText(line, Qt::AlignVCenter, "> 0");
  painter.drawText(line.translated(bar.right() + 6 - line.left(), 0), Qt::AlignVCenter, top);
  return bar.right() + 6 + textWidth(top.toStdString(), TextStyle::Body);
}

}  // namespace

void paintPanel(QPainter& painter, const QRectF& rect, const GraphTheme& theme) {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(theme.cardBorder, 1));
  painter.setBrush(blend(theme.card, theme.canvas, 0.3));
  painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);
}

void paintLegend(QPainter& painter, QSizeF canvas, const NodeColours& colours, const GraphTheme& theme) {
  constexpr double swatch = 16, gap = 14;
  const std::vector<NodeColours::Key> keys =
      colours.values.empty() ? colours.keys : std::vector<NodeColours::Key>{{theme.neutralColour(), "none"}};
  // It is a bar along the top edge, where the drawing ends, and takes more lines as it needs them.
  QRectF line(panelPadding, 3, canvas.width(), legendLine);
  const auto beginLine = [&] {
    painter.fillRect(QRectF(0, line.top() - 3, canvas.width(), legendLine + 6), blend(theme.card, theme.canvas, 0.3));
    painter.fillRect(QRectF(0, line.bottom() + 3, canvas.width(), 1), theme.cardBorder);
  };
  const auto makeRoom = [&](double width) {
    if (line.left() + width <= canvas.width() || line.left() == panelPadding) return;
    line.moveTo(panelPadding, line.top() + legendLine + 6);
    beginLine();
  };
  painter.setRenderHint(QPainter::Antialiasing);
  beginLine();
  painter.setFont(graphFont(TextStyle::Title));
  painter.setPen(theme.text);
  painter.drawText(line, Qt::AlignVCenter, colours.title);
  line.translate(textWidth(colours.title.toStdString(), TextStyle::Title) + gap, 0);
  painter.setFont(graphFont(TextStyle::Body));
  if (colours.largest > 0) {
    makeRoom(200);
    line.moveLeft(paintScale(painter, line, colours, theme) + gap);
  }
  for (const NodeColours::Key& key : keys) {
    const double width = swatch + textWidth(key.meaning.toStdString(), TextStyle::Body);
    makeRoom(width);
    painter.setPen(Qt::NoPen);
    painter.setBrush(key.colour);
    painter.drawRoundedRect(QRectF(line.left(), line.center().y() - 6, 12, 12), 3, 3);
    painter.setPen(theme.text);
    painter.drawText(line.translated(swatch, 0), Qt::AlignVCenter, key.meaning);
    line.translate(width + gap, 0);
  }
}

QRectF noticeRect(QSizeF canvas, const QString& text) {
  if (text.isEmpty()) return {};
  const double width = std::ceil(textWidth(text.toStdString(), TextStyle::Body) + 3 * panelPadding);
  return {std::round((canvas.width() - width) / 2), 12, width, 30};
}

void paintNotice(QPainter& painter, QSizeF canvas, const QString& text, const GraphTheme& theme) {
  if (text.isEmpty()) return;
  paintPanel(painter, noticeRect(canvas, text), theme);
  painter.setFont(graphFont(TextStyle::Body));
  painter.setPen(theme.text);
  painter.drawText(noticeRect(canvas, text), Qt::AlignCenter, text);
}

}  // namespace flatlens
