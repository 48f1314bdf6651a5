#include "core/analysis/tensor_statistics.h"

#include <array>
#include <cmath>
#include <limits>

namespace flatlens {
namespace {

using ChunkVisitor = std::function<void(std::span<double>)>;

/// `real` is null for the stored elements.
void forEachChunk(const Array& stored, const RealValues* real, const Progress& progress, const ChunkVisitor& visit) {
  require(hasNumbers(stored.type()), "a {} tensor has no numbers", stored.type());
  std::array<double, 2048> buffer;
  for (int64_t first = 0; first < stored.size(); first += buffer.size()) {
    if (first % (1 << 20) == 0) progress.report(static_cast<double>(first) / stored.size());
    const auto chunk = std::span(buffer).first(std::min<int64_t>(buffer.size(), stored.size() - first));
    if (real && real->isQuantized())
      real->read(first, chunk);
    else
      readNumbers(stored, first, chunk);
    visit(chunk);
  }
}

/// Counts the chunk's NaNs and infinities, and returns the other numbers.
std::span<double> keepFinite(std::span<double> chunk, TensorStatistics& statistics) {
  size_t kept = 0;
  for (const double value : chunk) {
    if (std::isfinite(value)) [[likely]]
      chunk[kept++] = value;
    else
      ++(std::isnan(value) ? statistics.nans : statistics.infinities);
  }
  return chunk.first(kept);
}

void countSaturated(const Array& stored, TensorStatistics& statistics) {
  if (!isInteger(stored.type())) return;
  const IntegerRange range = integerRange(stored.type());
  dispatchInteger(stored.type(), [&]<typename T>() {
    const T lowest = static_cast<T>(range.min);
    const T highest = std::is_same_v<T, uint64_t> ? std::numeric_limits<T>::max() : static_cast<T>(range.max);
    int64_t atLowest = 0;
    int64_t atHighest = 0;
    for (const T value : stored.values<T>()) {
      atLowest += value == lowest;
      atHighest += value == highest;
    }
    statistics.atLowest = atLowest;
    statistics.atHighest = atHighest;
  });
}

TensorStatistics gatherStatistics(const Array& stored, const RealValues* real, const Progress& progress) {
  TensorStatistics statistics{.count = stored.size()};
  double seen = 0;
  double squares = 0;
  // Each chunk's deviations are summed about its own mean and then merged, so a large offset costs no precision.
  forEachChunk(stored, real, progress, [&](std::span<double> chunk) {
    chunk = keepFinite(chunk, statistics);
    if (chunk.empty()) return;
    double low = seen > 0 ? statistics.min : chunk[0];
    double high = seen > 0 ? statistics.max : chunk[0];
    double sum = 0;
    int64_t zeros = 0;
    for (const double value : chunk) {
      low = std::min(low, value);
      high = std::max(high, value);
      sum += value;
      zeros += value == 0;
    }
    const auto size = static_cast<double>(chunk.size());
    const double mean = sum / size;
    double ownSquares = 0;
    for (const double value : chunk) ownSquares += (value - mean) * (value - mean);
    const double shift = mean - statistics.mean;
    const double weight = size / (seen + size);
    squares += ownSquares + shift * weight * seen * shift;
    seen += size;
    statistics.mean += shift * weight;
    statistics.min = low;
    statistics.max = high;
    statistics.zeros += zeros;
  });
  if (seen > 0) statistics.deviation = std::sqrt(squares / seen);
  countSaturated(stored, statistics);
  return statistics;
}

Histogram gatherHistogram(const Array& stored, const RealValues* real, double low, double high, int bins,
                          const Progress& progress) {
  require(bins > 0 && std::isfinite(low) && std::isfinite(high) && low <= high,
          "a histogram cannot have {} bins from {} to {}", bins, low, high);
  Histogram result{low, high, std::vector<int64_t>(bins)};
  // Halves, since the width of a range of doubles may overflow.
  const double halfWidth = high / 2 - low / 2;
  forEachChunk(stored, real, progress, [&, counts = result.counts.data()](std::span<double> chunk) {
    for (const double value : chunk) {
      if (!(value >= low && value <= high)) continue;
      const double share = halfWidth > 0 ? (value / 2 - low / 2) / halfWidth : 0;
      ++counts[std::min(static_cast<int>(share * bins), bins - 1)];
    }
  });
  return result;
}

}  // namespace

TensorStatistics tensorStatistics(const Array& values, const Progress& progress) {
  return gatherStatistics(values, nullptr, progress);
}

TensorStatistics tensorStatistics(const RealValues& values, const Progress& progress) {
  return gatherStatistics(values.stored(), &values, progress);
}

double Histogram::edge(size_t bin) const { return std::lerp(low, high, static_cast<double>(bin) / counts.size()); }

Histogram histogram(const Array& values, double low, double high, int bins, const Progress& progress) {
  return gatherHistogram(values, nullptr, low, high, bins, progress);
}

Histogram histogram(const RealValues& values, double low, double high, int bins, const Progress& progress) {
  return gatherHistogram(values.stored(), &values, low, high, bins, progress);
}

bool hasNumbers(ElementType type) {
  using enum ElementType;
  return isInteger(type) || type == Bool || type == Float32 || type == Float64 || type == Float16 || type == BFloat16 ||
         type == Complex64 || type == Complex128;
}

void readNumbers(const Array& values, int64_t first, std::span<double> out) {
  if (first < 0 || first + std::ssize(out) > values.size()) fail("element {} is outside the tensor", first);
  if (values.type() == ElementType::Complex64 || values.type() == ElementType::Complex128) {
    return dispatch<std::complex<float>, std::complex<double>>(values.type(), [&]<typename T>() {
      std::ranges::transform(values.values<T>().subspan(first, out.size()), out.begin(),
                             [](T value) { return std::abs(std::complex<double>(value)); });
    });
  }
  dispatchReal(values.type(), [&]<typename T>() {
    std::ranges::transform(values.values<T>().subspan(first, out.size()), out.begin(),
                           [](T value) { return toDouble(value); });
  });
}

}  // namespace flatlens
