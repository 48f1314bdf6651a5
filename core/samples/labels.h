#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/real_values.h"

namespace flatlens {

/// The names of classes. "1 cent" may be a name or a numbered one, and then has both readings.
struct Labels {
  std::vector<std::string> lines;
  std::map<size_t, std::string> numbered;

  bool empty() const { return lines.empty() && numbered.empty(); }
  /// One name for each class, empty where it has none. Model and labels may differ by a background class in front;
  /// any other difference in their numbers is refused.
  std::vector<std::string> forClasses(size_t count) const;
};

/// Each line as it is, as a model packs them.
Labels labelLines(std::string_view text);
/// A user's file: one label a line, numbered lines ("0 background", "1: cat"), or a CSV with a column of indices.
Labels parseLabels(std::string_view text);

struct RankedClass {
  int64_t index = 0;
  double score = 0;
  std::string label;  ///< empty when there is none
};

/// Whether the value looks like one score for each of several classes: a single row of real numbers.
bool looksLikeScores(const RealValues& values);

/// The best `count` classes, best first.
std::vector<RankedClass> topClasses(const RealValues& scores, const Labels& labels, size_t count);

}  // namespace flatlens
