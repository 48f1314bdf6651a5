#pragma once

#include <QStringList>

class QDropEvent;

namespace flatlens {

/// Accepts a drag or a drop if it holds local files, and gives their paths.
QStringList acceptLocalFiles(QDropEvent& event);

}  // namespace flatlens
