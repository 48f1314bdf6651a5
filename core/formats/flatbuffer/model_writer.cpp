
#include <algorithm>
#include <map>
#include <set>

#include "core/formats/flatbuffer/appendix.h"
#include "core/formats/flatbuffer/model_schema.h"
#include "core/formats/flatbuffer/npu_bytecode.h"
#include "core/formats/flatbuffer/records.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/model/references.h"

namespace flatlens {
namespace {

/// From the ids of a table to positions in the file.
class Numbering {
 public:
  template <typename Entity>
  explicit Numbering(const EntityTable<Entity>& table) : indices_(table.idLimit(), -1) {
    for (const Id<Entity> id : table.ids()) indices_[id.value] = count_++;
  }

  /// A reference to nothing gets an index past the end, so that it does not come to mean something else.
  int32_t operator[](int64_t id) const {
    if (id < 0) return static_cast<int32_t>(id);
    if (static_cast<size_t>(id) < indices_.size() && indices_[id] >= 0) return indices_[id];
    return static_cast<int32_t>(std::max<int64_t>(id, count_));
  }

  int32_t operator[](BufferId id) const { return (*this)[id.value]; }
  int32_t operator[](TensorId id) const {
    if (id.value >= -1) return (*this)[id.value];
    const int32_t index = shownIndex(id);
    return index < 0 ? index : std::max(index, count_);
  }

 private:
  std::vector<int32_t> indices_;
  int32_t count_ = 0;
};

Record startFrom(const Record& rest, const TableType& type) { return rest.type() == &type ? rest : Record(type); }

// These leave a field as `rest` has it, absent or stored empty, when the model has nothing to put there.

void putBytes(Record& record, std::string_view name, Bytes bytes) {
  if (!bytes.empty()) record.setBytes(name, std::move(bytes));
}

void putText(Record& record, std::string_view name, std::string_view text) {
  if (!text.empty()) record.setText(name, text);
}

template <typename T>
void putList(Record& record, std::string_view name, const std::vector<T>& items) {
  if (!items.empty()) record.setBytes(name, Bytes::copyOf(items));
}

void putInteger(Record& record, std::string_view name, int64_t value) {
  if (value != 0) record.setInteger(name, value);
}

void putTables(Record& record, std::string_view name, std::vector<Record> tables) {
  if (!tables.empty()) record.setTables(name, std::move(tables));
}

template <typename Entity>
std::vector<int32_t> indicesOf(const std::vector<Id<Entity>>& ids, const Numbering& numbering) {
  std::vector<int32_t> indices(ids.size());
  std::ranges::transform(ids, indices.begin(), [&](Id<Entity> id) { return numbering[id]; });
  return indices;
}

Record renumbered(Record record, Referent referent, const Numbering& numbering) {
  if (!record) return record;
  for (const Field& field : record.type()->fields) {
    if (field.referent != referent) continue;
    if (field.kind == FieldKind::Scalar) {
      const auto id = static_cast<int32_t>(record.integer(field.name));
      if (id >= 0 && numbering[id] != id) record.setInteger(field.name, numbering[id]);
    } else if (record.stored(field)) {
      std::vector<int64_t> ids = record.integers(field.name);
      for (int64_t& id : ids) id = id < 0 ? id : numbering[id];
      record.setIntegers(field.name, ids);
    }
  }
  return record;
}

class ModelWriter {
 public:
  ModelWriter(const Model& model, AppendixWriter& appendix)
      : model_(model),
        schema_(schemaOf(model.format)),
        appendix_(appendix),
        subgraphs_(model.subgraphs),
        buffers_(model.buffers),
        codes_(model.operatorCodes) {
    for (size_t i = 0; i < codes_.size(); ++i) codeIndices_.try_emplace(codes_[i].get(), i);
    findBuffersToTakeIn();
  }

  Bytes write() {
    Record root = startFrom(model_.rest, schema_.model);
    if (model_.rest.type() != &schema_.model) putInteger(root, "version", schema_.version);
    putText(root, "description", model_.description);
    putTables(root, "buffers", each(model_.buffers.ids(), &ModelWriter::bufferRecord));
    putTables(root, "subgraphs", each(model_.subgraphs.ids(), &ModelWriter::subgraphRecord));
    putTables(root, "operator_codes", each(codes_, &ModelWriter::codeRecord));
    putTables(root, "signature_defs", each(model_.signatures, &ModelWriter::signatureRecord));
    putTables(root, "metadata", each(model_.metadata, &ModelWriter::metadataRecord));
    putList(root, "metadata_buffer", indicesOf(model_.metadataBuffers, buffers_));
    return buildFlatbuffer(root, model_.format->identifier);
  }

