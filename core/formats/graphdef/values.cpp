#include "core/formats/graphdef/values.h"

#include <map>

#include <flatbuffers/flexbuffers.h>

#include "core/base/limits.h"
#include "core/model/constants.h"
#include "core/tensor/array.h"

namespace flatlens::tf {
namespace {

Shape constantShape(const TensorValue& value) {
  Shape shape;
  for (const TensorShape::Dim& dim : value.tensor_shape().dim()) shape.push_back(toDimension(dim.size()));
  require(shape.size() <= limits::rank, "rank {} is past the limit of {}", shape.size(), limits::rank);
  return shape;
}

/// The values that a constant lists, each of which may be wider than its element.
struct Listed {
  const void* data = nullptr;
  size_t count = 0;
  size_t width = 0;
};

template <typename T>
Listed listed(const google::protobuf::RepeatedField<T>& field, size_t partsPerValue = 1) {
  return {field.data(), field.size() / partsPerValue, sizeof(T) * partsPerValue};
}

Listed listedValues(const TensorValue& value) {
  using enum ElementType;
  switch (elementTypeFor(value.dtype())) {
    case Float32: return listed(value.float_val());
    case Float64: return listed(value.double_val());
    case Int64: return listed(value.int64_val());
    case UInt32: return listed(value.uint32_val());
    case UInt64: return listed(value.uint64_val());
    case Bool: return listed(value.bool_val());
    case Complex64: return listed(value.scomplex_val(), 2);
    case Complex128: return listed(value.dcomplex_val(), 2);
    case Float16:
    case BFloat16: return listed(value.half_val());
    case Float8E4M3:
    case Float8E5M2: return {value.float8_val().data(), value.float8_val().size(), 1};
    default: return listed(value.int_val());
  }
}

Array spreadNumbers(const Listed& values, const ArrayType& type) {
  if (values.count == 0) return Array::zeros(type);
  Array array = Array::uninitialized(type);
  const size_t size = elementSize(type.element);
  uint8_t* elements = array.writableBytes();
  const size_t count = std::min<size_t>(values.count, array.size());
  for (size_t i = 0; i < count; ++i)
    std::memcpy(elements + i * size, static_cast<const uint8_t*>(values.data) + i * values.width, size);
  for (size_t i = count * size; i < array.bytes().size(); ++i) elements[i] = elements[i - size];
  return array;
}

/// Raw strings are all their lengths, then all their text.
std::vector<std::string_view> rawStrings(std::string_view content, int64_t count) {
  require(count <= std::ssize(content), "its data is too short for {} strings", count);
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(content.data()),
                                                static_cast<int>(content.size()));
  std::vector<uint32_t> lengths(count);
  for (uint32_t& length : lengths) require(stream.ReadVarint32(&length), "the lengths of its strings are damaged");
  content.remove_prefix(stream.CurrentPosition());
  std::vector<std::string_view> strings;
  for (const uint32_t length : lengths) {
    require(length <= content.size(), "its data is too short for {} strings", count);
    strings.push_back(content.substr(0, length));
    content.remove_prefix(length);
  }
  return strings;
}

std::vector<std::string_view> stringsOf(const TensorValue& value, int64_t count) {
  if (!value.tensor_content().empty()) return rawStrings(value.tensor_content(), count);
  std::vector<std::string_view> strings(value.string_val().begin(), value.string_val().end());
  const std::string_view last = strings.empty() ? std::string_view() : strings.back();
  strings.resize(count, last);
  return strings;
}

bool hasElements(ElementType type) { return elementSize(type) > 0 && type != ElementType::Resource; }

class AttributeWriter {
 public:
  Bytes write(const Node& node) {
    std::map<std::string, const AttrValue*> values = byName(node.attr());
    if (node.op() == "Const") values.erase("value");
    AttrValue device;
    device.set_s(node.device());
    if (!node.device().empty()) values.try_emplace("device", &device);
    if (values.empty()) return {};
    addMap(values);
    out_.Finish();
    return Bytes::copyOf(out_.GetBuffer());
  }

 private:
  /// The keys of a FlexBuffer are distinct, and end at a NUL.
  static std::map<std::string, const AttrValue*> byName(const Attrs& attributes) {
    std::map<std::string, const AttrValue*> values;
    for (const Attr& entry : attributes) values[entry.key().substr(0, entry.key().find('\0'))] = &entry.value();
    return values;
  }

  void addMap(const std::map<std::string, const AttrValue*>& values) {
    const size_t start = out_.StartMap();
    for (const auto& [name, value] : values) {
      out_.Key(name);
      add(*value);
    }
    out_.EndMap(start);
  }

  void add(const AttrValue& value) {
    switch (value.value_case()) {
      case AttrValue::kList: return add(value.list());
      case AttrValue::kS: return addText(value.s());
      case AttrValue::kI: return out_.Int(value.i());
      case AttrValue::kF: return out_.Float(value.f());
      case AttrValue::kB: return out_.Bool(value.b());
      case AttrValue::kType: return addText(dataTypeName(value.type()));
      case AttrValue::kShape: return add(value.shape());
      case AttrValue::kTensor: return add(value.tensor());
      case AttrValue::kPlaceholder: return addText("$" + value.placeholder());
      case AttrValue::kFunc: return add(value.func());
      case AttrValue::VALUE_NOT_SET: return out_.Null();
    }
  }

