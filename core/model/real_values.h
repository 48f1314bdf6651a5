#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/model/model.h"
#include "core/tensor/array.h"

namespace flatlens {

/// Turns a tensor's stored elements into the real numbers they stand for: per tensor, per channel or blockwise.
/// Without quantization, elements stand for themselves.
class RealValues {
 public:
  /// `value` is the tensor's constant or a value computed for it. Fails when the quantization does not fit it.
  RealValues(const Model& model, TensorRef tensor, Array value);

  const Array& stored() const { return value_; }
  bool isQuantized() const { return !scales_.empty() || blockScales_; }
  double operator[](int64_t index) const;
  /// Fills `out` with the elements from `first` on; far quicker than one at a time.
  void read(int64_t first, std::span<double> out) const;
  /// All of them as FLOAT32.
  Array toFloat32() const;

 private:
  void useBlocks(const Model& model, TensorRef tensor, const Record& details);

  Array value_;
  /// Element i uses entry (i / run_) % scales_.size().
  std::vector<double> scales_;
  std::vector<double> zeroPoints_;
  /// In place of those, as the file stores them: a language model has millions.
  std::optional<Array> blockScales_, blockZeroPoints_;
  int64_t run_ = 1;
};

}  // namespace flatlens
