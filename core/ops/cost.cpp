#include "core/ops/cost.h"

#include <algorithm>
#include <limits>

namespace flatlens {

double sizeOf(const Shape& shape) {
  double size = 1;
  for (const int32_t axis : shape) size *= std::max(axis, 0);
  return size;
}

double axisSize(const Shape& shape, int axis) {
  const int64_t index = axis < 0 ? axis + std::ssize(shape) : axis;
  return index >= 0 && index < std::ssize(shape) ? std::max(shape[index], 0) : 0;
}

double sizeWithout(const Shape& shape, int axis) {
  const double size = axisSize(shape, axis);
  return size > 0 ? sizeOf(shape) / size : 0;
}

double costOfMatrices(const OpContext& context, std::initializer_list<int> matrices) {
  double count = 0;
  for (const int matrix : matrices)
    if (context.hasInput(matrix)) count += sizeWithout(context.shape(0), -1) * sizeOf(context.shape(matrix));
  return count;
}

int64_t multiplyAccumulates(const OpContext& context, const OutputTypes& outputs) {
  const OpSpec& spec = context.spec();
  if (!spec.cost || !context.hasInput(0) || !context.hasInput(spec.dataInput) || outputs.empty()) return 0;
  if (spec.category == Category::Layer && !context.hasInput(1)) return 0;
  const double count = spec.cost(context, outputs.front().shape);
  return count < 0x1p63 ? static_cast<int64_t>(count) : std::numeric_limits<int64_t>::max();
}

int64_t declaredMultiplyAccumulates(const Model& model, OperatorRef ref) {
  const Subgraph& subgraph = model.subgraphs[ref.subgraph];
  const Operator& op = model[ref];
  const OpSpec& spec = opSpec(op.type());
  const Tensor* output = op.outputs.empty() ? nullptr : subgraph.tensors.find(op.outputs.front());
  if (!output || !spec.cost) return 0;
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
