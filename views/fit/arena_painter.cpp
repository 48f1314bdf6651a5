#include "views/fit/arena_painter.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <QPainter>

#include "core/base/text.h"
#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/graph/graph_theme.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

/// The end of a name tells tensors apart, and its start is often the same for all.
QString blockLabel(const FitSnapshot& snapshot, const ArenaBlock& block, const QFontMetrics& metrics, QSizeF room) {
  QString size = toQt(byteSizeText(block.bytes));
  const int width = static_cast<int>(room.width()) - 6;
  if (metrics.horizontalAdvance(size) > width) return {};
  if (room.height() < 2 * metrics.height() + 4 || width < 14 * metrics.averageCharWidth()) return size;
  return metrics.elidedText(block.scratchOf ? "scratch" : tensorTitle(*snapshot.model, block.tensor), Qt::ElideLeft,
                            width) +
         '\n' + size;
}

/// Exact, so that neighbours differ at any zoom.
QString offsetLabel(int64_t bytes) {
  constexpr std::array units{" B", " KiB", " MiB", " GiB"};
  size_t unit = 0;
  for (; bytes > 0 && bytes % 1024 == 0 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return groupedNumber(bytes) + units[unit];
}

void paintOffsetAxis(QPainter& painter, const ArenaFrame& frame, const QPalette& palette) {
  const double wanted = frame.window.height() / frame.plot.height() * 1.8 * painter.fontMetrics().height();
  const double spacing = std::exp2(std::ceil(std::log2(std::max(wanted, 16.0))));
  for (double tick = std::ceil(frame.window.top() / spacing); tick * spacing <= frame.window.bottom(); ++tick) {
    const double y = std::round(frame.toPixels({0, tick * spacing}).y()) + 0.5;
    paintGridLine(painter, frame.plot, y, offsetLabel(static_cast<int64_t>(tick * spacing)), palette);
  }
}

/// Steps go by the number of their operator, as its card shows it.
QString stepLabel(const Model& model, const ArenaStep& step) {
  if (step.beforeStart) return "idle";
  const QString subgraph = step.subgraph == model.mainSubgraph() ? "" : QString("%1:").arg(step.subgraph.value);
  return subgraph + (step.op ? QString::number(step.op.value) : "in");
}

void paintStepAxis(QPainter& painter, const ArenaFrame& frame, const FitSnapshot& snapshot, const QPalette& palette) {
  const std::vector<ArenaStep>& steps = snapshot.report.arena->steps;
  const int digits =
      static_cast<int>(std::to_string(steps.size()).size()) + (snapshot.model->subgraphs.size() > 1 ? 3 : 1);
  const double room = painter.fontMetrics().horizontalAdvance('0') * digits + 6;
  const int stride = static_cast<int>(roundSpacing(std::max(1.0, room * frame.window.width() / frame.plot.width())));
  const int firstOperator = steps.front().beforeStart ? 2 : 1;
  painter.setPen(toneColor(Tone::Muted, palette));
  for (int step = static_cast<int>(frame.window.left()); step < std::ssize(steps); ++step) {
    if ((step - firstOperator) % stride != 0) continue;
    const double x = frame.columnOf(step).center().x();
    if (x > frame.plot.right()) break;
    if (x >= frame.plot.left())
      painter.drawText(QRectF(x - room, frame.plot.bottom() + 3, 2 * room, 30), Qt::AlignHCenter | Qt::AlignTop,
                       stepLabel(*snapshot.model, steps[step]));
  }
}

void paintBlocks(QPainter& painter, const ArenaFrame& frame, const FitSnapshot& snapshot, const QPalette& palette) {
  const GraphTheme& theme = GraphTheme::of(palette);
  const std::vector<ArenaBlock>& blocks = snapshot.report.arena->blocks;
  std::vector<std::pair<QRect, size_t>> shown;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const QRectF area = frame.rectOf(blocks[i]) & frame.plot;
    if (!area.isEmpty())
      shown.emplace_back(QRect(area.topLeft().toPoint(), area.bottomRight().toPoint() - QPoint(1, 1)), i);
  }
  // An offline plan may put small tensors inside large ones.
  if (snapshot.report.arena->offline)
    std::ranges::stable_sort(shown, std::greater(), [&](const auto& entry) { return blocks[entry.second].bytes; });
  const QFontMetrics metrics = painter.fontMetrics();
  for (const auto& [area, index] : shown) {
    const std::optional<Category> writer = snapshot.writers[index];
    const QRect inner = area.adjusted(0, area.height() > 3 ? 1 : 0, area.width() > 3 ? -1 : 0, 0);
    if (inner != area) painter.fillRect(area, palette.base());
    painter.fillRect(inner, writer ? theme.categoryColour(*writer) : theme.neutralColour());
    if (inner.height() < metrics.height() || inner.width() < 20) continue;
    painter.setPen(theme.headerText);
    painter.drawText(inner, Qt::AlignCenter, blockLabel(snapshot, blocks[index], metrics, inner.size()));
  }
}

