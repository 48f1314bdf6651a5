#pragma once

#include "views/debug/debug_session.h"

class QTreeWidget;

namespace flatlens {

/// The best classes and their scores, from the first output that is a row of scores; or a row that says why not.
void listTopClasses(QTreeWidget& list, const DebugSession& session);

}  // namespace flatlens
