#include "core/ops/cost.h"

#include <algorithm>
#include <limits>

namespace flatlens {
namespace {

/// Counts are doubles on the way, which cannot overflow and are exact up to 2^53.
double sizeOf(const Shape& shape) {
  double size = 1;
  for (const int32_t axis : shape) size *= std::max(axis, 0);
  return size;
}

/// The size of one axis, which may count from the end; zero when there is no such axis.
double axisSize(const Shape& shape, int axis) {
  const int64_t index = axis < 0 ? axis + std::ssize(shape) : axis;
  return index >= 0 && index < std::ssize(shape) ? std::max(shape[index], 0) : 0;
}

double sizeWithout(const Shape& shape, int axis) {
  const double size = axisSize(shape, axis);
  return size > 0 ? sizeOf(shape) / size : 0;
}

/// The inputs that every step of a recurrent layer multiplies by; none for other operators.
std::vector<int> weightMatrices(const OpContext& c) {
  const std::string& type = c.op().type();
  if (type == "LSTM" && c.inputCount() == 5) return {2};
  if (type == "LSTM" || type == "UNIDIRECTIONAL_SEQUENCE_LSTM") return {1, 2, 3, 4, 5, 6, 7, 8, 16};
  if (type == "BIDIRECTIONAL_SEQUENCE_LSTM")
    return {1, 2, 3, 4, 5, 6, 7, 8, 16, 18, 19, 20, 21, 22, 23, 24, 25, 33, 40, 41, 42, 43, 44, 45, 46, 47};
  if (type == "RNN" || type == "UNIDIRECTIONAL_SEQUENCE_RNN" || type == "SVDF") return {1, 2};
  if (type == "BIDIRECTIONAL_SEQUENCE_RNN") return {1, 2, 5, 6, 10, 11};
  if (type == "GRU") return {1, 3};
  return {};
}

double productCount(const OpContext& c, const Shape& output) {
  const std::string& type = c.op().type();
  const Shape& weights = c.shape(1);
  if (type == "CONV_2D" || type == "FULLY_CONNECTED") return sizeOf(output) * sizeWithout(weights, 0);
  if (type == "DEPTHWISE_CONV_2D" || type == "CONV_3D") return sizeOf(output) * sizeWithout(weights, -1);
  if (type == "BATCH_MATMUL") return sizeOf(output) * axisSize(weights, c.options().flag("adj_y") ? -1 : -2);
  if (type == "CUSTOM:Convolution2DTransposeBias") return sizeOf(c.shape(0)) * sizeWithout(weights, -1);
  if (type == "TRANSPOSE_CONV" || type == "CONV_3D_TRANSPOSE")
    return c.hasInput(2) ? sizeOf(c.shape(2)) * sizeWithout(weights, -1) : 0;
  return 0;
}

}  // namespace

int64_t multiplyAccumulates(const OpContext& context, const OutputTypes& outputs) {
  if (!context.hasInput(0) || outputs.empty()) return 0;
  double count = context.hasInput(1) ? productCount(context, outputs.front().shape) : 0;
  for (const int matrix : weightMatrices(context))
    if (context.hasInput(matrix)) count += sizeWithout(context.shape(0), -1) * sizeOf(context.shape(matrix));
  return count < 0x1p63 ? static_cast<int64_t>(count) : std::numeric_limits<int64_t>::max();
}

int64_t declaredMultiplyAccumulates(const Model& model, OperatorRef ref) {
  const Subgraph& subgraph = model.subgraphs[ref.subgraph];
  const Operator& op = model[ref];
  const OpSpec& spec = opSpec(op.type());
  const Tensor* output = op.outputs.empty() ? nullptr : subgraph.tensors.find(op.outputs.front());
  if (!output || (spec.category != Category::Layer && spec.category != Category::Recurrent)) return 0;
  std::vector<ArrayType> types(op.inputs.size());
  std::vector<Operand> operands(op.inputs.size());
  for (size_t i = 0; i < op.inputs.size(); ++i)
    if (const Tensor* tensor = subgraph.tensors.find(op.inputs[i])) {
      types[i] = tensor->arrayType();
      operands[i] = {tensor, &types[i]};
    }
  return multiplyAccumulates(OpContext(model, ref, spec, operands), {output->arrayType()});
}

}  // namespace flatlens
