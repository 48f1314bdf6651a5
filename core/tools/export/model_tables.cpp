#include "core/tools/export/model_tables.h"

#include "core/model/connections.h"
#include "core/model/graph_nodes.h"
#include "core/model/name_groups.h"
#include "core/model/real_values.h"
#include "core/model/references.h"
#include "core/tools/export/model_json.h"

namespace flatlens {
namespace {

using Kind = ExportTable::Kind;

/// Between spaces, with "none" for an omitted operand.
template <typename Ref, typename Ids>
std::string referenceList(SubgraphId subgraph, const Ids& ids) {
  std::string text;
  for (const auto id : ids) text.append(text.empty() ? "" : " ").append(id ? referenceText(Ref{subgraph, id}) : "none");
  return text;
}

std::string declaredSizes(const Model& model, const Tensor& tensor) {
  const PartialShape shape = partialShapeOf(tensor);
  return !shape && !model.dialect().declaresShapes ? "" : shapeText(shape.value_or(Shape()));
}

std::string kindsOf(const Model& model, const Tensor& tensor, bool isInput, bool isOutput) {
  std::vector<std::string_view> kinds;
  if (isInput) kinds.emplace_back("input");
  if (isOutput) kinds.emplace_back("output");
  if (tensor.sparsity) kinds.emplace_back("sparse");
  if (model.isConstant(tensor)) kinds.emplace_back("constant");
  if (tensor.isVariable) kinds.emplace_back("variable");
  return kinds.empty() ? "intermediate" : fmt::format("{}", fmt::join(kinds, " "));
}

}  // namespace

std::string declaredArrayText(const Model& model, const Tensor& tensor) {
  return typeName(tensor.type) + declaredSizes(model, tensor);
}

ExportTable operatorTable(const ExportSubject& subject) {
  const Model& model = *subject.model();
  ExportTable table{{{"id", "Operator", Kind::Reference},
                     {"subgraph"},
                     {"index"},
                     {"type", "Type"},
                     {"version"},
                     {"name", "Name", Kind::LongText},
                     {"inputs", "Inputs", Kind::Reference},
                     {"outputs", "Outputs", Kind::Reference},
                     {"result", "Result"},
                     {"parameters", "Parameters", Kind::Number},
                     {"weight_bytes", "Weights", Kind::ByteSize},
                     {"output_bytes", "", Kind::ByteSize},
                     {"macs", "MACs", Kind::Number},
                     {"options", "Options", Kind::LongText}}};
  for (const SubgraphFootprint& costs : measureFootprint(model).subgraphs) {
    if (subject.part() && subject.part()->subgraph != costs.id) continue;
    const Subgraph& subgraph = model.subgraphs[costs.id];
    for (const auto& [id, cost] : costs.operators) {
      subject.progress().throwIfCancelled();
      const Operator& op = subgraph.operators[id];
      const Tensor* result = op.outputs.empty() ? nullptr : subgraph.tensors.find(op.outputs.front());
      table.rows.push_back(
          {referenceText(OperatorRef{costs.id, id}), std::to_string(costs.id.value), std::to_string(id.value),
           op.type(), std::to_string(op.code->version), std::string(operatorName(subgraph, op)),
           referenceList<TensorRef>(costs.id, op.inputs), referenceList<TensorRef>(costs.id, op.outputs),
           result ? declaredArrayText(model, *result) : "", std::to_string(cost.parameters),
           std::to_string(cost.weightBytes), std::to_string(cost.outputBytes),
           !model.dialect().declaresShapes ? "" : std::to_string(cost.multiplyAccumulates), optionsText(op)});
    }
  }
  return table;
}

ExportTable tensorTable(const ExportSubject& subject) {
  const Model& model = *subject.model();
  ExportTable table{{{"id", "Tensor", Kind::Reference},
                     {"subgraph"},
                     {"index"},
                     {"name", "Name", Kind::LongText},
                     {"kind", "Kind"},
                     {"type", "Type"},
                     {"shape", "Shape"},
                     {"stored_bytes", "Stored", Kind::ByteSize},
                     {"scale"},
                     {"zero_point"},
                     {"quantization", "Quantization", Kind::LongText},
                     {"producer", "Written by", Kind::Reference},
                     {"consumers", "Read by", Kind::Reference}}};
  for (const SubgraphId owner : subject.subgraphs()) {
    const Subgraph& subgraph = model.subgraphs[owner];
    const Connections connections(subgraph);
    const std::set inputs(subgraph.inputs.begin(), subgraph.inputs.end());
    const std::set outputs(subgraph.outputs.begin(), subgraph.outputs.end());
    for (const TensorId id : subgraph.tensors.ids()) {
      subject.progress().throwIfCancelled();
      const Tensor& tensor = subgraph.tensors[id];
      const Quantization& quantization = tensor.quantization;
      const bool hasOneScale = quantization.scales.size() == 1 && !quantization.details();
      const OperatorId producer = connections.producer(id);
      table.rows.push_back(
          {referenceText(TensorRef{owner, id}), std::to_string(owner.value), std::to_string(id.value), tensor.name,
           kindsOf(model, tensor, inputs.contains(id), outputs.contains(id)), typeName(tensor.type),
           declaredSizes(model, tensor), std::to_string(model.storedData(tensor).size()),
           hasOneScale ? fmt::format("{}", quantization.scale()) : "",
           hasOneScale ? std::to_string(quantization.zeroPoint()) : "", quantizationFormula(quantization),
           producer ? referenceText(OperatorRef{owner, producer}) : "",
           referenceList<OperatorRef>(owner, connections.consumers(id))});
    }
  }
  return table;
}

}  // namespace flatlens
