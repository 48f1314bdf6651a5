#include "core/formats/flatbuffer/metadata_content.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/text.h"
#include "core/formats/flatbuffer/records.h"
#include "core/model/references.h"
#include "core/schema/field_text.h"

namespace flatlens {
namespace {

/// Reads 32-bit words, one after the other.
class WordReader {
 public:
  explicit WordReader(Bytes bytes) : rest_(std::move(bytes)) {}

  uint32_t word() { return take(sizeof(uint32_t)).load<uint32_t>(0); }
  Bytes words(uint64_t count) { return take(count * sizeof(uint32_t)); }
  Bytes take(uint64_t size) {
    require(size <= rest_.size(), "it ends too early");
    return std::exchange(rest_, rest_.from(size)).slice(0, size);
  }

  /// A count, then that many items.
  template <typename ReadItem>
  std::vector<Record> list(ReadItem readItem) {
    std::vector<Record> items;
    for (uint32_t count = word(); count > 0; --count) items.push_back(readItem());
    return items;
  }

 private:
  Bytes rest_;
};

std::string_view withoutPadding(const Bytes& bytes) {
  return bytes.text().substr(0, bytes.text().find_last_not_of('\0') + 1);
}

/// A version, a number that nothing reads, a count, and an offset for each tensor of each subgraph.
Record decodeMemoryPlan(const Model& model, WordReader reader) {
  Record plan("decoded.MemoryPlan");
  plan.setInteger("version", static_cast<int32_t>(reader.word()));
  reader.word();
  const std::vector<int32_t> offsets = reader.words(reader.word()).toVector<int32_t>();
  std::vector<Record> planned;
  size_t position = 0;
  for (const SubgraphId subgraph : model.subgraphs.ids())
    for (const TensorId id : model.subgraphs[subgraph].tensors.ids())
      if (const size_t at = position++; at < offsets.size() && offsets[at] >= 0)
        planned.push_back(Record("decoded.PlannedTensor")
                              .setText("tensor", referenceText(TensorRef{subgraph, id}))
                              .setInteger("offset", offsets[at]));
  return plan.setInteger("tensor_count", std::ssize(offsets)).setTables("planned", std::move(planned));
}

Record decodeSourceTable(WordReader reader) {
  return Record("decoded.SourceTable").setTables("sources", reader.list([&] {
    const uint32_t id = reader.word();
    return Record("decoded.Source").setInteger("id", id).setText("name", withoutPadding(reader.take(reader.word())));
  }));
}

Record decodeOriginTable(WordReader reader) {
  return Record("decoded.OriginTable").setTables("operators", reader.list([&] {
    const uint32_t op = reader.word();
    return Record("decoded.Origin").setInteger("operator", op).setBytes("sources", reader.words(reader.word()));
  }));
}

Record decodeExecutionPlan(WordReader reader) {
  return Record("decoded.ExecutionPlan").setTables("nodes", reader.list([&] {
    const uint32_t id = reader.word();
    const Bytes numbers = reader.words(reader.word());
    require(!numbers.empty(), "node {} has no place in the order", id);
    return Record("decoded.PlannedNode")
        .setInteger("id", id)
        .setInteger("order", numbers.load<uint32_t>(0))
        .setBytes("offsets", numbers.from(sizeof(uint32_t)));
  }));
}

std::vector<MetadataNode> outlineFields(const Record& record);

/// A short table of plain fields takes one line.
MetadataNode outlineItem(std::string label, const Record& item) {
  constexpr size_t longestLine = 60;
  std::vector<MetadataNode> fields = outlineFields(item);
  std::string line;
  for (const MetadataNode& field : fields)
    line += fmt::format("{}{}: {}", line.empty() ? "" : "; ", field.label, field.value);
  const bool plain = std::ranges::all_of(fields, [](const MetadataNode& field) { return field.children.empty(); });
  if (plain && (line.size() <= longestLine || item.type()->name.starts_with("decoded.")))
    return {std::move(label), line};
  const auto name = std::ranges::find(fields, "name", &MetadataNode::label);
  if (name == fields.end()) return {std::move(label), {}, std::move(fields)};
  std::string title = name->value;
  fields.erase(name);
  return {std::move(label), std::move(title), std::move(fields)};
}

MetadataNode outlineField(const Record& record, const Field& field) {
  if (field.kind == FieldKind::Table) return {field.name, {}, outlineFields(record.table(field.name))};
  if (field.kind == FieldKind::Union) {
    const Record& member = record.table(field.name);
    return {field.name, member.type()->name.substr(member.type()->name.find('.') + 1), outlineFields(member)};
  }
  if (field.kind != FieldKind::TableList) return {field.name, fieldText(record, field)};
  const std::vector<Record>& items = record.tables(field.name);
  if (items.size() == 1) return outlineItem(field.name, items.front());
  MetadataNode list{field.name, counted(items.size(), "item")};
  for (const Record& item : items) list.children.push_back(outlineItem(std::to_string(list.children.size()), item));
  return list;
}

std::vector<MetadataNode> outlineFields(const Record& record) {
  std::vector<MetadataNode> nodes;
  for (const Record::Entry& entry : record.entries()) nodes.push_back(outlineField(record, *entry.field));
  return nodes;
}

}  // namespace

Record decodeMetadata(const Model& model, const Metadata& entry) {
  constexpr size_t longestText = 4096;
  static const std::map<std::string_view, std::string_view> rootTypes{
      {"TFLITE_METADATA", "metadata.ModelMetadata"},
      {"CONVERSION_METADATA", "conversion.ConversionMetadata"},
      {"COMPRESSION_METADATA", "compression.Metadata"}};
  const Buffer* buffer = model.buffers.find(entry.buffer);
  require(buffer != nullptr, "its buffer is missing");
  const Bytes& content = buffer->data;
  if (content.empty()) return {};
  if (const auto known = rootTypes.find(entry.name); known != rootTypes.end())
    return parseFlatbuffer(content, tableType(known->second)).root;
  if (entry.name == "OfflineMemoryAllocation") return decodeMemoryPlan(model, WordReader(content));
  if (entry.name == "ONE_source_table") return decodeSourceTable(WordReader(content));
  if (entry.name == "ONE_op_table") return decodeOriginTable(WordReader(content));
  if (entry.name == "ONE_execution_plan_table") return decodeExecutionPlan(WordReader(content));
  if (content.size() > longestText) return {};
  const std::string_view text = withoutPadding(content);
  const bool readable = text.empty() ? entry.name == "min_runtime_version" : printable(text) == text;
  return readable ? Record("decoded.Text").setText("text", text) : Record();
}

MetadataNode outlineMetadata(const Model& model, const Metadata& entry) {
  try {
    const Record content = decodeMetadata(model, entry);
    if (content.is("decoded.Text"))
      return {entry.name, content.text("text").empty() ? "(blank)" : std::string(content.text("text"))};
    return {entry.name, byteSizeText(model.buffers[entry.buffer].data.size()), outlineFields(content)};
  } catch (const Error& error) {
    return {entry.name, fmt::format("cannot be read: {}", error.what())};
  }
}

}  // namespace flatlens
