#include "views/inspector/image_view.h"

#include <QMouseEvent>
#include <QPainter>

#include "views/document/entity_text.h"
#include "views/theme/theme.h"

namespace flatlens {
namespace {

constexpr int imageMargin = 8;
constexpr int tileGap = 3;

}  // namespace

ImageView::ImageView() {
  setMouseTracking(true);
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
}

void ImageView::setImages(ValueImages images) {
  images_ = std::move(images);
  arrange();
  update();
}

void ImageView::setCursorAt(const Slice& slice) {
  cursor_ = slice;
  update();
}

int ImageView::keyWidth(ImageKind kind) const {
  return kind == ImageKind::Picture ? 0 : fontMetrics().horizontalAdvance("-0.000000000") + 26;
}

ImageView::Arrangement ImageView::arrangementOf(const ValueImages& plan) const {
  Arrangement best;
  if (plan.cells.isEmpty()) return best;
  const QRectF room = rect().adjusted(imageMargin, imageMargin, -imageMargin - keyWidth(plan.kind), -imageMargin);
  // Cells are square, unless that would make a sliver of the plane.
  const double aspect = 1.0 * plan.cells.width() / plan.cells.height();
  const QSizeF shape(plan.kind == ImageKind::Picture ? aspect : std::clamp(aspect, 0.5, 16.0), 1);
  for (int across = 1; across <= plan.count; ++across) {
    const int down = (plan.count + across - 1) / across;
    const QSizeF place((room.width() + tileGap) / across - tileGap, (room.height() + tileGap) / down - tileGap);
    const QSizeF tile = shape.scaled(place, Qt::KeepAspectRatio);
    const QPointF extent(across * (tile.width() + tileGap) - tileGap, down * (tile.height() + tileGap) - tileGap);
    if (tile.width() > best.tile.width()) best = {room.center() - extent / 2, tile, across};
  }
  return best;
}

QSize ImageView::roomFor(const ValueImages& plan) const {
  const QSizeF tile = arrangementOf(plan).tile;
  return QSize(qFloor(tile.width()), qFloor(tile.height())) * devicePixelRatioF();
}

QRectF ImageView::tileRect(int tile) const {
  const int row = tile / placed_.across;
  const QPointF place(tile % placed_.across * (placed_.tile.width() + tileGap),
                      row * (placed_.tile.height() + tileGap));
  return {(placed_.origin + place).toPoint(),
          QSizeF(std::floor(placed_.tile.width()), std::floor(placed_.tile.height()))};
}

int64_t ImageView::elementAt(QPointF position) const {
  for (int tile = 0; tile < std::ssize(images_.images); ++tile) {
    const QRectF place = tileRect(tile);
    if (!place.contains(position)) continue;
    const auto cell = [](double share, int count) { return std::min(static_cast<int>(share * count), count - 1); };
    return images_.element(tile, cell((position.y() - place.top()) / place.height(), images_.cells.height()),
                           cell((position.x() - place.left()) / place.width(), images_.cells.width()));
  }
  return -1;
}

void ImageView::paintEvent(QPaintEvent* /*event*/) {
  if (images_.images.empty()) return;
  QPainter painter(this);
  for (int tile = 0; tile < std::ssize(images_.images); ++tile) {
    const QRectF place = tileRect(tile);
    const QImage& image = images_.images[tile];
    painter.fillRect(place.adjusted(-1, -1, 1, 1), toneColor(Tone::Line, palette()));
    painter.drawImage(place, image);
  }
  paintCursor(painter);
  if (keyWidth(images_.kind) > 0) paintKey(painter);
}

void ImageView::paintCursor(QPainter& painter) const {
  if (cursor_.shape != images_.slice.shape || images_.kind == ImageKind::Picture) return;
  const int tile = cursor_.at(images_.tileAxis) - images_.firstTile;
  if (tile < 0 || tile >= std::ssize(images_.images)) return;
  QRectF mark = tileRect(tile);
  if (images_.images.size() == 1) {
    const int64_t along =
        int64_t{cursor_.at(cursor_.rowAxis)} * cursor_.size(cursor_.columnAxis) + cursor_.at(cursor_.columnAxis);
    const QSizeF cell(mark.width() / images_.cells.width(), mark.height() / images_.cells.height());
    const int64_t row = along / images_.cells.width();
    mark = QRectF(mark.topLeft() + QPointF(along % images_.cells.width() * cell.width(), row * cell.height()), cell);
  }
  painter.setPen(palette().base().color());
  painter.drawRect(mark.adjusted(-1, -1, 0, 0));
  painter.setPen(palette().text().color());
  painter.drawRect(mark.adjusted(-2, -2, 1, 1));
}

void ImageView::paintKey(QPainter& painter) const {
  const QRectF last = tileRect(std::min<int>(placed_.across, std::ssize(images_.images)) - 1);
  const int length = std::min(height() - 2 * imageMargin, 180);
  const QRect bar(qRound(last.right()) + 14, (height() - length) / 2, 10, length);
  for (int y = 0; y < bar.height(); ++y)
    painter.fillRect(bar.left(), bar.top() + y, bar.width(), 1, images_.scale.atShare(1 - y / (bar.height() - 1.0)));
  const QRect labels = bar.adjusted(bar.width() + 5, 0, keyWidth(images_.kind), 0);
  painter.setPen(toneColor(Tone::Muted, palette()));
  painter.drawText(labels, Qt::AlignTop, shortNumber(images_.scale.high()));
  painter.drawText(labels, Qt::AlignVCenter, shortNumber(std::midpoint(images_.scale.low(), images_.scale.high())));
  painter.drawText(labels, Qt::AlignBottom, shortNumber(images_.scale.low()));
}

void ImageView::mouseMoveEvent(QMouseEvent* event) { emit hovered(elementAt(event->position())); }

void ImageView::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return event->ignore();
  if (const int64_t element = elementAt(event->position()); element >= 0) emit picked(element);
}

}  // namespace flatlens
