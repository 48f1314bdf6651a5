#include "core/targets/micro/compressed_tensors.h"

#include "core/formats/flatbuffer/records.h"
#include "core/ops/tflite/custom/decode.h"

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
  const Bytes& values = model.buffers[table.values].data;
  const size_t entryBytes =
      std::max<size_t>(elementSize(tensor.type), 1) * std::max<size_t>(tensor.quantization.scales.size(), 1);
  return decodeByTable(tensor, model.storedData(tensor), table.indexBits, values,
                       static_cast<int64_t>(values.size() / entryBytes));
}

}  // namespace flatlens
