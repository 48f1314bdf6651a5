#include "tests/support/model_builder.h"

#include "core/formats/model_file.h"
#include "core/model/constants.h"

namespace flatlens::test {

ModelBuilder::ModelBuilder(const Format* format) {
  model_.format = format;
  model_.buffers.add({});
  beginSubgraph("main");
}

SubgraphId ModelBuilder::beginSubgraph(const std::string& name) {
  return current_ = model_.subgraphs.add({.name = name});
}

TensorId ModelBuilder::tensor(const std::string& name, const ArrayType& type, const Quantization& quantization) {
  return subgraph().tensors.add(
      {.name = name, .type = type.element, .shape = type.shape, .hasRank = true, .quantization = quantization});
}

TensorId ModelBuilder::input(const std::string& name, const ArrayType& type, const Quantization& quantization) {
  const TensorId id = tensor(name, type, quantization);
  subgraph().inputs.push_back(id);
  return id;
}

TensorId ModelBuilder::constant(const std::string& name, const Array& value, const Quantization& quantization) {
  const TensorId id = tensor(name, value.arrayType(), quantization);
  subgraph().tensors.edit(id).buffer = model_.buffers.add({.data = encodeConstant(value)});
  return id;
}

OperatorId ModelBuilder::op(std::string_view type, std::vector<TensorId> inputs, std::vector<TensorId> outputs,
                            Record options) {
  const OperatorId id = subgraph().operators.add({.code = makeOperatorCode(type),
                                                  .inputs = std::move(inputs),
                                                  .outputs = std::move(outputs),
                                                  .options = std::move(options)});
  subgraph().order.push_back(id);
  return id;
}

Bytes fileBytes(const Model& model) {
  std::string file;
  for (const Bytes& piece : serializeModel(model)) file += piece.text();
  return Bytes::copyOf(file);
}

}  // namespace flatlens::test
