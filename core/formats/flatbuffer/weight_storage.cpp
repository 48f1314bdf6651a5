#include "core/formats/flatbuffer/weight_storage.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"

namespace flatlens {
namespace {

constexpr std::string_view locationName = "buffer_location";
/// What a flatbuffer holds, less room for the graph.
constexpr uint64_t mostInlineBytes = (uint64_t{2} << 30) - (uint64_t{64} << 20);

const std::vector<Record>& rootTables(const Model& model, std::string_view name) {
  static const std::vector<Record> none;
  return model.rest.is("tflite.Model") ? model.rest.tables(name) : none;
}

std::optional<std::string> fileNameOf(const Model& model, const Record& range) {
  const std::vector<Record>& groups = rootTables(model, "external_buffer_groups");
  const auto group = static_cast<size_t>(range.integer("group"));
  return group < groups.size() ? std::optional(std::string(groups[group].text("name"))) : std::nullopt;
}

bool isPlainlyPacked(const Record& range) {
  return range.text("packing").empty() || range.text("packing") == "unpacked";
}

std::vector<TensorRef> externalTensors(const Model& model) {
  std::vector<TensorRef> tensors;
  for (const SubgraphId subgraph : model.subgraphs.ids())
    for (const TensorId id : model.subgraphs[subgraph].tensors.ids())
      if (const Tensor& tensor = model[TensorRef{subgraph, id}];
          externalBufferOf(tensor) != 0 || (model.format->dataFile && !model.format->dataFile->keyOf(tensor).empty()))
        tensors.push_back({subgraph, id});
  return tensors;
}

void takeInExternalWeights(Model& model) {
  requireWeights(model);
  for (const TensorRef ref : externalTensors(model)) model.edit(ref).rest.take("external_buffer");
  for (const BufferId id : model.buffers.ids())
    if (model.buffers[id].external) model.buffers.edit(id).external = false;
  model.rest.take("external_buffers");
  model.rest.take("external_buffer_groups");
}

/// Metadata stays inside, where every reader looks for it.
void moveBehindFlatbuffer(Model& model) {
  for (const SubgraphId subgraph : model.subgraphs.ids()) {
    for (const TensorId id : model.subgraphs[subgraph].tensors.ids()) {
      const Tensor& tensor = model[TensorRef{subgraph, id}];
      if (model.isConstant(tensor) && !model.buffers[tensor.buffer].external)
        model.buffers.edit(tensor.buffer).outside = true;
    }
  }
  if (!model.findMetadata(locationName))
    model.metadata.push_back({std::string(locationName),
                              model.buffers.add({.data = Bytes::copyOf(std::string_view("outside flatbuffers"))})});
}

uint64_t inlineBytes(const Model& model) {
  std::set<std::pair<const uint8_t*, size_t>> seen;
  uint64_t total = 0;
  for (const BufferId id : model.buffers.ids())
    if (const Buffer& buffer = model.buffers[id];
        !buffer.outside && !buffer.external && seen.emplace(buffer.data.data(), buffer.data.size()).second)
      total += buffer.data.size();
  return total;
}

}  // namespace

bool hasExternalWeights(const Model& model) {
  return model.rest.is("tflite.Model") && model.rest.has("external_buffers");
}

uint32_t externalBufferOf(const Tensor& tensor) {
  return tensor.rest.is("tflite.Tensor") ? tensor.rest.integer("external_buffer") : 0;
}

void loadExternalWeights(Model& model, const std::function<Bytes(const std::string& name)>& read) {
  std::map<std::string, Bytes> files;
  std::map<int64_t, Bytes> ranges;
  for (const Record& range : rootTables(model, "external_buffers")) {
    const std::optional<std::string> name = fileNameOf(model, range);
    if (!name || !isPlainlyPacked(range)) continue;
    const auto [file, isNew] = files.try_emplace(*name);
    try {
      if (isNew) file->second = read(*name);
      ranges[range.integer("id")] = file->second.slice(range.integer("offset"), range.integer("length"));
    } catch (const Error&) {
      continue;  // `missingWeightsReason` tells of it
    }
  }
  if (ranges.empty()) return;

  std::map<int32_t, int> users;
  for (const SubgraphId subgraph : model.subgraphs.ids())
    for (const TensorId id : model.subgraphs[subgraph].tensors.ids())
      ++users[model[TensorRef{subgraph, id}].buffer.value];
  if (model.buffers.idLimit() == 0) model.buffers.add({});
  for (const TensorRef ref : externalTensors(model)) {
    const auto range = ranges.find(externalBufferOf(model[ref]));
    if (range == ranges.end() || model.isConstant(model[ref])) continue;
    if (const BufferId own = model[ref].buffer; !own || users[own.value] > 1)
      model.edit(ref).buffer = model.buffers.add({});
    Buffer& buffer = model.buffers.edit(model[ref].buffer);
    buffer.data = range->second;
    buffer.external = true;
  }
}

std::string missingWeightsReason(const Model& model, const Tensor& tensor) {
  if (const DataFile* kind = model.format->dataFile; kind && !model.isConstant(tensor) && !kind->keyOf(tensor).empty())
    return fmt::format("it lies in a {0} file; put that beside the model, with the same name but for {0}",
                       kind->extension);
  const uint32_t id = externalBufferOf(tensor);
  if (id == 0 || model.isConstant(tensor)) return {};
  for (const Record& range : rootTables(model, "external_buffers")) {
    if (range.integer("id") != id) continue;
    const std::optional<std::string> name = fileNameOf(model, range);
    if (!name) return fmt::format("external buffer {} names no file", id);
    if (!isPlainlyPacked(range)) return fmt::format("it is packed as '{}'", printable(range.text("packing")));
    if (range.integer("length") == 0) return {};
    return fmt::format("its file '{}' is missing, too short or outside the model's folder", printable(*name));
  }
  return fmt::format("there is no external buffer {}", id);
}

bool lacksWeights(const Model& model) {
  return std::ranges::any_of(externalTensors(model), [&](TensorRef ref) { return !model.isConstant(model[ref]); });
}

void requireWeights(const Model& model) {
  for (const TensorRef ref : externalTensors(model))
    if (const std::string reason = missingWeightsReason(model, model[ref]); !reason.empty())
      fail("'{}' has no data: {}", printable(model[ref].name), reason);
}

bool isAllInline(const Model& model) {
  return externalTensors(model).empty() &&
         std::ranges::none_of(model.buffers.ids(), [&](BufferId id) { return model.buffers[id].outside; }) &&
         std::ranges::none_of(model.subgraphs.ids(), [&](SubgraphId id) {
           const Subgraph& subgraph = model.subgraphs[id];
           return std::ranges::any_of(subgraph.order,
                                      [&](OperatorId op) { return subgraph.operators[op].customOptionsOutside; });
         });
}

void storeWeightsInline(Model& model) {
  takeInExternalWeights(model);
  for (const BufferId id : model.buffers.ids())
    if (model.buffers[id].outside) model.buffers.edit(id).outside = false;
  for (const SubgraphId subgraph : model.subgraphs.ids())
    for (const OperatorId id : model.subgraphs[subgraph].operators.ids())
      if (const OperatorRef op{subgraph, id}; model[op].customOptionsOutside)
        model.edit(op).customOptionsOutside = false;
  std::erase_if(model.metadata, [](const Metadata& entry) { return entry.name == locationName; });
  const uint64_t total = inlineBytes(model);
  require(total <= mostInlineBytes, "{} of weights do not fit in a flatbuffer", byteSizeText(total));
}

void storeWeightsOutside(Model& model) {
  takeInExternalWeights(model);
  moveBehindFlatbuffer(model);
}

std::optional<Model> withRoomForWeights(const Model& model) {
  if (inlineBytes(model) <= mostInlineBytes) return std::nullopt;
  Model roomy = model;
  moveBehindFlatbuffer(roomy);
  return roomy;
}

}  // namespace flatlens
