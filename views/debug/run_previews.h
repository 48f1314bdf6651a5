#pragma once

#include <QImage>
#include <QTreeWidget>

#include "core/model/real_values.h"
#include "views/debug/debug_session.h"

namespace flatlens {

/// An input as the model gets it: a picture, with its lowest value black and its highest white, or else a curve of
/// its elements in `line`. Null unless it has several numbers.
QImage drawInputPreview(const RealValues& values, QSize size, const QColor& line);

/// The best classes and their scores, from the first output that is a row of scores; or a row that says why not.
void listTopClasses(QTreeWidget& list, const DebugSession& session);

}  // namespace flatlens
