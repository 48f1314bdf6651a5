#pragma once

#include <cmath>
#include <map>

#include "core/tools/diff/error_stats.h"

namespace flatlens {

// Tallies over any number of samples, in memory that does not grow with them.

/// A share of the samples.
struct Rate {
  int64_t hits = 0;
  int64_t count = 0;

  void add(bool isHit) {
    hits += isHit;
    ++count;
  }
  double value() const { return count > 0 ? static_cast<double>(hits) / count : 0; }
  /// Wilson's, for 95%.
  std::pair<double, double> interval() const;
};

struct ClassRates {
  Rate precision;
  Rate recall;
};

/// How often each true class, the first, was taken for each class.
using Confusion = std::map<std::pair<int64_t, int64_t>, int64_t>;

/// For the classes that occur on either side.
std::map<int64_t, ClassRates> ratesByClass(const Confusion& confusion);

/// What calling a sample positive from some score on gives.
class ThresholdCurve {
 public:
  struct Point {
    double threshold;
    Rate truePositives;
    Rate falsePositives;
  };

  /// Scores are kept to 13 bits.
  void add(double score, bool isPositive);
  /// From the highest threshold down.
  std::vector<Point> points() const;
  /// Under the curve of true against false positives. Nothing unless both classes occur.
  std::optional<double> area() const;

 private:
  std::map<double, std::array<int64_t, 2>, std::greater<>> counts_;
};

struct RegressionError {
  ErrorStats stats;
  double sumOfAnswers = 0;

  void add(std::span<const double> answers, std::span<const double> given);
  double meanAbsolute() const { return stats.sumOfErrors / stats.count; }
  double rootMeanSquare() const { return std::sqrt(stats.squaredErrors / stats.count); }
  /// The coefficient of determination.
  double explained() const {
    return 1 - stats.squaredErrors / (stats.squaresOfA - sumOfAnswers * sumOfAnswers / stats.count);
  }
};

/// Adds the pairs to the sums that the SQNR and the errors come from.
void addErrors(ErrorStats& stats, std::span<const double> a, std::span<const double> b);

}  // namespace flatlens
