#pragma once

#include "core/tools/diff/report.h"

namespace flatlens {

/// One page with no script and no outside resource: the text report's content, the chart of errors, and the marked
/// graph of each subgraph that changed. It needs a QGuiApplication but no display, and may run on any thread.
std::string htmlReport(const Report& report, const Progress& progress = {});

}  // namespace flatlens
