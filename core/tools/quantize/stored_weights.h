#pragma once

#include "core/rewrite/graph_writer.h"
#include "core/tools/quantize/recipe.h"

namespace flatlens {

// Writing a layer's constants.

/// Gives an operator's input that value. The tensor keeps its id unless others read it too.
void storeInput(GraphWriter& writer, const std::vector<int>& reads, OperatorId op, size_t input, const Array& value,
                const Quantization& quantization = {});

/// A bias in the scale of a layer's sums.
std::pair<Array, Quantization> quantizedBias(const Array& reals, float inputScale, const Quantization& weights,
                                             ElementType type);

/// For an operator whose activations stay float. It may append operators that decode the weights.
void storeWeightsAlone(GraphWriter& writer, const std::vector<int>& reads, OperatorId op, const OperatorRecipe& recipe,
                       const Calibration& calibration);

/// A sequence LSTM without peepholes, a projection or layer normalization.
bool isPlainLstm(const Model& model, OperatorRef ref);
/// Its input and output must be INT8 already.
void storeIntegerLstm(GraphWriter& writer, const std::vector<int>& reads, OperatorId op,
                      const Calibration& calibration);

}  // namespace flatlens
