// QUANTIZE and DEQUANTIZE at a model's inputs and outputs.

#include <functional>

#include "core/analysis/data_flow.h"
#include "core/model/connections.h"
#include "core/ops/op_spec.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

/// Calls `change` for the inputs and the outputs of each entry point, and fails when it changes none.
void changePorts(Editing& e, const std::function<bool(SubgraphId, PortSide)>& change, std::string_view complaint) {
  bool changed = false;
  for (const SubgraphId id : entrySubgraphs(e.model)) {
    if (e.has("--inputs") || !e.has("--outputs")) changed |= change(id, PortSide::Inputs);
    if (e.has("--outputs") || !e.has("--inputs")) changed |= change(id, PortSide::Outputs);
  }
  require(changed, "{}", complaint);
}

bool makeFloat(Editing& e, SubgraphId id, PortSide side, TensorNames& names) {
  Subgraph& subgraph = e.model.subgraphs.edit(id);
  std::map<TensorId, TensorId> moves;
  for (const TensorId port : portsOf(subgraph, side)) {
    if (!subgraph.tensors.find(port) || moves.contains(port)) continue;
    const Tensor inner = subgraph.tensors[port];
    if (!isQuantizedType(inner.type) || inner.quantization.scales.size() != 1 || inner.quantization.scale() <= 0)
      continue;
    // The name stays with the input or output, which is where programs look for it.
    Tensor floating = computedLike(inner, inner.name);
    floating.type = ElementType::Float32;
    floating.quantization = {};
    const std::string innerName = names.unique(inner.name.empty() ? "" : inner.name + "_quantized");
    subgraph.tensors.edit(port).name = innerName;
    const TensorId outer = moves[port] = subgraph.tensors.add(std::move(floating));
    if (side == PortSide::Inputs)
      addOperator(subgraph, {.code = makeOperatorCode("QUANTIZE"), .inputs = {outer}, .outputs = {port}});
    else
      addOperator(subgraph, {.code = makeOperatorCode("DEQUANTIZE"), .inputs = {port}, .outputs = {outer}});
  }
  if (side == PortSide::Inputs) {
    const auto added = subgraph.order.end() - std::ssize(moves);
    std::reverse(added, subgraph.order.end());
    std::ranges::rotate(subgraph.order, added);
  }
  replacePorts(e, id, moves, side);
  return !moves.empty();
}

bool isConversion(const Operator& op) {
  return (opSpec(op).has(Trait::Quantizes) || opSpec(op).has(Trait::Dequantizes)) && op.inputs.size() == 1 &&
         op.outputs.size() == 1;
}

void floatIo(Editing& e) {
  TensorNames names(e.model);
  changePorts(
      e, [&](SubgraphId id, PortSide side) { return makeFloat(e, id, side, names); }, "none of them is quantized");
}

void stripIo(Editing& e) {
  changePorts(
      e,
      [&](SubgraphId id, PortSide side) {
        return !stripConversions(e, id, side, portsOf(e.before.subgraphs[id], side)).empty();
      },
      "none of them has a QUANTIZE or DEQUANTIZE of its own");
}

}  // namespace

std::map<TensorId, TensorId> stripConversions(Editing& e, SubgraphId id, PortSide side,
                                              const std::vector<TensorId>& chosen) {
  Subgraph& subgraph = e.model.subgraphs.edit(id);
  const Connections connections(subgraph);
  std::set<TensorId> ports(subgraph.inputs.begin(), subgraph.inputs.end());
  const std::set<TensorId> outputs(subgraph.outputs.begin(), subgraph.outputs.end());
  ports.insert(outputs.begin(), outputs.end());
  std::map<TensorId, TensorId> moves;
  std::set<OperatorId> stripped;
  for (const TensorId port : chosen) {
    const std::span<const OperatorId> readers = connections.consumers(port);
    const OperatorId op = side == PortSide::Outputs                        ? connections.producer(port)
                          : readers.size() == 1 && !outputs.contains(port) ? readers[0]
                                                                           : OperatorId();
    if (!op || moves.contains(port) || !isConversion(subgraph.operators[op])) continue;
    const TensorId inner =
        (side == PortSide::Inputs ? subgraph.operators[op].outputs : subgraph.operators[op].inputs)[0];
    if (!subgraph.tensors.find(inner) || hasInitialValue(e.model, subgraph.tensors[inner])) continue;
    const bool isPortAlready = !ports.insert(inner).second;
    moves[port] = inner;
    if (side == PortSide::Outputs && !readers.empty()) continue;
    stripped.insert(op);
    const std::string name = subgraph.tensors[port].name;
    if (!isPortAlready) subgraph.tensors.edit(inner).name = name;
  }
  replacePorts(e, id, moves, side);
  if (!stripped.empty()) removeOperators(subgraph, stripped);
  return moves;
}

std::vector<EditVerb> boundaryVerbs() {
  return {
      {"float-io", "[--inputs] [--outputs]", "Makes quantized inputs and outputs float, with QUANTIZE and DEQUANTIZE.",
       floatIo},
      {"strip-io", "[--inputs] [--outputs]", "Removes the QUANTIZE and DEQUANTIZE operators at inputs and outputs.",
       stripIo},
  };
}

}  // namespace flatlens
