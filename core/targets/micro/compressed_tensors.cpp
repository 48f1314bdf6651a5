#include "core/targets/micro/compressed_tensors.h"

#include "core/formats/flatbuffer/records.h"

namespace flatlens {

std::map<TensorRef, LookupTable> lookupTables(const Model& model) {
  const std::optional<Bytes> content = model.findMetadata(compressionMetadataName);
  if (!content) return {};
  Record root;
  try {
    root = parseFlatbuffer(*content, tableType("compression.Metadata")).root;
  } catch (const Error&) {
    return {};
  }
  // Metadata counts as a saved file does.
  const std::vector<SubgraphId> subgraphs = model.subgraphs.ids();
  const std::vector<BufferId> buffers = model.buffers.ids();
  std::map<TensorRef, LookupTable> compressed;
  for (size_t i = 0; i < std::min(subgraphs.size(), root.tables("subgraphs").size()); ++i) {
    const std::vector<TensorId> tensors = model.subgraphs[subgraphs[i]].tensors.ids();
    for (const Record& entry : root.tables("subgraphs")[i].tables("lut_tensors")) {
      const auto tensor = static_cast<size_t>(entry.integer("tensor"));
      const auto buffer = static_cast<size_t>(entry.integer("value_buffer"));
      if (tensor < tensors.size() && buffer < buffers.size())
        compressed[{subgraphs[i], tensors[tensor]}] = {buffers[buffer],
                                                       static_cast<int>(entry.integer("index_bitwidth"))};
    }
  }
  return compressed;
}

std::map<TensorRef, BufferId> compressedTensors(const Model& model) {
  std::map<TensorRef, BufferId> compressed;
  for (const auto& [tensor, table] : lookupTables(model)) compressed[tensor] = table.values;
  return compressed;
}

std::set<TensorRef> encodedTensors(const Model& model) {
  std::set<TensorRef> encoded;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const OperatorId op : subgraph.order)
      if (subgraph.operators[op].code->custom == "TFLM_DECODE")
        for (const TensorId input : subgraph.operators[op].inputs) encoded.insert({id, input});
  }
  return encoded;
}

Array decodeCompressed(const Model& model, const Tensor& tensor, const LookupTable& table) {
  const Bytes indices = model.storedData(tensor), values = model.buffers[table.values].data;
  const int64_t count = elementCount(tensor.shape), bits = table.indexBits, size = storedBits(tensor.type) / 8;
  require(size > 0 && size == elementSize(tensor.type), "a compressed tensor cannot have the type {}", tensor.type);
  require(bits >= 1 && bits <= 7 && count <= indices.size() * 8 / bits, "its data is not {} indices of {} bits", count,
          bits);
  const int64_t channels = std::max<int64_t>(std::ssize(tensor.quantization.scales), 1);
  const int64_t run = tensor.quantization.channelRun(tensor.shape);
  const int64_t entries = static_cast<int64_t>(values.size()) / size / channels;
  Array array = Array::uninitialized(tensor.arrayType());
  for (int64_t i = 0; i < count; ++i) {
    // Indices fill each byte from its high bits.
    int64_t index = 0;
    for (int64_t bit = i * bits; bit < (i + 1) * bits; ++bit)
      index = index << 1 | (indices.data()[bit / 8] >> (7 - bit % 8) & 1);
    require(index < entries, "it has the index {} into a table of {} values", index, entries);
    std::memcpy(array.writableBytes() + i * size, values.data() + (i / run % channels * entries + index) * size, size);
  }
  return array;
}

}  // namespace flatlens
