#pragma once

#include <QColor>
#include <QPalette>

#include "core/ops/op_spec.h"
#include "views/theme/theme.h"

namespace flatlens {

/// The colours of a drawing.
struct GraphTheme {
  bool dark = false;
  QColor canvas, card, cardBorder, text, faintText, edge, edgeText, pill, group, headerText;
  QColor accent, hit, current, error, warning;

  static const GraphTheme& of(bool dark);
  static const GraphTheme& of(const QPalette& palette) { return of(isDarkPalette(palette)); }

  /// These are backgrounds for `headerText`.
  QColor categoryColour(Category category) const;
  QColor typeColour(ElementType type) const;
  /// From 0 for the least to 1 for the most.
  QColor heatColour(double share) const;
  QColor neutralColour() const;
};

}  // namespace flatlens
