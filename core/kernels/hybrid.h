#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/tensor/array.h"

// A hybrid operator has float activations and integer weights. It quantizes each row of activations to 8 bits as it
// runs, multiplies in integers and scales the sums back.
namespace flatlens {

/// real = scale * (stored - zeroPoint). A row of zeros has the scale 1.
struct RowScale {
  float scale = 1;
  int32_t zeroPoint = 0;
};

enum class RowRule : uint8_t {
  Symmetric,   ///< spans [-127, 127] with no zero point
  Asymmetric,  ///< spans [-128, 127]
  TiesToEven,  ///< asymmetric too, in float32 throughout
};

/// How a row whose values and zero span that range is quantized: each value times `gain`, plus the zero point, rounded
/// and limited to [lowest, 127]. With ties to even, the zero point is added after the rounding.
struct RowPlan {
  RowScale scale;
  float gain = 0;
  float lowest = -128;
};
RowPlan planRow(float lowest, float highest, RowRule rule);

RowScale quantizeRow(std::span<const float> row, std::span<int8_t> quantized, RowRule rule);

struct QuantizedRows {
  std::vector<int8_t> values;  ///< in the places of the floats
  std::vector<RowScale> rows;
};

/// Quantizes each row of a [rowCount, length] matrix. With a `step` above 1, `values` is [rowCount / step, length,
/// step] and the rows run along the middle axis.
QuantizedRows quantizeRows(std::span<const float> values, int64_t rowCount, RowRule rule, int64_t step = 1);

/// The weights of a hybrid operator. Old converters stored signed bytes in UINT8 tensors, and LiteRT reads them so.
std::span<const int8_t> hybridWeights(const Array& weights);

}  // namespace flatlens
