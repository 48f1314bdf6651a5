#include "core/tools/convert/graphdef/node.h"

#include <unordered_map>

#include "core/base/text.h"
#include "core/schema/flexbuffer.h"

namespace flatlens::lowering {
namespace {

/// The reader wrote these bytes, so they need no verifying.
flexbuffers::Reference attributeOfKind(const Bytes& bytes, const char* name,
                                       bool (flexbuffers::Reference::*isOfKind)() const, std::string_view kind) {
  if (bytes.empty()) return {};
  const flexbuffers::Reference value = flexbuffers::GetRoot(bytes.data(), bytes.size()).AsMap()[name];
  require(value.IsNull() || (value.*isOfKind)(), "its attribute {} is not {}", name, kind);
  return value;
}

}  // namespace

int64_t Attributes::integer(const char* name, int64_t fallback) const {
  const auto value = attributeOfKind(bytes_, name, &flexbuffers::Reference::IsInt, "a whole number");
  return value.IsNull() ? fallback : flexInteger(value);
}

float Attributes::real(const char* name, float fallback) const {
  const auto value = attributeOfKind(bytes_, name, &flexbuffers::Reference::IsFloat, "a real number");
  return value.IsNull() ? fallback : value.AsFloat();
}

bool Attributes::flag(const char* name, bool fallback) const {
  const auto value = attributeOfKind(bytes_, name, &flexbuffers::Reference::IsBool, "true or false");
  return value.IsNull() ? fallback : value.AsBool();
}

std::string Attributes::text(const char* name, std::string_view fallback) const {
  const auto value = attributeOfKind(bytes_, name, &flexbuffers::Reference::IsString, "a text");
  return value.IsNull() ? std::string(fallback) : value.AsString().str();
}

std::vector<int64_t> Attributes::integers(const char* name, std::vector<int64_t> fallback) const {
  const auto value = attributeOfKind(bytes_, name, &flexbuffers::Reference::IsVector, "a list");
  if (value.IsNull()) return fallback;
  const flexbuffers::Vector items = value.AsVector();
  std::vector<int64_t> list(items.size());
  for (size_t i = 0; i < list.size(); ++i) list[i] = flexInteger(items[i]);
  return list;
}

Value* Node::listInput(size_t index) const {
  require(index < inputs_.size(), "it has only {}", counted(inputs_.size(), "input"));
  return inputs_[index];
}

Value* Node::input(size_t index) const {
  Value* value = listInput(index);
  require(!value->blankLength, "it reads a list that nothing was written to");
  return value;
}

Values Node::inputs() const {
  for (size_t i = 0; i < inputs_.size(); ++i) input(i);
  return inputs_;
}

Value* Node::floatInput(size_t index) const {
  Value* value = input(index);
  require(value->constant || value->element() == ElementType::Float32, "TFLite has it for FLOAT32, not for {}",
          value->element());
  return value;
}

const Array& Node::constantInput(size_t index, std::string_view role) const {
  require(input(index)->constant != nullptr, "its {} must be a constant", role);
  return *input(index)->constant;
}

int64_t Node::constantInteger(size_t index, std::string_view role) const {
  const Array& value = constantInput(index, role);
  require(value.size() == 1, "its {} must be one number", role);
  return value.integers()[0];
}

size_t Node::outputCount() const {
  return node_.outputs.size() - (isControlTensor(graph_.tensors[node_.outputs.back()]) ? 1 : 0);
}

ElementType Node::outputType(size_t index) const {
  const ElementType type = index < outputCount() ? graph_.tensors[node_.outputs[index]].type : unknownElementType;
  require(type != unknownElementType, "the type of its output is not known");
  return type;
}

const NodeRule* findNodeRule(std::string_view nodeType) {
  static const auto byType = [] {
    std::unordered_map<std::string_view, NodeRule> rules;
    for (const auto family : {audioNodeRules, layerNodeRules, listNodeRules, mathNodeRules, shapeNodeRules})
      for (const NodeRule& rule : family())
        for (const std::string_view type : split(rule.nodeTypes, ' ')) rules.emplace(type, rule);
    return rules;
  }();
  const auto found = byType.find(nodeType);
  return found == byType.end() ? nullptr : &found->second;
}

}  // namespace flatlens::lowering