 private:
  template <typename Item, typename Method, typename... Extra>
  std::vector<Record> each(const std::vector<Item>& items, Method method, const Extra&... extra) {
    std::vector<Record> records;
    records.reserve(items.size());
    for (const Item& item : items) records.push_back((this->*method)(item, extra...));
    return records;
  }

  /// Both are always stored, so the flatbuffer's size does not depend on their values.
  void putOutside(Record& record, std::string_view offsetName, std::string_view sizeName, const Bytes& data) {
    record.setInteger(offsetName, static_cast<int64_t>(appendix_.place(data))).setInteger(sizeName, data.size());
  }

  /// NPU drivers map bytecode straight from the file, so it starts on a page.
  uint64_t placeBytecode(const Bytes& bytecode) { return appendix_.place(bytecode, 4096); }

  /// An edit or a conversion may leave such data to a tensor that does not name the other file.
  void findBuffersToTakeIn() {
    if (std::ranges::none_of(model_.buffers.ids(), [&](BufferId id) { return model_.buffers[id].external; })) return;
    const bool namesFiles = model_.format == Format::TfLite && hasExternalWeights(model_);
    for (const SubgraphId subgraph : model_.subgraphs.ids())
      for (const TensorId id : model_.subgraphs[subgraph].tensors.ids())
        if (const Tensor& tensor = model_[TensorRef{subgraph, id}]; !namesFiles || externalBufferOf(tensor) == 0)
          takenIn_.insert(tensor.buffer.value);
  }

  bool isInOtherFile(BufferId id) const { return model_.buffers[id].external && !takenIn_.contains(id.value); }

  Record bufferRecord(BufferId id) {
    const Buffer& buffer = model_.buffers[id];
    Record record = startFrom(buffer.rest, bufferType_);
    Bytes data = buffer.data;
    if (!model_.appendix.bytecode.empty() && std::ranges::any_of(model_.metadata, [&](const Metadata& entry) {
          return entry.buffer == id && entry.name == bytecodeMetadataName;
        }))
      data = withMetadataBytecodeOffset(data, placeBytecode(model_.appendix.bytecode));
    if (isInOtherFile(id)) return record;
    if (buffer.outside)
      putOutside(record, "offset", "size", data);
    else
      putBytes(record, "data", data);
    return record;
  }

  Record subgraphRecord(SubgraphId id) {
    const Subgraph& subgraph = model_.subgraphs[id];
    const Numbering tensors(subgraph.tensors);
    Record record = startFrom(subgraph.rest, schema_.subgraph);
    putText(record, "name", subgraph.name);
    // Some runtimes read these lists without asking whether they are there.
    record.setTables("tensors", each(subgraph.tensors.ids(), &ModelWriter::tensorRecord, subgraph, tensors));
    record.setTables("operators", each(subgraph.order, &ModelWriter::operatorRecord, subgraph, tensors));
    record.setBytes("inputs", Bytes::copyOf(indicesOf(subgraph.inputs, tensors)));
    record.setBytes("outputs", Bytes::copyOf(indicesOf(subgraph.outputs, tensors)));
    return record;
  }

  Record tensorRecord(TensorId id, const Subgraph& subgraph, const Numbering& tensors) {
    const Tensor& tensor = subgraph.tensors[id];
    Record record = startFrom(tensor.rest, schema_.tensor);
    putText(record, "name", tensor.name);
    const bool circleUnsigned4 = model_.format == Format::Circle && tensor.type == ElementType::UInt4;
    putInteger(record, "type", circleUnsigned4 ? circleUInt4 : static_cast<int>(tensor.type));
    if (!tensor.omitsShape || !tensor.shape.empty()) record.setBytes("shape", Bytes::copyOf(tensor.shape));
    putList(record, "shape_signature", tensor.shapeSignature);
    putInteger(record, "has_rank", tensor.hasRank);
    putInteger(record, "is_variable", tensor.isVariable);
    if (tensor.buffer) putInteger(record, "buffer", buffers_[tensor.buffer.value]);
    if (takenIn_.contains(tensor.buffer.value) && model_.isConstant(tensor)) record.take("external_buffer");
    record.setTable("quantization", quantizationRecord(tensor.quantization, tensors));
    record.setTable("sparsity", tensor.sparsity);
    return record;
  }

  Record quantizationRecord(const Quantization& quantization, const Numbering& tensors) const {
    if (!quantization.rest && !quantization.isAffine()) return {};
    Record record = startFrom(quantization.rest, schema_.quantization);
    putList(record, "scale", quantization.scales);
    putList(record, "zero_point", quantization.zeroPoints);
    putInteger(record, "quantized_dimension", quantization.axis);
    record.setTable("details", renumbered(quantization.details(), Referent::Tensor, tensors));
    return record;
  }

