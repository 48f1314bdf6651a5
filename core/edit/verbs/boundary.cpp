// QUANTIZE and DEQUANTIZE at a model's inputs and outputs.

#include "core/analysis/data_flow.h"
#include "core/edit/verbs/families.h"
#include "core/model/connections.h"

namespace flatlens {
namespace {

/// Calls `change` for each input and output of each entry point, and fails when it declines them all.
void changePorts(Editing& e, bool (*change)(Editing&, TensorRef, PortSide), std::string_view complaint) {
  bool changed = false;
  for (const SubgraphId id : entrySubgraphs(e.model))
    for (const PortSide side : {PortSide::Inputs, PortSide::Outputs}) {
      if (e.has(side == PortSide::Inputs ? "--outputs" : "--inputs") &&
          !e.has(side == PortSide::Inputs ? "--inputs" : "--outputs"))
        continue;
      for (const TensorId port : portsOf(e.before.subgraphs[id], side))
        if (e.model.find(TensorRef{id, port}) && contains(portsOf(e.model.subgraphs[id], side), port))
          changed |= change(e, {id, port}, side);
    }
  require(changed, "{}", complaint);
}

bool makeFloat(Editing& e, TensorRef port, PortSide side) {
  const Tensor inner = e.model[port];
  if (!isQuantizedType(inner.type) || inner.quantization.scales.size() != 1 || inner.quantization.scale() <= 0)
    return false;
  // The name stays with the input or output, which is where programs look for it.
  Tensor outer = computedLike(inner, inner.name);
  outer.type = ElementType::Float32;
  outer.quantization = {};
  e.model.edit(port).name = TensorNames(e.model).unique(inner.name.empty() ? "" : inner.name + "_quantized");
  Subgraph& subgraph = e.model.subgraphs.edit(port.subgraph);
  const TensorId id = subgraph.tensors.add(std::move(outer));
  if (side == PortSide::Inputs)
    addOperator(subgraph, {.code = makeOperatorCode("QUANTIZE"), .inputs = {id}, .outputs = {port.id}}, 0);
  else
    addOperator(subgraph, {.code = makeOperatorCode("DEQUANTIZE"), .inputs = {port.id}, .outputs = {id}});
  replacePort(e, port, id, side);
  return true;
}

bool stripConversion(Editing& e, TensorRef port, PortSide side) {
  Subgraph& subgraph = e.model.subgraphs.edit(port.subgraph);
  const Connections connections(subgraph);
  const std::span<const OperatorId> readers = connections.consumers(port.id);
  const OperatorId id = side == PortSide::Outputs ? connections.producer(port.id)
                        : readers.size() == 1     ? readers[0]
                                                  : OperatorId();
  if (!id || (side == PortSide::Inputs && contains(subgraph.outputs, port.id))) return false;
  const Operator op = subgraph.operators[id];
  if ((op.type() != "QUANTIZE" && op.type() != "DEQUANTIZE") || op.inputs.size() != 1 || op.outputs.size() != 1)
    return false;
  const TensorId inner = side == PortSide::Inputs ? op.outputs[0] : op.inputs[0];
  if (!subgraph.tensors.find(inner) || hasInitialValue(e.model, subgraph.tensors[inner])) return false;
  const std::string name = subgraph.tensors[port.id].name;
  const bool isPortAlready = contains(subgraph.inputs, inner) || contains(subgraph.outputs, inner);
  replacePort(e, port, inner, side);
  if (side == PortSide::Outputs && !readers.empty()) return true;
  removeOperators(subgraph, {id});
  if (!isPortAlready) subgraph.tensors.edit(inner).name = name;
  return true;
}

}  // namespace

std::vector<EditVerb> boundaryVerbs() {
  return {
      {"float-io", "[--inputs] [--outputs]", "Makes quantized inputs and outputs float, with QUANTIZE and DEQUANTIZE.",
       [](Editing& e) { changePorts(e, makeFloat, "none of them is quantized"); }},
      {"strip-io", "[--inputs] [--outputs]", "Removes the QUANTIZE and DEQUANTIZE operators at inputs and outputs.",
       [](Editing& e) { changePorts(e, stripConversion, "none of them has a QUANTIZE or DEQUANTIZE of its own"); }},
  };
}

}  // namespace flatlens