/// What lasts throughout, as bands above the activations.
void paintTail(QPainter& painter, const ArenaFrame& frame, const ArenaPlan& plan, const QPalette& palette) {
  ArenaBlock band{.offset = plan.bytes, .lastStep = static_cast<int>(plan.steps.size()) - 1};
  double shade = 0.1;
  for (const auto& [name, bytes] : {std::pair{"variables", plan.variableBytes},
                                    {"kernels' state", plan.kernelBytes},
                                    {"records", plan.recordBytes},
                                    {"more while it plans", plan.requiredBytes - plan.runningBytes()}}) {
    band.offset += std::exchange(band.bytes, bytes);
    const QRectF area = frame.rectOf(band) & frame.plot;
    if (bytes == 0 || area.isEmpty()) continue;
    painter.fillRect(area, blend(palette.base().color(), palette.text().color(), std::exchange(shade, 0.3 - shade)));
    painter.setPen(palette.text().color());
    if (area.height() >= painter.fontMetrics().height())
      painter.drawText(area, Qt::AlignCenter, QString(name) + ", " + toQt(byteSizeText(bytes)));
  }
}

void paintPeak(QPainter& painter, const ArenaFrame& frame, const ArenaPlan& plan, const QPalette& palette) {
  const double x = frame.columnOf(plan.peakStep).center().x(), top = frame.plot.top();
  if (plan.blocks.empty() || x < frame.plot.left() || x > frame.plot.right()) return;
  const QColor ink = toneColor(Tone::Warning, palette);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(ink);
  painter.drawPolygon(QPolygonF({{x - 5, top - 12}, {x + 5, top - 12}, {x, top - 3}}));
  const QString text = "peak: " + toQt(byteSizeText(plan.peakLiveBytes)) + " alive";
  const double width = painter.fontMetrics().horizontalAdvance(text);
  painter.setPen(ink);
  painter.drawText(QPointF(x + 10 + width < frame.plot.right() || x < width + 10 ? x + 10 : x - 10 - width, top - 4),
                   text);
}

void fadeAllBut(QPainter& painter, const ArenaFrame& frame, const std::vector<int>& blocks, const ArenaPlan& plan,
                const QPalette& palette) {
  const QRect plot = frame.plot.toRect();
  QImage veil(plot.size(), QImage::Format_ARGB32_Premultiplied);
  QColor colour = palette.base().color();
  colour.setAlpha(110);
  veil.fill(colour);
  QPainter holes(&veil);
  holes.setCompositionMode(QPainter::CompositionMode_Source);
  holes.translate(-plot.topLeft());
  for (const int block : blocks)
    holes.fillRect((frame.rectOf(plan.blocks[block]) & frame.plot).toRect(), Qt::transparent);
  holes.end();
  painter.drawImage(plot, veil);
}

}  // namespace

QPointF ArenaFrame::toPixels(QPointF place) const {
  return {plot.left() + (place.x() - window.left()) / window.width() * plot.width(),
          plot.bottom() - (place.y() - window.top()) / window.height() * plot.height()};
}

QPointF ArenaFrame::toPlan(QPointF pixel) const {
  return {window.left() + (pixel.x() - plot.left()) / plot.width() * window.width(),
          window.top() + (plot.bottom() - pixel.y()) / plot.height() * window.height()};
}

QRectF ArenaFrame::rectOf(const ArenaBlock& block) const {
  QRectF area(toPixels(QPointF(block.firstStep, static_cast<double>(block.offset + block.bytes))),
              toPixels(QPointF(block.lastStep + 1, static_cast<double>(block.offset))));
  area.setWidth(std::max(area.width(), 1.0));
  area.setTop(std::min(area.top(), area.bottom() - 1));
  return area;
}

QRectF ArenaFrame::columnOf(int step) const {
  return {toPixels(QPointF(step, 0)).x(), plot.top(), plot.width() / window.width(), plot.height()};
}

void paintArena(QPainter& painter, const ArenaFrame& frame, const FitSnapshot& snapshot, const QPalette& palette) {
  paintOffsetAxis(painter, frame, palette);
  paintStepAxis(painter, frame, snapshot, palette);
  paintBlocks(painter, frame, snapshot, palette);
  paintTail(painter, frame, *snapshot.report.arena, palette);
  paintPeak(painter, frame, *snapshot.report.arena, palette);
}

void paintArenaSelection(QPainter& painter, const ArenaFrame& frame, const std::vector<int>& blocks,
                         const std::vector<int>& steps, const ArenaPlan& plan, const QPalette& palette) {
  const QRectF near = frame.plot.adjusted(-8, -8, 8, 8);
  if (!blocks.empty()) fadeAllBut(painter, frame, blocks, plan, palette);
  painter.setClipRect(frame.plot.adjusted(-2, -2, 2, 24));
  QColor tint = GraphTheme::of(palette).accent;
  tint.setAlpha(56);
  int paintedTo = 0;
  for (const int step : steps) {
    const QRectF column = frame.columnOf(step).adjusted(-1, 0, 1, 24);
    if (column.right() < near.left() || column.left() > near.right()) continue;
    const QRect area = column.toRect();
    painter.fillRect(QRect(QPoint(std::max(area.left(), paintedTo), area.top()), area.bottomRight()), tint);
    paintedTo = area.right() + 1;
  }
  painter.setClipRect(frame.plot.adjusted(-2, -2, 2, 2));
  painter.setPen(QPen(palette.text().color(), 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  painter.setBrush(Qt::NoBrush);
  for (const int block : blocks)
    if (const QRectF area = frame.rectOf(plan.blocks[block]) & near; !area.isEmpty()) painter.drawRect(area.toRect());
}

}  // namespace flatlens
