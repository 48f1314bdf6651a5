#pragma once

#include "core/tools/diff/numeric_comparison.h"

namespace flatlens::gui {

/// Opens the window on a comparison, and returns once it closes. `numbers` may be null.
void runComparisonWindow(const ComparisonPtr& comparison, const std::shared_ptr<const NumericComparison>& numbers,
                         ChangeKinds ignored);

}  // namespace flatlens::gui
