#include "core/model/model.h"

#include "core/base/text.h"

namespace flatlens {
namespace {

constexpr int32_t customCode = 32;
constexpr std::string_view customPrefix = "CUSTOM:";

}  // namespace

std::string operatorTypeName(int32_t builtin, std::string_view custom) {
  if (builtin == customCode) return fmt::format("{}{}", customPrefix, custom);
  const EnumValue* known = enumType("BuiltinOperator").find(builtin);
  return known ? known->name : fmt::format("UNKNOWN:{}", builtin);
}

OperatorCodePtr makeOperatorCode(std::string_view type, int32_t version) {
  OperatorCode code{.builtin = customCode, .version = version, .type = std::string(type)};
  if (type.starts_with(customPrefix)) {
    code.custom = type.substr(customPrefix.size());
  } else {
    const EnumValue* known = enumType("BuiltinOperator").find(type);
    require(known && known->value != customCode, "'{}' is not an operator type such as CONV_2D or CUSTOM:name",
            printable(type));
    code.builtin = static_cast<int32_t>(known->value);
  }
  return std::make_shared<const OperatorCode>(std::move(code));
}

const Tensor* Model::find(TensorRef ref) const {
  const Subgraph* subgraph = subgraphs.find(ref.subgraph);
  return subgraph ? subgraph->tensors.find(ref.id) : nullptr;
}

const Operator* Model::find(OperatorRef ref) const {
  const Subgraph* subgraph = subgraphs.find(ref.subgraph);
  return subgraph ? subgraph->operators.find(ref.id) : nullptr;
}

SubgraphId Model::mainSubgraph() const {
  for (size_t i = 0; i < subgraphs.idLimit(); ++i)
    if (subgraphs.find(SubgraphId(i))) return SubgraphId(i);
  fail("the model has no subgraph");
}

Bytes Model::storedData(const Tensor& tensor) const {
  const Buffer* buffer = buffers.find(tensor.buffer);
  return buffer ? buffer->data : Bytes();
}

bool Model::isConstant(const Tensor& tensor) const {
  const Buffer* buffer = buffers.find(tensor.buffer);
  return buffer && !buffer->data.empty();
}

std::optional<Bytes> Model::findMetadata(std::string_view name) const {
  for (const Metadata& entry : metadata)
    if (const Buffer* buffer = buffers.find(entry.buffer); buffer && entry.name == name) return buffer->data;
  return std::nullopt;
}

}  // namespace flatlens
