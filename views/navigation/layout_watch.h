#pragma once

#include "views/document/jobs.h"

namespace flatlens {

/// Lists a view's layout among the jobs, so that it shows its progress and can be cancelled like them.
void watchLayouts(Jobs& jobs, GraphView& view);

}  // namespace flatlens
