#include "views/graph/overlays.h"

#include "views/graph/graph_text.h"

namespace flatlens {
namespace {

constexpr double panelPadding = 10;
constexpr double legendLine = 18;

void paintScale(QPainter& painter, const QRectF& area, const NodeColours& colours, const GraphTheme& theme) {
  const QRectF bar(area.left(), area.top() + 4, area.width(), 9);
  QLinearGradient gradient(bar.topLeft(), bar.topRight());
  for (int stop = 0; stop <= 6; ++stop) gradient.setColorAt(stop / 6.0, theme.heatColour(stop / 6.0));
  painter.setPen(Qt::NoPen);
  painter.setBrush(gradient);
  painter.drawRoundedRect(bar, 3, 3);
  painter.setFont(graphFont(TextStyle::Small));
  painter.setPen(theme.faintText);
  const QRectF ticks(area.left(), bar.bottom(), area.width(), legendLine);
  painter.drawText(ticks, Qt::AlignLeft | Qt::AlignVCenter, "> 0");
  painter.drawText(ticks, Qt::AlignCenter, colours.format(colours.largest / 4));
  painter.drawText(ticks, Qt::AlignRight | Qt::AlignVCenter, colours.format(colours.largest));
}

}  // namespace

void paintPanel(QPainter& painter, const QRectF& rect, const GraphTheme& theme) {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(theme.cardBorder, 1));
  painter.setBrush(blend(theme.card, theme.canvas, 0.3));
  painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);
}

void paintLegend(QPainter& painter, QSizeF canvas, const NodeColours& colours, const GraphTheme& theme) {
  constexpr double margin = 12, swatch = 18;
  const bool hasScale = colours.largest > 0;
  const std::vector<NodeColours::Key> keys =
      colours.values.empty() ? colours.keys : std::vector<NodeColours::Key>{{theme.neutralColour(), "none"}};
  double width = std::max<double>(hasScale ? 170 : 0, textWidth(colours.title.toStdString(), TextStyle::Title));
  for (const NodeColours::Key& key : keys)
    width = std::max(width, swatch + textWidth(key.meaning.toStdString(), TextStyle::Body));
  width = std::ceil(width) + 2;
  const double scaleHeight = hasScale ? 32 : 0,
               height = legendLine * static_cast<double>(keys.size() + 1) + scaleHeight;
  QRectF line(canvas.width() - margin - panelPadding - width, margin + panelPadding - 3, width, legendLine);
  paintPanel(painter, {line.left() - panelPadding, margin, width + 2 * panelPadding, height + 2 * panelPadding - 6},
             theme);
  painter.setFont(graphFont(TextStyle::Title));
  painter.setPen(theme.text);
  painter.drawText(line, Qt::AlignVCenter, colours.title);
  if (hasScale) paintScale(painter, line.translated(0, legendLine), colours, theme);
  line.translate(0, scaleHeight);
  painter.setFont(graphFont(TextStyle::Body));
  for (const NodeColours::Key& key : keys) {
    line.translate(0, legendLine);
    painter.setPen(Qt::NoPen);
    painter.setBrush(key.colour);
    painter.drawRoundedRect(QRectF(line.left(), line.center().y() - 6, 12, 12), 3, 3);
    painter.setPen(theme.text);
    painter.drawText(line.adjusted(swatch, 0, 0, 0), Qt::AlignVCenter, key.meaning);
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
