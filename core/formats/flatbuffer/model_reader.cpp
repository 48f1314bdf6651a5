#include "core/formats/flatbuffer/appendix.h"
#include "core/formats/flatbuffer/model_schema.h"
#include "core/formats/flatbuffer/npu_bytecode.h"
#include "core/formats/flatbuffer/records.h"
#include "core/formats/registry.h"
#include "core/model/references.h"

namespace flatlens {
namespace {

// These move a field from a record into the model. An empty list or a stored zero stays in the record, so that a
// save stores it again.

Bytes liftBytes(Record& record, std::string_view name) {
  Bytes bytes = record.bytes(name);
  if (!bytes.empty()) record.take(name);
  return bytes;
}

std::string liftText(Record& record, std::string_view name) { return std::string(liftBytes(record, name).text()); }

int64_t liftInteger(Record& record, std::string_view name) {
  const int64_t value = record.integer(name);
  if (value != 0) record.take(name);
  return value;
}

std::vector<Record> liftTables(Record& record, std::string_view name) {
  return record.tables(name).empty() ? std::vector<Record>() : std::get<std::vector<Record>>(*record.take(name));
}

Record liftTable(Record& record, std::string_view name) {
  std::vector<Record> tables = liftTables(record, name);
  return tables.empty() ? Record() : std::move(tables.front());
}

TensorId tensorIdAt(int64_t index, size_t tensorCount) {
  return index >= -1 && index < static_cast<int64_t>(tensorCount) ? TensorId(index) : danglingId(index);
}

std::vector<TensorId> liftTensorIds(Record& record, std::string_view name, size_t tensorCount) {
  const std::vector<int32_t> indices = liftBytes(record, name).toVector<int32_t>();
  std::vector<TensorId> ids(indices.size());
  std::ranges::transform(indices, ids.begin(), [&](int32_t index) { return tensorIdAt(index, tensorCount); });
  return ids;
}

class ModelReader {
 public:
  ModelReader(const Bytes& file, const Format* format)
      : parsed_(parseFlatbuffer(file, schemaOf(format).model)), appendix_(file, parsed_.end) {
    model_.format = format;
  }

  Model read() {
    Record& root = parsed_.root;
    model_.description = liftText(root, "description");
    forEach(root, "buffers", [&](Record& buffer) { model_.buffers.add(readBuffer(buffer)); });
    forEach(root, "operator_codes", [&](Record& code) { model_.operatorCodes.push_back(readCode(code)); });
    forEach(root, "subgraphs", [&](Record& subgraph) { model_.subgraphs.add(readSubgraph(subgraph)); });
    forEach(root, "signature_defs", [&](Record& signature) { model_.signatures.push_back(readSignature(signature)); });
    forEach(root, "metadata", [&](Record& entry) { readMetadata(entry); });
    for (const int32_t index : liftBytes(root, "metadata_buffer").toVector<int32_t>())
      model_.metadataBuffers.push_back(within("damaged at metadata_buffer", [&] { return bufferAt(index); }));
    appendix_.finish(model_.appendix);
    model_.unknownContent = std::move(parsed_.unknownContent);
    model_.rest = std::move(root);
    return std::move(model_);
  }

 private:
  /// Lifts a list of tables and reads each, putting its place into any message as the flatbuffer reader does.
  template <typename ReadItem>
  static void forEach(Record& parent, std::string_view name, ReadItem readItem) {
    std::vector<Record> items = liftTables(parent, name);
    for (size_t i = 0; i < items.size(); ++i) {
      try {
        readItem(items[i]);
      } catch (const Error& error) {
        constexpr std::string_view lead = "damaged at ";
        const std::string_view inner = error.what();
        if (inner.starts_with(lead)) fail("{}{}[{}].{}", lead, name, i, inner.substr(lead.size()));
        fail("{}{}[{}]: {}", lead, name, i, inner);
      }
    }
  }

  /// Data past the flatbuffer. An offset of 1 is a writer's placeholder.
  std::optional<Bytes> liftOutside(Record& record, std::string_view offsetName, std::string_view sizeName) {
    if (static_cast<uint64_t>(record.integer(offsetName)) <= 1) return std::nullopt;
    const uint64_t offset = liftInteger(record, offsetName);
    return appendix_.claim(offset, liftInteger(record, sizeName));
  }

  BufferId bufferAt(int64_t index) const {
    require(index == 0 || model_.buffers.find(BufferId(index)), "there is no buffer {}; the file has {}", index,
            model_.buffers.idLimit());
    return BufferId(index);
  }

  Buffer readBuffer(Record& record) {
    const std::optional<Bytes> outside = record.has("data") ? std::nullopt : liftOutside(record, "offset", "size");
    return {.data = outside ? *outside : liftBytes(record, "data"),
            .outside = outside.has_value(),
            .rest = std::move(record)};
  }

