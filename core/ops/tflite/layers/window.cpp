#include "core/ops/tflite/layers/window.h"

#include "core/ops/op_spec.h"

namespace flatlens {

WindowAxis slideWindow(int32_t input, int64_t filter, int64_t stride, int64_t dilation, bool samePadding) {
  require(filter > 0, "its window has the size {}, which must be positive", filter);
  require(stride > 0, "its stride is {}, which must be positive", stride);
  require(dilation > 0, "its dilation is {}, which must be positive", dilation);
  WindowAxis axis{input, toDimension(filter), toDimension(stride), toDimension(dilation)};
  const int64_t span = toDimension(axis.span());
  const int64_t output = (input + stride - (samePadding ? 1 : span)) / stride;
  require(output >= 0, "its window spans {} elements but its input has only {}", span, input);
  axis.output = toDimension(output);
  axis.padding = toDimension(std::max<int64_t>((output - 1) * stride + span - input, 0) / 2);
  return axis;
}

bool hasSamePadding(const Record& options) {
  const int64_t padding = options.integer("padding");
  require(padding == 0 || padding == 1, "its padding is {}, which is neither SAME nor VALID", padding);
  return padding == 0;
}

PackedWindowOptions packedWindowOptions(const Operator& op, bool pooling) {
  std::vector<int32_t> fields = op.customOptions.toVector<int32_t>();
  const size_t needed = pooling ? 6 : 3;
  require(fields.size() >= needed, "its custom options have {} bytes but need {}", op.customOptions.size(), 4 * needed);
  // The C enumeration keeps 0 for "unknown".
  require(fields[0] == 1 || fields[0] == 2, "its padding is {}, which is neither SAME (1) nor VALID (2)", fields[0]);
  fields.resize(6);
  return {fields[0] == 1, fields[1], fields[2], fields[3], fields[4], fields[5]};
}

}  // namespace flatlens
