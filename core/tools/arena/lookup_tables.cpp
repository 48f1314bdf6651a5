#include "core/tools/arena/lookup_tables.h"

#include <bit>

#include "core/ops/tflite/custom/decode.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/rewrite/graph_writer.h"

namespace flatlens {
namespace {

struct Tabled {
  std::vector<uint8_t> indices;
  std::vector<uint8_t> tables;  ///< after their header
};

/// A table for each channel of the tensor's quantization, which must be its first or its last axis.
std::optional<Tabled> asTables(const Tensor& tensor, const Array& value) {
  constexpr size_t mostEntries = 128;
  const size_t size = elementSize(tensor.type), channels = std::max<size_t>(tensor.quantization.scales.size(), 1);
  const int axis = channels > 1 ? tensor.quantization.axis : 15;
  if (static_cast<size_t>(storedBits(tensor.type)) != 8 * size || size == 0 ||
      (channels > 1 && axis != 0 && axis != value.rank() - 1))
    return std::nullopt;
  const int64_t run = tensor.quantization.channelRun(tensor.shape);
  std::vector<std::map<std::string_view, uint8_t>> tables(channels);
  std::vector<uint8_t> indices;
  size_t entries = 2;
  for (int64_t i = 0; i < value.size(); ++i) {
    auto& table = tables[i / run % channels];
    indices.push_back(table.try_emplace(value.bytes().text().substr(i * size, size), table.size()).first->second);
    entries = std::max(entries, table.size());
    if (entries > mostEntries) return std::nullopt;
  }
  const auto bits = static_cast<size_t>(std::bit_width(entries - 1));
  Tabled tabled{std::vector<uint8_t>((indices.size() * bits + 7) / 8),
                {static_cast<uint8_t>(DecodeScheme::Table), 1, 0, 0, 1, static_cast<uint8_t>(axis << 4 | bits),
                 static_cast<uint8_t>(entries)}};
  for (size_t bit = 0; bit < indices.size() * bits; ++bit)
    tabled.indices[bit / 8] |= (indices[bit / bits] >> (bits - 1 - bit % bits) & 1) << (7 - bit % 8);
  constexpr size_t headerBytes = 16;
  tabled.tables.resize(headerBytes + channels * entries * size);
  for (size_t channel = 0; channel < channels; ++channel)
    for (const auto& [element, index] : tables[channel])
      std::ranges::copy(element, &tabled.tables[headerBytes + (channel * entries + index) * size]);
  return tabled;
}

}  // namespace

int compressToLookupTables(Model& model) {
  constexpr size_t operatorBytes = 320;
  std::map<BufferId, int> uses;
  for (const SubgraphId id : model.subgraphs.ids())
    for (const OperatorId op : model.subgraphs[id].order)
      for (const TensorId input : model[OperatorRef{id, op}].inputs)
        if (input) ++uses[model[TensorRef{id, input}].buffer];
  return replaceOperators(model, [&](GraphWriter& writer, OperatorId id, const Operator& op) {
    const auto* layer = opSpec(op).formAs<LayerForm>();
    if (!layer || !layer->activates || !writer.isConstant(op.inputs[1]) || uses[writer[op.inputs[1]].buffer] > 1 ||
        writer[op.inputs[1]].sparsity)
      return false;
    const Array value = writer.value(op.inputs[1]);
    const std::optional<Tabled> tabled = asTables(writer[op.inputs[1]], value);
    if (!tabled || tabled->indices.size() + tabled->tables.size() + operatorBytes > value.bytes().size()) return false;
    const auto bytesOf = [&](const std::vector<uint8_t>& bytes) {
      return writer.constant(Array::of({toDimension(bytes.size())}, bytes));
    };
    writer.append({.code = makeOperatorCode("CUSTOM:TFLM_DECODE"),
                   .inputs = {bytesOf(tabled->indices), bytesOf(tabled->tables)},
                   .outputs = {op.inputs[1]}});
    clearData(writer.graph.tensors.edit(op.inputs[1]));
    writer.keep(id);
    return true;
  });
}

}  // namespace flatlens
