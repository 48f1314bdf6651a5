#include "core/ops/op_context.h"

#include "core/ops/op_spec.h"

namespace flatlens {

OpContext::OpContext(const Model& model, OperatorRef ref, const OpSpec& spec, std::span<const Operand> inputs)
    : model_(model),
      subgraph_(model.subgraphs[ref.subgraph]),
      ref_(ref),
      op_(subgraph_.operators[ref.id]),
      spec_(spec),
      inputs_(inputs) {}

const Record& OpContext::options() const {
  static const Record missing;
  return op_.options.is(spec_.options) ? op_.options : missing;
}

const Shape& OpContext::shapeOfRank(int index, int rank) const {
  if (this->rank(index) != rank)
    fail("its {} must have rank {} but has the shape {}", spec_.inputRole(index), rank, shapeText(shape(index)));
  return shape(index);
}

const Array& OpContext::value(int index) const {
  const Operand& input = operand(index);
  if (!input.value) throw ValueNotKnown();
  readVaryingValue_ |= !input.constant;
  return *input.value;
}

int64_t OpContext::integer(int index) const {
  if (elementCount(shape(index)) != 1)
    fail("its {} must be one number but has the shape {}", spec_.inputRole(index), shapeText(shape(index)));
  return integers(index).front();
}

const Tensor& OpContext::declaredOutput(int index) const {
  if (index < 0 || index >= outputCount() || !op_.outputs[index]) fail("its {} is missing", spec_.outputRole(index));
  return subgraph_.tensors[op_.outputs[index]];
}

void OpContext::failOmitted(int index) const { fail("its {} (input {}) is missing", spec_.inputRole(index), index); }

}  // namespace flatlens
