#include "core/analysis/compressed_tensors.h"

#include "core/formats/flatbuffer_reader.h"

namespace flatlens {

std::map<TensorRef, BufferId> compressedTensors(const Model& model) {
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
  std::map<TensorRef, BufferId> compressed;
  for (size_t i = 0; i < std::min(subgraphs.size(), root.tables("subgraphs").size()); ++i) {
    const std::vector<TensorId> tensors = model.subgraphs[subgraphs[i]].tensors.ids();
    for (const Record& entry : root.tables("subgraphs")[i].tables("lut_tensors")) {
      const auto tensor = static_cast<size_t>(entry.integer("tensor"));
      const auto buffer = static_cast<size_t>(entry.integer("value_buffer"));
      if (tensor < tensors.size() && buffer < buffers.size())
        compressed[{subgraphs[i], tensors[tensor]}] = buffers[buffer];
    }
  }
  return compressed;
}

}  // namespace flatlens
