#pragma once

#include <span>
#include <vector>

#include "core/base/progress.h"
#include "core/model/real_values.h"

// Given an Array, these describe the elements as stored; given RealValues, the numbers they stand for. A complex
// element counts as its magnitude. They fail for types without numbers, such as strings.
namespace flatlens {

struct TensorStatistics {
  int64_t count = 0;
  int64_t zeros = 0;
  int64_t nans = 0;
  int64_t infinities = 0;
  /// Elements stored as the lowest and the highest value of an integer type.
  int64_t atLowest = 0;
  int64_t atHighest = 0;
  /// Over the finite elements; zero when there is none.
  double min = 0;
  double max = 0;
  double mean = 0;
  double deviation = 0;  ///< of the population

  int64_t finite() const { return count - nans - infinities; }
  double saturatedShare() const { return count == 0 ? 0 : static_cast<double>(atLowest + atHighest) / count; }
};

TensorStatistics tensorStatistics(const Array& values, const Progress& progress = {});
TensorStatistics tensorStatistics(const RealValues& values, const Progress& progress = {});

/// Bins of equal width, each from its lower edge to just below the next; the last includes `high`.
struct Histogram {
  double low = 0;
  double high = 0;
  std::vector<int64_t> counts;

  double edge(size_t bin) const;
};

/// Elements outside the range, and NaN, are not counted. When `low` equals `high`, the first bin takes that value.
Histogram histogram(const Array& values, double low, double high, int bins, const Progress& progress = {});
Histogram histogram(const RealValues& values, double low, double high, int bins, const Progress& progress = {});

bool hasNumbers(ElementType type);
/// Fills `out` with the stored elements from `first` on.
void readNumbers(const Array& values, int64_t first, std::span<double> out);

}  // namespace flatlens
