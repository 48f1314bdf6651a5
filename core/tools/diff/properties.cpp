#include "core/tools/diff/properties.h"

#include <map>

#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/formats/flatbuffer/npu_bytecode.h"
#include "core/formats/flatbuffer/records.h"
#include "core/schema/field_text.h"
#include "core/schema/flexbuffer.h"
#include "core/tools/diff/fingerprint.h"

namespace flatlens {
namespace {

constexpr size_t longestList = 8;
constexpr size_t longestText = 200;

std::string hashText(std::string_view bytes) { return fmt::format("#{:010x}", fingerprint(bytes) >> 24); }

template <typename T>
std::string listText(const std::vector<T>& items) {
  if (items.size() <= longestList) return fmt::format("{}", fmt::join(items, ","));
  if (std::ranges::count(items, items[0]) == std::ssize(items))
    return fmt::format("{} times {}", items.size(), items[0]);
  const auto [least, most] = std::ranges::minmax(items);
  return fmt::format("{} values from {} to {} {}", items.size(), least, most, hashText(Bytes::copyOf(items).text()));
}

enum class Defaults : uint8_t { Omit, Include };

void addFields(Properties& list, const Record& record, ChangeKind kind, const std::string& prefix,
               Defaults defaults = Defaults::Omit) {
  if (!record) return;
  for (const Field& field : record.type()->fields) {
    const FieldValue* stored = record.stored(field);
    if (field.referent != Referent::None || (!stored && (defaults == Defaults::Omit || field.obsolete))) continue;
    const std::string name = prefix + field.name;
    if (field.kind == FieldKind::Scalar) {
      if (defaults == Defaults::Include || std::get<uint64_t>(*stored) != field.defaultBits)
        list.push_back(
            {field.name == "debug_metadata_index" ? ChangeKind::Meta : kind, name, fieldText(record, field)});
    } else if (const auto* tables = std::get_if<std::vector<Record>>(stored)) {
      for (size_t i = 0; i < tables->size(); ++i) {
        const std::string item = field.kind == FieldKind::TableList ? fmt::format("{}[{}]", name, i) : name;
        const size_t before = list.size();
        addFields(list, (*tables)[i], kind, item + ".");
        if (field.kind == FieldKind::Union || list.size() == before)
          list.push_back({kind, item, (*tables)[i].type()->name});
      }
    } else if (field.kind == FieldKind::ScalarList && field.scalar == ScalarType::Float32) {
      if (const std::vector<float> reals = record.reals(field.name); !reals.empty())
        list.push_back({kind, name, listText(reals)});
    } else if (field.kind == FieldKind::ScalarList && record.bytes(field.name).size() > longestText) {
      list.push_back({kind, name, bytesText(record.bytes(field.name))});
    } else if (std::string text = fieldText(record, field); !text.empty()) {
      list.push_back({kind, name, std::move(text)});
    }
  }
}

/// False once the text is too long, which also ends the walk through a FlexBuffer that repeats its own parts.
bool appendFlexText(std::string& text, const flexbuffers::Reference& value) {
  if (value.IsVector() || value.IsTypedVector() || value.IsFixedTypedVector()) {
    const auto appendItems = [&](const auto& items) {
      text += '[';
      for (size_t i = 0; i < items.size(); ++i) {
        if (i > 0) text += ',';
        if (value.IsMap()) text += fmt::format("{}:", value.AsMap().Keys()[i].AsKey());
        if (text.size() > longestText || !appendFlexText(text, items[i])) return false;
      }
      text += ']';
      return true;
    };
    return value.IsVector()        ? appendItems(value.AsVector())
           : value.IsTypedVector() ? appendItems(value.AsTypedVector())
                                   : appendItems(value.AsFixedTypedVector());
  }
  if (value.IsFloat())
    text += value.AsFloat() == value.AsDouble() ? fmt::format("{:#}", value.AsFloat())
                                                : fmt::format("{:#}", value.AsDouble());
  else if (value.IsBlob())
    text += bytesText(Bytes::copyOf(value.AsBlob().data(), value.AsBlob().size()));
  else if (value.IsString())
    text += '"' + bytesText(Bytes::copyOf(value.AsString().c_str(), value.AsString().size())) + '"';
  else
    text += value.ToString();
  return true;
}

void addCustomOptions(Properties& list, const Operator& op) {
  if (op.customOptions.empty()) return;
  bool allShown = false;
  if (const auto root = verifiedFlexRoot(op.customOptions); root && root->IsMap()) {
    const flexbuffers::Map map = root->AsMap();
    allShown = true;
    for (size_t i = 0; i < map.size(); ++i) {
      const std::string key = map.Keys()[i].AsKey();
      if (key == "bytecode_offset" && !op.bytecode.empty()) continue;
      std::string text;
      if (!appendFlexText(text, map.Values()[i])) {
        allShown = false;
        text += "...";
      }
      list.push_back({ChangeKind::Option, key, std::move(text)});
    }
  }
  if (!allShown) list.push_back({ChangeKind::Option, "custom_options", bytesText(op.customOptions)});
}

void addMetadataEntry(Properties& list, const Model& model, const Metadata& entry) {
  const Buffer* buffer = model.buffers.find(entry.buffer);
  const bool pointsAtBytecode = entry.name == bytecodeMetadataName && !model.appendix.bytecode.empty();
  const Bytes data = pointsAtBytecode ? model.appendix.bytecode : buffer ? buffer->data : Bytes();
  if (entry.name == "TFLITE_METADATA") {
    try {
      const ParsedFlatbuffer parsed = parseFlatbuffer(data, tableType("metadata.ModelMetadata"));
      const size_t before = list.size();
      addFields(list, parsed.root, ChangeKind::Meta, entry.name + ".");
      if (parsed.unknownContent.empty() && list.size() > before) return;
    } catch (const Error&) {
      // Damaged metadata is compared as bytes.
    }
  }
  list.push_back({ChangeKind::Meta, entry.name, bytesText(data)});
}

void addPackedFiles(Properties& list, const Bytes& archive) {
  if (archive.empty()) return;
  try {
    for (const ZipMember& member : readZip(archive))
      list.push_back({ChangeKind::Meta, "packed file " + member.name, bytesText(member.content)});
  } catch (const Error&) {
    list.push_back({ChangeKind::Meta, "damaged packed files", bytesText(archive)});
  }
}

}  // namespace

std::string bytesText(const Bytes& bytes) {
  const std::string_view whole = bytes.text();
  // Converters pad version strings with zeros.
  const std::string_view text = whole.substr(0, whole.find_last_not_of('\0') + 1);
  const bool readable =
      whole.size() <= longestText && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  if (readable && text.size() == whole.size()) return std::string(text);
  if (readable) return fmt::format("{} ({} bytes)", text.empty() ? "blank" : text, whole.size());
  return counted(whole.size(), "byte") + " " + hashText(whole);
}

Properties propertiesOf(const Record& record, ChangeKind kind, const std::string& prefix) {
  Properties list;
  addFields(list, record, kind, prefix);
  return list;
}

Properties propertiesOf(const Operator& op) {
  Properties list{{ChangeKind::Option, "operator", op.type()},
                  {ChangeKind::Option, "version", std::to_string(op.code->version)}};
  if (op.options) list.push_back({ChangeKind::Option, "options", op.options.type()->name});
  addFields(list, op.options, ChangeKind::Option, "", Defaults::Include);
  addCustomOptions(list, op);
  if (!op.bytecode.empty()) list.push_back({ChangeKind::Option, "bytecode", bytesText(op.bytecode)});
  addFields(list, op.rest, ChangeKind::Option, "");
  return list;
}

Properties propertiesOf(const Model& model, const Tensor& tensor) {
  Properties list{{ChangeKind::Name, "name", tensor.name}, {ChangeKind::Type, "type", typeName(tensor.type)}};
  if (!tensor.omitsShape || !tensor.shape.empty())
    list.push_back({ChangeKind::Dimensions, "shape", shapeText(tensor.shape)});
  if (!tensor.shapeSignature.empty())
    list.push_back({ChangeKind::Dimensions, "shape_signature", shapeText(tensor.shapeSignature)});
  if (tensor.hasRank) list.push_back({ChangeKind::Dimensions, "has_rank", "true"});
  if (tensor.isVariable) list.push_back({ChangeKind::Type, "is_variable", "true"});

  const Quantization& quantization = tensor.quantization;
  if (quantization.isAffine()) list.push_back({ChangeKind::Quantized, "scale", listText(quantization.scales)});
  if (!quantization.zeroPoints.empty())
    list.push_back({ChangeKind::Quantized, "zero_point", listText(quantization.zeroPoints)});
  if (quantization.axis != 0 || quantization.isPerChannel())
    list.push_back({ChangeKind::Quantized, "quantized_dimension", std::to_string(quantization.axis)});
  addFields(list, quantization.rest, ChangeKind::Quantized, "");

  addFields(list, tensor.sparsity, ChangeKind::Type, "sparsity.");
  // Where a plan puts a tensor follows from all the others.
  if (!model.format->statedPlan) addFields(list, tensor.rest, ChangeKind::Type, "");
  // LiteRT takes a stored list of no bytes for a constant.
  if (const Buffer* buffer = model.buffers.find(tensor.buffer);
      buffer && tensor.buffer.value != 0 && buffer->data.empty() && buffer->rest.has("data"))
    list.push_back({ChangeKind::Meta, "empty_data", "true"});
  return list;
}

Properties propertiesOf(const Subgraph& subgraph) {
  Properties list{{ChangeKind::Name, "name", subgraph.name}};
  addFields(list, subgraph.rest, ChangeKind::Meta, "");
  return list;
}

Properties propertiesOf(const Model& model) {
  Properties list{{ChangeKind::Meta, "format", std::string(model.format->name)},
                  {ChangeKind::Meta, "description", model.description}};
  addFields(list, model.rest, ChangeKind::Meta, "");
  for (const Metadata& entry : model.metadata) addMetadataEntry(list, model, entry);
  for (const BufferId id : model.metadataBuffers)
    if (const Buffer* buffer = model.buffers.find(id))
      list.push_back({ChangeKind::Meta, "metadata_buffer", bytesText(buffer->data)});
  addPackedFiles(list, model.appendix.archive);
  for (const Bytes& bytes : model.appendix.unclaimed)
    if (bytes.text().find_first_not_of('\0') != std::string_view::npos)
      list.push_back({ChangeKind::Meta, "trailing data", bytesText(bytes)});
  if (!model.unknownContent.empty())
    list.push_back({ChangeKind::Meta, "unknown fields", counted(model.unknownContent.size(), "place")});
  return list;
}

std::vector<PropertyPair> pairProperties(const Properties& a, const Properties& b) {
  std::vector<PropertyPair> pairs;
  std::multimap<std::string_view, size_t> unpaired;  // names may repeat
  for (const Property& property : a) {
    unpaired.emplace(property.name, pairs.size());
    pairs.push_back({property.kind, {property.name, {property.value, std::nullopt}}});
  }
  for (const Property& property : b) {
    const auto first = unpaired.lower_bound(property.name);
    if (first == unpaired.end() || first->first != property.name) {
      pairs.push_back({property.kind, {property.name, {std::nullopt, property.value}}});
    } else {
      pairs[first->second].detail.values[SideB] = property.value;
      unpaired.erase(first);
    }
  }
  return pairs;
}

}  // namespace flatlens
