#include "core/tools/fit/file_parts.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/model/usage.h"
#include "core/targets/micro/compressed_tensors.h"

namespace flatlens {
namespace {

enum class Part : uint8_t {
  Weights,
  Bytecode,
  PackedFiles,
  Metadata,
  CustomOptions,
  Unused,
  Sparsity,
  Quantization,
  Names,
  Structure,
};

constexpr FilePart partNames[] = {
    {"weights", "Weights"},
    {"bytecode", "NPU bytecode"},
    {"packed_files", "Packed files"},
    {"metadata", "Metadata"},
    {"custom_options", "Custom options"},
    {"unused", "Unused data"},
    {"sparsity", "Indices of sparse weights"},
    {"quantization", "Quantization parameters"},
    {"names", "Tensor names"},
    {"structure", "Operators, shapes and padding"},
};

class PartCounter {
 public:
  explicit PartCounter(const Model& model) : model_(model), seenBuffers_(model.buffers.idLimit()) {
    for (const SubgraphId id : model.subgraphs.ids()) addSubgraph(model.subgraphs[id]);
    for (const auto& [tensor, values] : compressedTensors(model)) addBuffer(Part::Weights, values);
    for (const Metadata& entry : model.metadata) addBuffer(Part::Metadata, entry.buffer);
    for (const BufferId id : model.metadataBuffers) addBuffer(Part::Metadata, id);
    for (const BufferId id : model.buffers.ids()) addBuffer(Part::Unused, id);
    addSlice(Part::PackedFiles, model.appendix.archive);
    addSlice(Part::Bytecode, model.appendix.bytecode);
    for (const Bytes& piece : model.appendix.unclaimed) addSlice(Part::Unused, piece);
  }

  /// The structure is whatever is left. A file may share names or lists, so no part may take more than that.
  FileParts finish(int64_t fileBytes) {
    FileParts result{.bytes = fileBytes, .externalBytes = externalBytes_};
    add(Part::Structure, fileBytes);
    int64_t left = fileBytes;
    for (size_t i = 0; i < bytes_.size(); ++i) {
      const int64_t bytes = std::min(bytes_[i], left);
      if (bytes > 0) result.parts.push_back({partNames[i].key, partNames[i].label, bytes});
      left -= bytes;
    }
    std::ranges::stable_sort(result.parts, std::greater(), &FilePart::bytes);
    return result;
  }

 private:
  void add(Part part, size_t bytes) { bytes_[static_cast<size_t>(part)] += static_cast<int64_t>(bytes); }

  bool isNew(const Bytes& slice) { return !slice.empty() && seenSlices_.emplace(slice.data(), slice.size()).second; }

  void addSlice(Part part, const Bytes& slice) {
    if (isNew(slice)) add(part, slice.size());
  }

  void addBuffer(Part part, BufferId id) {
    const Buffer* buffer = model_.buffers.find(id);
    if (!buffer || seenBuffers_[id.value]) return;
    seenBuffers_[id.value] = true;
    if (!buffer->external)
      addSlice(part, buffer->data);
    else if (isNew(buffer->data))
      externalBytes_ += std::ssize(buffer->data);
  }

  void addLists(Part part, const Record& record) {
    for (const Record::Entry& entry : record.entries()) {
      if (const auto* list = std::get_if<Bytes>(&entry.value)) add(part, list->size());
      if (const auto* tables = std::get_if<std::vector<Record>>(&entry.value))
        for (const Record& table : *tables) addLists(part, table);
    }
  }

  void addSubgraph(const Subgraph& subgraph) {
    for (const TensorId id : subgraph.tensors.ids()) {
      const Tensor& tensor = subgraph.tensors[id];
      addBuffer(Part::Weights, tensor.buffer);
      add(Part::Names, tensor.name.size());
      add(Part::Quantization, std::span(tensor.quantization.scales).size_bytes());
      add(Part::Quantization, std::span(tensor.quantization.zeroPoints).size_bytes());
      addLists(Part::Quantization, tensor.quantization.rest);
      addLists(Part::Sparsity, tensor.sparsity);
    }
    for (const OperatorId id : subgraph.order) {
      addSlice(Part::CustomOptions, subgraph.operators[id].customOptions);
      addSlice(Part::Bytecode, subgraph.operators[id].bytecode);
    }
  }

  const Model& model_;
  std::array<int64_t, std::size(partNames)> bytes_{};
  int64_t externalBytes_ = 0;
  std::vector<bool> seenBuffers_;
  std::set<std::pair<const uint8_t*, size_t>> seenSlices_;
};

}  // namespace

FileParts measureFileParts(const Model& model, const ModelFile& origin) {
  int64_t bytes = 0;
  for (const Bytes& piece : serializeModel(model, origin, UnknownContent::Drop)) bytes += std::ssize(piece);
  if (model.format->patch) {
    int64_t weights = 0;
    const std::vector<bool> used = usedBuffers(model);
    for (const BufferId id : model.buffers.ids())
      weights += !used[id.value] || model.buffers[id].external ? 0 : std::ssize(model.buffers[id].data);
    weights = std::min(weights, bytes);
    return {bytes, {{"weights", "Weights", weights}, {"program", "Instructions and delegates", bytes - weights}}};
  }
  // Without a writer, the sizes of constants in memory say nothing about how the file spells them.
  if (!model.format->write) return {bytes, {{"nodes", "Nodes and their constants", bytes}}};
  return PartCounter(model).finish(bytes);
}

}  // namespace flatlens
