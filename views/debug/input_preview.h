#pragma once

#include <QImage>

#include "core/model/real_values.h"

namespace flatlens {

/// An input as the model gets it: a picture, with its lowest value black and its highest white, or else a curve of
/// its elements in `line`. Null unless it has several numbers.
QImage drawInputPreview(const RealValues& values, QSize size, const QColor& line);

}  // namespace flatlens