  void add(const AttrValue::List& list) {
    const size_t start = out_.StartVector();
    for (const std::string& item : list.s()) addText(item);
    for (const int64_t item : list.i()) out_.Int(item);
    for (const float item : list.f()) out_.Float(item);
    for (const bool item : list.b()) out_.Bool(item);
    for (const int item : list.type()) addText(dataTypeName(item));
    for (const TensorShape& item : list.shape()) add(item);
    for (const TensorValue& item : list.tensor()) add(item);
    for (const FunctionUse& item : list.func()) add(item);
    out_.EndVector(start, false, false);
  }

  void add(const TensorShape& shape) {
    if (shape.unknown_rank()) return addText("unknown rank");
    const size_t start = out_.StartVector();
    for (const TensorShape::Dim& dim : shape.dim()) out_.Int(dim.size());
    out_.EndVector(start, false, false);
  }

  void add(const TensorValue& tensor) { addText(tensor.ShortDebugString()); }

  void add(const FunctionUse& function) {
    if (function.attr().empty()) return addText(function.name());
    const size_t start = out_.StartMap();
    out_.Key("name");
    addText(function.name());
    out_.Key("attr");
    addMap(byName(function.attr()));
    out_.EndMap(start);
  }

  void addText(const std::string& text) { out_.String(text); }

  static std::string dataTypeName(int type) {
    return DataType_IsValid(type) ? DataType_Name(static_cast<DataType>(type)) : fmt::format("DT_{}", type);
  }

  flexbuffers::Builder out_{256, flexbuffers::BUILDER_FLAG_NONE};
};

}  // namespace

ElementType elementTypeFor(DataType type) {
  using enum ElementType;
  constexpr int referenceOffset = 100;
  switch (type > referenceOffset ? type - referenceOffset : static_cast<int>(type)) {
    case DT_FLOAT: return Float32;
    case DT_DOUBLE: return Float64;
    case DT_HALF: return Float16;
    case DT_BFLOAT16: return BFloat16;
    case DT_FLOAT8_E5M2: return Float8E5M2;
    case DT_FLOAT8_E4M3FN: return Float8E4M3;
    case DT_INT4: return Int4;
    case DT_UINT4: return UInt4;
    case DT_INT8:
    case DT_QINT8: return Int8;
    case DT_UINT8:
    case DT_QUINT8: return UInt8;
    case DT_INT16:
    case DT_QINT16: return Int16;
    case DT_UINT16:
    case DT_QUINT16: return UInt16;
    case DT_INT32:
    case DT_QINT32: return Int32;
    case DT_UINT32: return UInt32;
    case DT_INT64: return Int64;
    case DT_UINT64: return UInt64;
    case DT_BOOL: return Bool;
    case DT_STRING: return String;
    case DT_COMPLEX64: return Complex64;
    case DT_COMPLEX128: return Complex128;
    case DT_RESOURCE: return Resource;
    case DT_VARIANT: return Variant;
    default: return unknownElementType;
  }
}

PartialShape shapeFor(const TensorShape& shape) {
  if (shape.unknown_rank()) return std::nullopt;
  Shape sizes;
  for (const TensorShape::Dim& dim : shape.dim())
    sizes.push_back(dim.size() < 0 || dim.size() > INT32_MAX ? -1 : static_cast<int32_t>(dim.size()));
  return sizes;
}

uint64_t repeatedBytes(const TensorValue& value) {
  const ElementType type = elementTypeFor(value.dtype());
  const int64_t count = elementCount(constantShape(value));
  if (!value.tensor_content().empty()) return 0;
  const auto missing = [&](int64_t present) {
    return std::clamp<uint64_t>(std::max(count, present) - present, 0, UINT32_MAX);
  };
  if (type != ElementType::String)
    return hasElements(type) ? missing(static_cast<int64_t>(listedValues(value).count)) * elementSize(type) : 0;
  const size_t lastLength = value.string_val().empty() ? 0 : value.string_val().rbegin()->size();
  return missing(value.string_val_size()) * (lastLength + sizeof(std::string_view));
}

Bytes constantBytes(const TensorValue& value, const std::shared_ptr<const void>& owner) {
  const ArrayType type{elementTypeFor(value.dtype()), constantShape(value)};
  if (type.element == ElementType::String)
    return Array::ofStrings(type.shape, stringsOf(value, elementCount(type.shape))).bytes();
  if (!hasElements(type.element)) return {};
  const std::string& content = value.tensor_content();
  if (content.empty()) return encodeConstant(spreadNumbers(listedValues(value), type));
  const uint64_t needed = type.byteCount();
  require(content.size() == needed, "{} needs {} bytes but has {}", type.text(), needed, content.size());
  const Bytes raw(std::shared_ptr<const uint8_t>(owner, reinterpret_cast<const uint8_t*>(content.data())), needed);
  return encodeConstant(Array(type, raw));
}

Bytes attributeBytes(const Node& node) { return AttributeWriter().write(node); }

}  // namespace flatlens::tf
