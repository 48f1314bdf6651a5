#pragma once

#include <memory>
#include <optional>

#include <QString>

#include "core/analysis/tensor_statistics.h"

namespace flatlens {

/// A tensor's elements as the inspector shows them: as stored, or as the real numbers they stand for.
class ShownValues {
 public:
  /// Falls back to the stored elements, and notes why, when the quantization does not fit.
  ShownValues(const Model& model, TensorRef tensor, Array stored, bool wantsReal);

  const Array& stored() const { return stored_; }
  bool isQuantized() const { return real_.has_value(); }
  bool isReal() const { return isReal_; }
  bool isNumeric() const { return hasNumbers(stored_.type()); }
  const QString& note() const { return note_; }
  /// The distance between neighbouring values where all lie on one lattice, as integers do; else zero.
  double step() const { return step_; }

  /// Every `stride`-th element from `first` on.
  void read(int64_t first, int64_t stride, std::span<double> out) const;
  double number(int64_t index) const;
  /// For a cell, with all digits, and with the index and both forms.
  QString shortText(int64_t index) const;
  std::string exactText(int64_t index) const;
  QString describe(int64_t index) const;

  TensorStatistics statistics(const Progress& progress) const;
  /// Its bins hold equally many steps, since uneven ones would draw a comb.
  Histogram histogram(const TensorStatistics& statistics, const Progress& progress) const;
  /// Real values are FLOAT32.
  Array toArray() const { return isReal_ ? real_->toFloat32() : stored_; }

 private:
  Array stored_;
  std::optional<RealValues> real_;
  bool isReal_ = false;
  double step_ = 0;
  QString note_;
};

using ShownValuesPtr = std::shared_ptr<const ShownValues>;

/// A number with all its digits, or a quoted string that a spreadsheet will not take for a formula.
std::string spreadsheetCell(const ShownValues& values, int64_t index);

/// Atomically, as CSV when the path ends in ".csv" and else as .npy. A CSV line holds the last axis, except that a
/// tensor of rank 1 has one element a line.
void saveTensor(const QString& path, const ShownValues& values, const Progress& progress = {});

}  // namespace flatlens