  OperatorCodePtr readCode(Record& record) const {
    const int32_t builtin = builtinCodeOf(record, model_.format);
    const std::string custom(record.text("custom_code"));
    return std::make_shared<const OperatorCode>(OperatorCode{builtin, custom,
                                                             static_cast<int32_t>(record.integer("version")),
                                                             operatorTypeName(builtin, custom), std::move(record)});
  }

  Subgraph readSubgraph(Record& record) {
    Subgraph subgraph{.name = liftText(record, "name")};
    forEach(record, "tensors", [&](Record& tensor) { subgraph.tensors.add(readTensor(tensor)); });
    const size_t tensorCount = subgraph.tensors.idLimit();
    forEach(record, "operators",
            [&](Record& op) { subgraph.order.push_back(subgraph.operators.add(readOperator(op, tensorCount))); });
    subgraph.inputs = liftTensorIds(record, "inputs", tensorCount);
    subgraph.outputs = liftTensorIds(record, "outputs", tensorCount);
    subgraph.rest = std::move(record);
    return subgraph;
  }

  Tensor readTensor(Record& record) const {
    Tensor tensor{.name = liftText(record, "name")};
    const int64_t type = liftInteger(record, "type");
    tensor.type = model_.format == Format::Circle && type == circleUInt4 ? ElementType::UInt4 : ElementType(type);
    tensor.shape = record.bytes("shape").toVector<int32_t>();
    tensor.omitsShape = !record.take("shape");
    tensor.shapeSignature = liftBytes(record, "shape_signature").toVector<int32_t>();
    tensor.hasRank = liftInteger(record, "has_rank") != 0;
    tensor.isVariable = liftInteger(record, "is_variable") != 0;
    if (const int64_t buffer = liftInteger(record, "buffer")) tensor.buffer = bufferAt(buffer);
    if (Record table = liftTable(record, "quantization"))
      tensor.quantization = {liftBytes(table, "scale").toVector<float>(),
                             liftBytes(table, "zero_point").toVector<int64_t>(),
                             static_cast<int32_t>(liftInteger(table, "quantized_dimension")), std::move(table)};
    tensor.sparsity = liftTable(record, "sparsity");
    tensor.rest = std::move(record);
    return tensor;
  }

  Operator readOperator(Record& record, size_t tensorCount) {
    const auto codeIndex = static_cast<size_t>(liftInteger(record, "opcode_index"));
    require(codeIndex < model_.operatorCodes.size(), "there is no operator code {}; the file has {}", codeIndex,
            model_.operatorCodes.size());
    Operator op{.code = model_.operatorCodes[codeIndex],
                .inputs = liftTensorIds(record, "inputs", tensorCount),
                .outputs = liftTensorIds(record, "outputs", tensorCount),
                .intermediates = liftTensorIds(record, "intermediates", tensorCount),
                .options = liftTable(record, "builtin_options")};
    if (!op.options) op.options = liftTable(record, "builtin_options_2");
    const std::optional<Bytes> outside =
        record.has("custom_options") ? std::nullopt
                                     : liftOutside(record, "large_custom_options_offset", "large_custom_options_size");
    op.customOptions = outside ? *outside : liftBytes(record, "custom_options");
    op.customOptionsOutside = outside.has_value();
    if (const auto range = dispatchBytecodeRange(op)) op.bytecode = appendix_.claim(range->offset, range->size);
    op.rest = std::move(record);
    return op;
  }

  Signature readSignature(Record& record) const {
    Signature signature{.key = liftText(record, "signature_key"),
                        .subgraph = SubgraphId(liftInteger(record, "subgraph_index"))};
    const Subgraph* subgraph = model_.subgraphs.find(signature.subgraph);
    const auto liftEntries = [&](std::string_view name) {
      std::vector<SignatureEntry> entries;
      for (const Record& entry : liftTables(record, name))
        entries.push_back(
            {std::string(entry.text("name")), tensorIdAt(static_cast<int32_t>(entry.integer("tensor_index")),
                                                         subgraph ? subgraph->tensors.idLimit() : 0)});
      return entries;
    };
    signature.inputs = liftEntries("inputs");
    signature.outputs = liftEntries("outputs");
    signature.rest = std::move(record);
    return signature;
  }

  void readMetadata(const Record& record) {
    const Metadata& entry =
        model_.metadata.emplace_back(Metadata{std::string(record.text("name")), bufferAt(record.integer("buffer"))});
    if (entry.name != bytecodeMetadataName) return;
    if (const auto range = metadataBytecodeRange(model_.findMetadata(entry.name).value_or(Bytes())))
      model_.appendix.bytecode = appendix_.claim(range->offset, range->size);
  }

  ParsedFlatbuffer parsed_;
  AppendixReader appendix_;
  Model model_;
};

}  // namespace

std::optional<Model> readModel(const Bytes& file) { return ModelReader(file, formatByIdentifier(file.text())).read(); }

}  // namespace flatlens
