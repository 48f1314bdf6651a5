#include "core/formats/executorch/program_builder.h"

#include "core/base/limits.h"
#include "core/model/declared_size.h"

namespace flatlens::et {

OperatorCodePtr ProgramBuilder::code(std::string_view type) {
  OperatorCodePtr& known = codes_[std::string(type)];
  if (!known) known = std::make_shared<const OperatorCode>(OperatorCode{.type = std::string(type)});
  return known;
}

void ProgramBuilder::setData(Tensor& tensor, const NamedBytes& bytes) {
  const Bytes data =
      bytes.data.slice(0, std::min<uint64_t>(std::max<int64_t>(declaredBytes(tensor), 0), bytes.data.size()));
  if (data.empty()) return;
  BufferId& buffer = buffers_[{data.data(), data.size()}];
  if (!buffer) buffer = model.buffers.add({.data = data, .external = bytes.isExternal});
  tensor.buffer = buffer;
}

void ProgramBuilder::setNamedData(Tensor& tensor, std::string_view key) {
  if (!tensor.rest) tensor.rest = Record("executorch.Storage");
  tensor.rest.setText("key", key);
  if (const std::optional<NamedBytes> bytes = file.find(key)) setData(tensor, *bytes);
}

void ProgramBuilder::append(SubgraphId subgraph, Operator op) {
  spend(1 + op.inputs.size() + op.outputs.size() + op.customOptions.size() / 16);
  Subgraph& graph = model.subgraphs.edit(subgraph);
  graph.order.push_back(graph.operators.add(std::move(op)));
}

void ProgramBuilder::spend(uint64_t items) {
  spent_ += items;
  require(spent_ <= limits::programItems, "it has more than the limit of {} instructions, values and arguments",
          limits::programItems);
}

Bytes argumentMap(const std::function<void(flexbuffers::Builder&)>& fill) {
  flexbuffers::Builder builder;
  builder.Map([&] { fill(builder); });
  builder.Finish();
  return Bytes::copyOf(builder.GetBuffer());
}

}  // namespace flatlens::et
