#include "views/outputs/output_painter.h"

#include <ranges>

#include <QBuffer>
#include <QFont>
#include <QPainter>
#include <QPen>
#include <QRgb>

#include "views/document/plain_text.h"
#include "views/theme/theme.h"

namespace flatlens {
namespace {

constexpr double leastPointScore = 0.2;

/// Gives its rectangle. It stays inside the picture.
QRectF paintTag(QPainter& painter, QPointF bottomLeft, const QString& text, const QColor& colour) {
  const QRect picture = painter.window();
  QRectF tag(0, 0, painter.fontMetrics().horizontalAdvance(text) + 10, painter.fontMetrics().height() + 4);
  tag.moveTo(std::max(std::min(bottomLeft.x(), picture.width() - tag.width()), 0.0),
             std::max(bottomLeft.y() - tag.height(), 0.0));
  painter.fillRect(tag, colour);
  painter.setPen(Qt::black);
  painter.drawText(tag, Qt::AlignCenter, text);
  return tag;
}

QString classTitle(const std::string& label, int64_t index) {
  return label.empty() ? QString("class %1").arg(index) : displayText(label);
}

QImage imageOfMask(const Array& mask) {
  QImage image(mask.shape()[1], mask.shape()[0], QImage::Format_ARGB32);
  auto* pixel = reinterpret_cast<QRgb*>(image.bits());
  for (const int32_t index : mask.values<int32_t>()) *pixel++ = index == 0 ? 0 : classColour(index).rgb() & 0x8cffffff;
  return image;
}

void paintPoints(QPainter& painter, std::span<const Spot> points, std::span<const std::pair<int, int>> limbs,
                 const QColor& colour) {
  const auto place = [size = painter.window().size()](Spot spot) {
    return QPointF(spot.x * size.width(), spot.y * size.height());
  };
  painter.setPen(QPen(colour, 3, Qt::SolidLine, Qt::RoundCap));
  for (const auto& [from, to] : limbs)
    if (std::min(points[from].score, points[to].score) >= leastPointScore)
      painter.drawLine(place(points[from]), place(points[to]));
  const double radius = points.size() > 100 ? 1.6 : 4;
  painter.setPen(points.size() > 100 ? QPen(Qt::NoPen) : QPen(Qt::black, 1));
  painter.setBrush(colour);
  for (const Spot& point : points)
    if (point.score >= leastPointScore) painter.drawEllipse(place(point), radius, radius);
}

QImage backdropOf(const OutputDrawing& drawing) {
  constexpr int leastSide = 640;
  const OutputScene& scene = drawing.scene;
  if (scene.heat) return imageOfHeat(*scene.heat).scaled(leastSide * 3 / 2, leastSide / 2);
  QImage image(leastSide, leastSide * 3 / 4, QImage::Format_RGB32);
  image.fill(Qt::darkGray);
  if (scene.picture || drawing.background) image = imageOfPixels(scene.picture ? *scene.picture : *drawing.background);
  if (std::max(image.width(), image.height()) < leastSide)
    image = image.scaled(leastSide, leastSide, Qt::KeepAspectRatio, Qt::SmoothTransformation);
  return image;
}

}  // namespace

QImage imageOfPixels(const Array& pixels) {
  return QImage(pixels.bytes().data(), pixels.shape()[1], pixels.shape()[0], QImage::Format_RGBX8888)
      .convertToFormat(QImage::Format_RGB32);
}

QImage imageOfHeat(const Array& heat) {
  const auto [low, high] = std::ranges::minmax(heat.values<float>());
  const int times = heat.shape()[0], bands = heat.shape()[1];
  const QColor stops[] = {{13, 8, 60}, {126, 3, 168}, {230, 108, 92}, {250, 240, 120}};
  QImage image(times, bands, QImage::Format_RGB32);
  for (int i = 0; const float value : heat.values<float>()) {
    const double share = (value - low) / (high - low), along = share > 0 ? std::min(3 * share, 2.999) : 0;
    const auto stop = static_cast<int>(along);
    image.setPixelColor(i / bands, bands - 1 - i % bands, blend(stops[stop], stops[stop + 1], along - stop));
    ++i;
  }
  return image;
}

QColor classColour(int64_t index) {
  return QColor::fromHsv(static_cast<int>((index % 360 + 360) * 137 + 130) % 360, 175, 245);
}

QImage drawOutputs(const OutputDrawing& drawing) {
  const OutputScene& scene = drawing.scene;
  QImage image = backdropOf(drawing);
  QPainter painter(&image);
  painter.setRenderHint(QPainter::Antialiasing);
  QFont font("Inter");
  font.setPixelSize(std::max(image.width(), image.height()) / 40);
  painter.setFont(font);
  if (scene.mask) painter.drawImage(image.rect(), imageOfMask(*scene.mask));
  paintPoints(painter, scene.points, scene.limbs, classColour(0));
  for (const Detection& each : scene.detections | std::views::reverse) {
    const auto place = [&](Spot spot) {
      return QPointF(std::clamp(spot.x, 0.0, 1.0) * image.width(), std::clamp(spot.y, 0.0, 1.0) * image.height());
    };
    const QRectF box(place(each.topLeft), place(each.bottomRight));
    painter.setPen(QPen(classColour(each.index), 3, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(box);
    paintPoints(painter, each.points, {}, classColour(each.index));
    const QString score = QString::number(each.score, 'f', 2);
    paintTag(painter, box.topLeft() - QPointF(1.5, 0),
             each.points.empty() ? classTitle(each.label, each.index) + ' ' + score : score, classColour(each.index));
  }
  QPointF corner(8, 12 + painter.fontMetrics().height());
  for (const RankedClass& each : scene.classes) {
    const QString score =
        scene.mask ? QString("%1%").arg(100 * each.score, 0, 'f', 1) : QString::number(each.score, 'g', 3);
    corner.ry() += 2 + paintTag(painter, corner, classTitle(each.label, each.index) + "  " + score,
                                scene.mask && each.index > 0 ? classColour(each.index) : QColor(255, 255, 255, 220))
                           .height();
  }
  return image;
}

Bytes drawingAsPng(const std::variant<OutputDrawing, ScorePlot>& subject) {
  QImage image(1200, 480, QImage::Format_RGB32);
  if (const auto* plot = std::get_if<ScorePlot>(&subject)) {
    image.fill(Qt::white);
    QPainter painter(&image);
    painter.setFont(QFont("Inter", 10));
    paintScores(painter, image.rect(), *plot, QPalette(Qt::white));
  } else {
    image = drawOutputs(std::get<OutputDrawing>(subject));
  }
  QBuffer png;
  require(image.save(&png, "PNG"), "cannot make the PNG");
  return Bytes::copyOf(png.data().constData(), png.data().size());
}

}  // namespace flatlens
