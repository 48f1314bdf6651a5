#include "core/tools/export/model_json.h"

#include <bit>
#include <cmath>

#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/formats/flatbuffer/metadata_content.h"
#include "core/model/connections.h"
#include "core/model/name_groups.h"
#include "core/model/operator_facts.h"
#include "core/model/references.h"
#include "core/schema/field_text.h"
#include "core/schema/flexbuffer.h"

namespace flatlens {
namespace {

using Json = nlohmann::ordered_json;

std::string dumped(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// JSON has no number for a NaN or an infinity.
Json realJson(double value) { return std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value)); }

Json sizeJson(size_t bytes) {
  Json json;
  json["bytes"] = bytes;
  return json;
}

template <typename Items, typename Convert>
Json listJson(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

/// Accelerators keep whole programs, weights included, in strings.
bool isPlainText(std::string_view text) {
  constexpr size_t longest = 4096;
  return text.size() <= longest && text.find('\0') == std::string_view::npos && validUtf8(text) == text;
}

Json scalarJson(const Field& field, uint64_t bits) {
  if (field.enumType) return field.enumType->nameOf(static_cast<int64_t>(bits));
  if (field.scalar == ScalarType::Float32) return realJson(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (field.scalar == ScalarType::Bool) return bits != 0;
  return field.scalar == ScalarType::UInt64 ? Json(bits) : Json(static_cast<int64_t>(bits));
}

Json tableJson(const Record& record);

Json fieldJson(const Field& field, const FieldValue& value) {
  if (const auto* bits = std::get_if<uint64_t>(&value)) return scalarJson(field, *bits);
  if (const auto* strings = std::get_if<std::vector<Bytes>>(&value))
    return listJson(*strings, [](const Bytes& string) { return string.text(); });
  if (const auto* tables = std::get_if<std::vector<Record>>(&value))
    return field.kind == FieldKind::TableList ? listJson(*tables, tableJson) : tableJson(tables->front());
  const auto& bytes = std::get<Bytes>(value);
  if (field.kind == FieldKind::String) return bytes.text();
  if (field.scalar == ScalarType::UInt8 && !field.enumType) return sizeJson(bytes.size());
  Json list = Json::array();
  for (size_t at = 0; at < bytes.size(); at += scalarSize(field.scalar))
    list.push_back(scalarJson(field, loadScalarBits(bytes, at, field.scalar)));
  return list;
}

/// The stored fields, and the defaults of the other scalars.
Json tableJson(const Record& record) {
  Json json = Json::object();
  for (const Field& field : record.type()->fields) {
    const FieldValue* value = record.stored(field);
    if (value && field.kind == FieldKind::Union) json[field.name + "_type"] = record.table(field.name).type()->name;
    if (value)
      json[field.name] = fieldJson(field, *value);
    else if (field.kind == FieldKind::Scalar && !field.obsolete)
      json[field.name] = scalarJson(field, field.defaultBits);
  }
  return json;
}

/// A FlexBuffer can point at one value many times over, so the values that are read are counted.
class FlexJson {
 public:
  static Json of(const Bytes& bytes) {
    const std::optional<flexbuffers::Reference> root = verifiedFlexRoot(bytes);
    // Three arbitrary bytes can pass for a scalar.
    if (!root || !root->IsAnyVector()) return {};
    FlexJson reader;
    Json json = reader.value(*root, 0);
    return reader.room_ > 0 ? std::move(json) : Json();
  }

 private:
  template <typename Items>
  Json list(const Items& items, int depth) {
    Json json = Json::array();
    for (size_t i = 0; i < items.size() && room_ > 0; ++i) json.push_back(value(items[i], depth + 1));
    return json;
  }

  Json value(const flexbuffers::Reference& item, int depth) {
    constexpr int deepest = 64;
    room_ = depth > deepest ? 0 : room_ - 1;
    if (item.IsMap()) {
      Json json = Json::object();
      const flexbuffers::Map map = item.AsMap();
      for (size_t i = 0; i < map.size() && room_ > 0; ++i)
        json[map.Keys()[i].AsKey()] = value(map.Values()[i], depth + 1);
      return json;
    }
    if (item.IsVector()) return list(item.AsVector(), depth);
    if (item.IsTypedVector()) return list(item.AsTypedVector(), depth);
    if (item.IsFixedTypedVector()) return list(item.AsFixedTypedVector(), depth);
    if (item.IsBool()) return item.AsBool();
    if (item.IsFloat()) return realJson(item.AsDouble());
    if (item.IsInt()) return item.AsInt64();
    if (item.IsUInt()) return item.AsUInt64();
    if (item.IsBlob()) return sizeJson(item.AsBlob().size());
    if (item.IsNull()) return {};
    const std::string_view text(item.AsString().c_str(), item.AsString().size());
    return isPlainText(text) ? Json(text) : sizeJson(text.size());
  }

  int room_ = 20'000;
};

Json tensorListJson(SubgraphId subgraph, const std::vector<TensorId>& ids) {
  return listJson(ids, [&](TensorId id) { return id ? Json(referenceText(TensorRef{subgraph, id})) : Json(); });
}

Json operatorJson(const Model& model, OperatorRef ref) {
  const Operator& op = model[ref];
  Json json;
  json["id"] = referenceText(ref);
  json["type"] = op.type();
  json["version"] = op.code->version;
  json["name"] = operatorName(model.subgraphs[ref.subgraph], op);
  json["inputs"] = tensorListJson(ref.subgraph, op.inputs);
  json["outputs"] = tensorListJson(ref.subgraph, op.outputs);
  if (!op.intermediates.empty()) json["intermediates"] = tensorListJson(ref.subgraph, op.intermediates);
  if (op.options) {
    json["options_type"] = op.options.type()->name;
    json["options"] = tableJson(op.options);
  }
  if (!op.customOptions.empty()) {
    json["custom_options_bytes"] = op.customOptions.size();
    json["custom_options"] = FlexJson::of(op.customOptions);
  }
  for (const SubgraphCall& call : calledSubgraphs(op)) json["calls"][call.role] = call.subgraph.value;
  return json;
}

Json quantizationJson(const Quantization& quantization) {
  Json json = quantization.rest ? tableJson(quantization.rest) : Json::object();
  json.erase("quantized_dimension");
  if (!quantization.isAffine()) return json;
  json["scale"] = listJson(quantization.scales, realJson);
  json["zero_point"] = quantization.zeroPoints;
  json["axis"] = quantization.axis;
  return json;
}

/// The positions of the stored elements are data, as the elements are.
Json sparsityJson(const Record& sparsity) {
  Json json;
  json["traversal_order"] = sparsity.integers("traversal_order");
  json["block_map"] = sparsity.integers("block_map");
  json["dimensions"] = listJson(sparsity.tables("dim_metadata"), [](const Record& dimension) {
    Json entry;
    entry["format"] = dimension.enumName("format");
    entry["dense_size"] = dimension.integer("dense_size");
    return entry;
  });
  return json;
}

Json tensorEntryJson(const Model& model, TensorRef ref) {
  const Tensor& tensor = model[ref];
  Json json;
  json["id"] = referenceText(ref);
  json["name"] = tensor.name;
  json["type"] = typeName(tensor.type);
  json["shape"] = tensor.shape;
  if (!tensor.shapeSignature.empty()) json["shape_signature"] = tensor.shapeSignature;
  json["has_rank"] = tensor.hasRank || !tensor.shape.empty();
  json["constant"] = model.isConstant(tensor);
  json["variable"] = tensor.isVariable;
  if (model.isConstant(tensor)) json["buffer"] = tensor.buffer.value;
  json["bytes"] = model.storedData(tensor).size();
  if (Json entry = quantizationJson(tensor.quantization); !entry.empty()) json["quantization"] = std::move(entry);
  if (tensor.sparsity) json["sparsity"] = sparsityJson(tensor.sparsity);
  return json;
}

Json metadataJson(ExportSubject& subject, const Metadata& entry) {
  const Buffer* buffer = subject.model()->buffers.find(entry.buffer);
  Json json;
  json["name"] = entry.name;
  json["bytes"] = buffer ? buffer->data.size() : 0;
  try {
    if (const Record content = decodeMetadata(*subject.model(), entry); content.is("decoded.Text"))
      json["text"] = content.text("text");
    else if (content)
      json["content"] = tableJson(content);
  } catch (const Error& error) {
    subject.notify(fmt::format("the content of {} is not listed: {}", printable(entry.name), error.what()));
  }
  return json;
}

Json packedFilesJson(ExportSubject& subject) {
  Json files = Json::array();
  const Bytes& archive = subject.model()->appendix.archive;
  try {
    for (const ZipMember& member : archive.empty() ? std::vector<ZipMember>() : readZip(archive)) {
      files.emplace_back()["name"] = member.name;
      files.back()["bytes"] = member.content.size();
    }
  } catch (const Error& error) {
    subject.notify(fmt::format("the packed files are not listed: {}", error.what()));
  }
  return files;
}

/// Leaves the object open for more fields.
void appendOpened(std::string& text, const Json& object) {
  text += dumped(object);
  text.pop_back();
}

void appendSubgraph(std::string& text, const ExportSubject& subject, SubgraphId id) {
  const Model& model = *subject.model();
  const Subgraph& subgraph = model.subgraphs[id];
  Json head;
  head["index"] = id.value;
  head["name"] = subgraph.name;
  head["inputs"] = tensorListJson(id, subgraph.inputs);
  head["outputs"] = tensorListJson(id, subgraph.outputs);
  appendOpened(text, head);
  const auto appendLine = [&](const Json& entry) {
    subject.progress().throwIfCancelled();
    text.append(text.back() == '[' ? "\n" : ",\n").append(dumped(entry));
  };
  text += ",\n\"operators\":[";
  for (const OperatorId op : subgraph.order) appendLine(operatorJson(model, {id, op}));
  text += "],\n\"tensors\":[";
  for (const TensorId tensor : subgraph.tensors.ids()) appendLine(tensorEntryJson(model, {id, tensor}));
  text += "]}";
}

}  // namespace

std::string structureJson(ExportSubject& subject) {
  const Model& model = *subject.model();
  Json head;
  head["version"] = 1;
  head["format"] = model.format->name;
  head["description"] = model.description;
  head["op_counts"] = countOperatorsByType(model, subject.subgraphs());
  head["signatures"] = subject.part() ? Json::array() : listJson(model.signatures, signatureJson);
  head["metadata"] = listJson(model.metadata, [&](const Metadata& entry) { return metadataJson(subject, entry); });
  head["files"] = packedFilesJson(subject);
  head["unknown_content"] = model.unknownContent;
  std::string text;
  appendOpened(text, head);
  text += ",\n\"subgraphs\":[";
  for (const SubgraphId id : subject.subgraphs()) {
    text += text.back() == '[' ? "\n" : ",\n";
    appendSubgraph(text, subject, id);
  }
  return printableJson(text) + "]}\n";
}

Json signatureJson(const Signature& signature) {
  // An ordered object would search all its keys for each new one.
  const auto references = [&](const std::vector<SignatureEntry>& entries) {
    Json::object_t named;
    std::map<std::string_view, size_t> places;
    for (const SignatureEntry& entry : entries) {
      const auto [place, isNew] = places.emplace(entry.name, named.size());
      if (isNew) named.emplace_back(entry.name, "");
      named.begin()[place->second].second = referenceText(TensorRef{signature.subgraph, entry.tensor});
    }
    return named;
  };
  return {{"key", signature.key},
          {"subgraph", signature.subgraph.value},
          {"inputs", references(signature.inputs)},
          {"outputs", references(signature.outputs)}};
}

std::string optionsText(const Operator& op) {
  std::vector<std::string> parts;
  if (op.options) {
    for (const Field& field : op.options.type()->fields) {
      const FieldValue* value = op.options.stored(field);
      if (!value && (field.obsolete || field.kind != FieldKind::Scalar)) continue;
      const bool isSimple = field.kind == FieldKind::Scalar || field.kind == FieldKind::String;
      parts.push_back(field.name + '=' + (isSimple ? fieldText(op.options, field) : dumped(fieldJson(field, *value))));
    }
  }
  if (const Json custom = FlexJson::of(op.customOptions); custom.is_object()) {
    for (const auto& entry : custom.items()) parts.push_back(entry.key() + '=' + dumped(entry.value()));
  } else if (!op.customOptions.empty()) {
    parts.push_back(fmt::format("custom_options_bytes={}", op.customOptions.size()));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace flatlens
