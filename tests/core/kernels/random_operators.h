#pragma once

#include <random>

#include "single_operator.h"

namespace flatlens::test {

/// Draws valid operators with random sizes, options, types, quantization and values. Sizes straddle the widths of
/// vectors, and some are large enough to be spread over threads. Some floats are NaN or infinite.
class RandomOperators {
 public:
  explicit RandomOperators(unsigned seed) : random_(seed) {}

  SingleOperator next(const std::string& type);
  int32_t between(int32_t low, int32_t high) { return low + static_cast<int32_t>(random_() % (high - low + 1)); }

 private:
  bool oneIn(int32_t count) { return between(1, count) == 1; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int32_t>(choices.size()) - 1)];
  }
  int32_t channelCount() { return oneIn(3) ? 8 * between(1, 12) : between(1, oneIn(2) ? 8 : 70); }
  int32_t extent(int32_t least) { return least + between(0, large_ ? 40 : 9); }
  Array values(ElementType type, const Shape& shape);
  Quantization quantization(ElementType type, float scale, int32_t channels = 1);
  Record windowOptions(std::string_view table);

  SingleOperator convolution(const std::string& type);
  SingleOperator volumeConvolution(const std::string& type);
  SingleOperator matrixProduct(const std::string& type);
  SingleOperator withLayerOperands(SingleOperator op, const Shape& input, const Shape& weights, int32_t channels,
                                   const std::string& type);
  SingleOperator pooling(const std::string& type);
  SingleOperator resize();
  SingleOperator binary(const std::string& type);
  SingleOperator quantize();
  SingleOperator argExtreme(const std::string& type);

  std::mt19937 random_;
  bool large_ = false;
};

}  // namespace flatlens::test
