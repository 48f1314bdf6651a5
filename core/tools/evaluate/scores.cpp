#include "core/tools/evaluate/scores.h"

#include <bit>
#include <numeric>

namespace flatlens {

std::pair<double, double> Rate::interval() const {
  constexpr double z = 1.959963984540054;
  if (count == 0) return {0, 1};
  const double n = static_cast<double>(count), p = value();
  const double middle = p + z * z / (2 * n), half = z * std::sqrt(p * (1 - p) / n + z * z / (4 * n * n));
  return {std::max((middle - half) / (1 + z * z / n), 0.0), std::min((middle + half) / (1 + z * z / n), 1.0)};
}

std::map<int64_t, ClassRates> ratesByClass(const Confusion& confusion) {
  std::map<int64_t, ClassRates> rates;
  for (const auto& [cell, count] : confusion)
    for (Rate* rate : {&rates[cell.first].recall, &rates[cell.second].precision}) {
      rate->count += count;
      rate->hits += cell.first == cell.second ? count : 0;
    }
  return rates;
}

void ThresholdCurve::add(double score, bool isPositive) {
  constexpr uint32_t droppedBits = (1 << 11) - 1;
  ++counts_[std::bit_cast<float>(std::bit_cast<uint32_t>(static_cast<float>(score)) & ~droppedBits)][isPositive];
}

std::vector<ThresholdCurve::Point> ThresholdCurve::points() const {
  Point point{};
  for (const auto& [score, counts] : counts_) {
    point.falsePositives.count += counts[0];
    point.truePositives.count += counts[1];
  }
  std::vector<Point> points;
  for (const auto& [score, counts] : counts_) {
    point.threshold = score;
    point.falsePositives.hits += counts[0];
    point.truePositives.hits += counts[1];
    points.push_back(point);
  }
  return points;
}

std::optional<double> ThresholdCurve::area() const {
  double area = 0;
  Point last{};
  for (const Point& point : points()) {
    area += (point.falsePositives.value() - last.falsePositives.value()) *
            (point.truePositives.value() + last.truePositives.value()) / 2;
    last = point;
  }
  return last.truePositives.count > 0 && last.falsePositives.count > 0 ? std::optional(area) : std::nullopt;
}

void RegressionError::add(std::span<const double> answers, std::span<const double> given) {
  addErrors(stats, answers, given);
  sumOfAnswers = std::accumulate(answers.begin(), answers.end(), sumOfAnswers);
}

void addErrors(ErrorStats& stats, std::span<const double> a, std::span<const double> b) {
  for (size_t i = 0; i < a.size(); ++i) {
    const double error = std::abs(a[i] - b[i]);
    ++stats.count;
    stats.differing += error != 0;
    stats.largest = std::max(stats.largest, error);
    stats.sumOfErrors += error;
    stats.squaredErrors += error * error;
    stats.squaresOfA += a[i] * a[i];
  }
}

}  // namespace flatlens
