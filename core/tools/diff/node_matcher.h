#pragma once

#include "core/base/progress.h"
#include "core/tools/diff/match_score.h"

namespace flatlens {

/// Matches the nodes that are still open. It starts from those that are unmistakable and spreads along edges, always
/// taking the best-founded pair next, so the places that were edited are decided last, with all around them known.
void completeMatch(PartialMatch& match, const Progress& progress);

}  // namespace flatlens
