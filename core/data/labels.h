#pragma once

#include <string>
#include <vector>

#include "core/model/real_values.h"

namespace flatlens {

/// One label a line. When every line starts with a number and a name ("0 background", "1: cat"), that is its index.
std::vector<std::string> parseLabels(std::string_view text);

struct RankedClass {
  int64_t index = 0;
  double score = 0;
  std::string label;  ///< empty when there is none
};

/// Whether the value looks like one score for each of several classes: a single row of real numbers.
bool looksLikeScores(const RealValues& values);

/// The best `count` classes, best first. Model and labels may differ by a background class in front; any other
/// difference in their numbers is refused.
std::vector<RankedClass> topClasses(const RealValues& scores, const std::vector<std::string>& labels, size_t count);

}  // namespace flatlens
