#pragma once

#include <QPalette>
#include <QRectF>

#include "views/fit/fit_snapshot.h"

class QPainter;

namespace flatlens {

/// Where a part of the plan is on the screen. Steps run to the right and offsets upward.
struct ArenaFrame {
  QRectF plot;    ///< in pixels
  QRectF window;  ///< x in steps and y in bytes

  QPointF toPixels(QPointF place) const;
  QPointF toPlan(QPointF pixel) const;
  /// At least a pixel each way.
  QRectF rectOf(const ArenaBlock& block) const;
  QRectF columnOf(int step) const;
};

/// The snapshot must have an arena.
void paintArena(QPainter& painter, const ArenaFrame& frame, const FitSnapshot& snapshot, const QPalette& palette);
/// Rings the blocks, fades the others and tints the steps.
void paintArenaSelection(QPainter& painter, const ArenaFrame& frame, const std::vector<int>& blocks,
                         const std::vector<int>& steps, const ArenaPlan& plan, const QPalette& palette);

}  // namespace flatlens
