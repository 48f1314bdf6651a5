#include "views/language/attention_view.h"

#include <QEvent>
#include <QHelpEvent>
#include <QImage>
#include <QMouseEvent>
#include <QPaintEvent>
#include <QPainter>
#include <QPalette>
#include <QToolTip>

#include "views/document/plain_text.h"
#include "views/theme/theme.h"

namespace flatlens {

AttentionView::AttentionView() {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  setAccessibleName("Attention");
}

void AttentionView::show(std::vector<Array> attention, QStringList tokens) {
  attention_ = std::move(attention);
  tokens_ = std::move(tokens);
  if (block_ >= std::ssize(attention_)) block_.reset();
  update();
}

QRectF AttentionView::plot() const {
  return rect().adjusted(32, fontMetrics().height() + 12, -8, -5 * fontMetrics().height());
}

int AttentionView::rowCount() const {
  return block_ ? attention_[*block_].shape()[0] : static_cast<int>(attention_.size());
}

double AttentionView::weightAt(int row, int token) const {
  const Array& heads = attention_[block_.value_or(row)];
  const int first = block_ ? row : 0, count = block_ ? 1 : heads.shape()[0];
  double sum = 0;
  for (int64_t head = first; head < first + count; ++head)
    sum += heads.values<float>()[head * heads.shape()[1] + token];
  return sum / count;
}

std::optional<QPoint> AttentionView::cellAt(QPointF pixel) const {
  if (attention_.empty() || !plot().adjusted(0, 0, -1, -1).contains(pixel)) return std::nullopt;
  return QPoint(static_cast<int>((pixel.x() - plot().left()) / plot().width() * tokens_.size()),
                static_cast<int>((pixel.y() - plot().top()) / plot().height() * rowCount()));
}

void AttentionView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(toneColor(Tone::Muted, palette()));
  if (attention_.empty())
    return painter.drawText(rect(), Qt::AlignCenter, "Click a token to see what its step attended to.");
  const int line = fontMetrics().height();
  painter.drawText(8, line + 2,
                   block_ ? QString("The heads of block %1. Click for all blocks.").arg(*block_)
                          : "Attention by block. Click one for its heads.");
  QImage cells(static_cast<int>(tokens_.size()), rowCount(), QImage::Format_RGB32);
  for (int row = 0; row < cells.height(); ++row)
    for (int token = 0; token < cells.width(); ++token)
      cells.setPixelColor(token, row,
                          blend(palette().base().color(), toneColor(Tone::Accent, palette()),
                                std::sqrt(std::clamp(weightAt(row, token), 0.0, 1.0))));
  painter.drawImage(plot(), cells);
  const QSizeF cell(plot().width() / cells.width(), plot().height() / cells.height());
  for (int row = 0; row < cells.height(); row += qCeil(line / cell.height()))
    painter.drawText(QRectF(0, plot().top() + (row + 0.5) * cell.height() - line / 2.0, plot().left() - 6, line),
                     Qt::AlignRight, QString::number(row));
  painter.rotate(-90);
  for (int token = 0; token < cells.width(); token += qCeil(0.8 * line / cell.width()))
    painter.drawText(QRectF(-height(), plot().left() + (token + 0.5) * cell.width() - line / 2.0,
                            height() - plot().bottom() - 4, line),
                     Qt::AlignRight, fontMetrics().elidedText(tokens_[token], Qt::ElideRight, 5 * line - 6));
}

void AttentionView::mousePressEvent(QMouseEvent* event) {
  if (const std::optional<QPoint> cell = cellAt(event->position()))
    block_ = block_ ? std::nullopt : std::optional(cell->y());
  update();
}

bool AttentionView::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const std::optional<QPoint> cell = cellAt(help->pos());
  QToolTip::showText(
      help->globalPos(),
      cell ? plainToolTip(tokens_[cell->x()] + QString(": %1%").arg(100 * weightAt(cell->y(), cell->x()), 0, 'f', 1))
           : QString(),
      this);
  return true;
}

}  // namespace flatlens