  Record operatorRecord(OperatorId id, const Subgraph& subgraph, const Numbering& tensors) {
    const Operator& op = subgraph.operators[id];
    Record record = startFrom(op.rest, operatorType_);
    putInteger(record, "opcode_index", codeIndex(op.code));
    record.setBytes("inputs", Bytes::copyOf(indicesOf(op.inputs, tensors)));
    record.setBytes("outputs", Bytes::copyOf(indicesOf(op.outputs, tensors)));
    putList(record, "intermediates", indicesOf(op.intermediates, tensors));
    if (op.options) {
      const bool inFirstUnion = operatorType_.field("builtin_options").enumType->find(*op.options.type()) != nullptr;
      record.setTable(inFirstUnion ? "builtin_options" : "builtin_options_2",
                      renumbered(op.options, Referent::Subgraph, subgraphs_));
    }
    const Bytes customOptions = op.bytecode.empty()
                                    ? op.customOptions
                                    : withDispatchBytecodeOffset(op.customOptions, placeBytecode(op.bytecode));
    if (op.customOptionsOutside)
      putOutside(record, "large_custom_options_offset", "large_custom_options_size", customOptions);
    else
      putBytes(record, "custom_options", customOptions);
    return record;
  }

  int64_t codeIndex(const OperatorCodePtr& code) {
    const auto [entry, isNew] = codeIndices_.try_emplace(code.get());
    if (isNew) {
      entry->second = std::ranges::find_if(codes_,
                                           [&](const OperatorCodePtr& known) {
                                             return known->type == code->type && known->version == code->version;
                                           }) -
                      codes_.begin();
      if (entry->second == std::ssize(codes_)) codes_.push_back(code);
    }
    return entry->second;
  }

  Record codeRecord(const OperatorCodePtr& code) {
    const Record& stored = code->stored;
    if (stored && builtinCodeOf(stored, model_.format) == code->builtin && stored.integer("version") == code->version &&
        stored.text("custom_code") == code->custom)
      return stored;
    Record record("OperatorCode");
    putInteger(record, "deprecated_builtin_code", std::min(code->builtin, 127));
    putInteger(record, "builtin_code", code->builtin);
    putText(record, "custom_code", code->custom);
    record.setInteger("version", code->version);
    return record;
  }

  Record signatureRecord(const Signature& signature) {
    const Subgraph* subgraph = model_.subgraphs.find(signature.subgraph);
    const Numbering tensors = subgraph ? Numbering(subgraph->tensors) : Numbering(EntityTable<Tensor>());
    Record record = startFrom(signature.rest, tableType("SignatureDef"));
    putText(record, "signature_key", signature.key);
    putInteger(record, "subgraph_index", subgraphs_[signature.subgraph.value]);
    record.setTables("inputs", each(signature.inputs, &ModelWriter::signatureEntryRecord, tensors));
    record.setTables("outputs", each(signature.outputs, &ModelWriter::signatureEntryRecord, tensors));
    return record;
  }

  Record signatureEntryRecord(const SignatureEntry& entry, const Numbering& tensors) {
    return Record("TensorMap").setText("name", entry.name).setInteger("tensor_index", tensors[entry.tensor]);
  }

  Record metadataRecord(const Metadata& entry) {
    return Record("Metadata")
        .setText("name", entry.name)
        .setInteger("buffer", std::max(buffers_[entry.buffer.value], 0));
  }

  const Model& model_;
  const ModelSchema& schema_;
  const TableType& bufferType_ = tableType("Buffer");
  const TableType& operatorType_ = tableType("Operator");
  AppendixWriter& appendix_;
  Numbering subgraphs_;
  Numbering buffers_;
  std::vector<OperatorCodePtr> codes_;
  std::map<const OperatorCode*, int64_t> codeIndices_;
  std::set<int32_t> takenIn_;
};

}  // namespace

std::vector<Bytes> writeModel(const Model& model) {
  // Offsets past the flatbuffer depend on its size, which a first pass with made-up offsets tells.
  constexpr uint64_t madeUpSize = 16;
  AppendixWriter trial(madeUpSize);
  Bytes flatbuffer = ModelWriter(model, trial).write();
  // A reader would take the padding at the flatbuffer's end for a part of the unclaimed bytes.
  if (trial.empty() && !model.appendix.unclaimed.empty())
    flatbuffer = flatbuffer.slice(0, (parseFlatbuffer(flatbuffer, schemaOf(model.format).model).end + 3) / 4 * 4);
  AppendixWriter appendix(flatbuffer.size());
  if (!trial.empty()) {
    const size_t size = flatbuffer.size();
    flatbuffer = ModelWriter(model, appendix).write();
    if (flatbuffer.size() != size) throw std::logic_error("the flatbuffer's size depends on its offsets");
  }
  std::vector<Bytes> pieces = appendix.finish(model.appendix);
  pieces.insert(pieces.begin(), flatbuffer);
  return pieces;
}

}  // namespace flatlens
