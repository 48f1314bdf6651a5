#include "core/tools/fit/footprint.h"

#include "core/model/connections.h"
#include "core/model/declared_size.h"
#include "core/model/name_groups.h"
#include "core/ops/cost.h"
#include "core/targets/micro/ethos_u.h"

namespace flatlens {
namespace {

/// Plain wide integers are sizes, axes or indices, unless a layer adds them as its bias.
bool holdsParameters(const Tensor& tensor, const Operator& reader, int input) {
  using enum ElementType;
  if (tensor.type == Bool || tensor.type == String || tensor.type == Resource || tensor.type == Variant) return false;
  // Its constants are a program and compressed weights.
  if (isEthosProgram(reader)) return false;
  if (!isInteger(tensor.type) || storedBits(tensor.type) < 32 || tensor.quantization.isAffine()) return true;
  return opSpec(reader.type()).inputRole(input).ends_with("bias");
}

/// The last sum that a buffer went into, and with how many parameters. Its readers may see it as different tensors.
struct Counted {
  const Footprint* sum = nullptr;
  int64_t parameters = 0;
};

/// Measures the operators of one subgraph once, and then adds up any set of them.
class OperatorMeasures {
 public:
  OperatorMeasures(const Model& model, SubgraphId id) : measures_(model.subgraphs[id].operators.idLimit()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const OperatorId opId : subgraph.order) {
      const Operator& op = subgraph.operators[opId];
      Measure& measure = measures_[opId.value];
      measure.firstConstant = constants_.size();
      for (int input = 0; input < std::ssize(op.inputs); ++input) addConstants(model, subgraph, op, input);
      measure.endConstant = constants_.size();
      for (const TensorId output : op.outputs)
        if (const Tensor* tensor = subgraph.tensors.find(output); tensor && !model.isConstant(*tensor))
          measure.outputBytes = cappedSum(measure.outputBytes, declaredBytes(*tensor));
      measure.hasHiddenWork = op.type().starts_with("CUSTOM:") && !opSpec(op).runs();
      if (model.dialect().declaresShapes) measure.products = declaredMultiplyAccumulates(model, {id, opId});
    }
  }

  void addTo(Footprint& sum, std::span<const OperatorId> operators, std::vector<Counted>& countedIn) const {
    for (const OperatorId op : operators) {
      const Measure& measure = measures_[op.value];
      sum.outputBytes = cappedSum(sum.outputBytes, measure.outputBytes);
      sum.multiplyAccumulates = cappedSum(sum.multiplyAccumulates, measure.products);
      sum.hasHiddenWork |= measure.hasHiddenWork;
      for (size_t i = measure.firstConstant; i < measure.endConstant; ++i) {
        const Constant& constant = constants_[i];
        Counted& counted = countedIn[constant.buffer.value];
        if (counted.sum != &sum) {
          counted = {&sum};
          sum.weightBytes = cappedSum(sum.weightBytes, constant.bytes);
        }
        if (constant.parameters <= counted.parameters) continue;
        sum.parameters = cappedSum(sum.parameters, constant.parameters - counted.parameters);
        counted.parameters = constant.parameters;
      }
    }
  }

 private:
  struct Constant {
    BufferId buffer;
    int64_t parameters = 0;
    int64_t bytes = 0;
  };

  struct Measure {
    size_t firstConstant = 0;
    size_t endConstant = 0;
    int64_t outputBytes = 0;
    int64_t products = 0;
    bool hasHiddenWork = false;
  };

  void addConstants(const Model& model, const Subgraph& subgraph, const Operator& op, int input) {
    const Tensor* tensor = subgraph.tensors.find(op.inputs[input]);
    if (!tensor || !model.isConstant(*tensor)) return;
    constants_.push_back({tensor->buffer, holdsParameters(*tensor, op, input) ? declaredElements(*tensor) : 0,
                          std::ssize(model.storedData(*tensor))});
    for (const TensorId id : quantizationTensors(*tensor))
      if (const Tensor* scales = subgraph.tensors.find(id); scales && model.isConstant(*scales))
        constants_.push_back({scales->buffer, 0, std::ssize(model.storedData(*scales))});
  }

  std::vector<Measure> measures_;  ///< by operator id
  std::vector<Constant> constants_;
};

void addGroups(const NameGroups& groups, int parent, int depth, const OperatorMeasures& measures,
               std::vector<GroupFootprint>& list, std::vector<Counted>& countedIn) {
  for (const int index : groups[parent].children) {
    const NameGroup& group = groups[index];
    list.push_back({group.name, group.path, depth, group.operatorCount});
    measures.addTo(list.back().footprint, groups.allOperators(index), countedIn);
    addGroups(groups, index, depth + 1, measures, list, countedIn);
  }
}

}  // namespace

ModelFootprint measureFootprint(const Model& model, FitDetail detail) {
  // Sums are told apart by their addresses, so every list is reserved before it is filled.
  std::vector<Counted> countedIn(model.buffers.idLimit()), countedInModel(model.buffers.idLimit());
  ModelFootprint result;
  result.subgraphs.reserve(model.subgraphs.size());
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    const OperatorMeasures measures(model, id);
    SubgraphFootprint& part = result.subgraphs.emplace_back(SubgraphFootprint{id});
    measures.addTo(result.total, subgraph.order, countedInModel);
    measures.addTo(part.total, subgraph.order, countedIn);
    if (detail == FitDetail::Totals) continue;
    part.operators.reserve(subgraph.order.size());
    for (const OperatorId& op : subgraph.order)
      measures.addTo(part.operators.emplace_back(OperatorFootprint{op}).footprint, std::span(&op, 1), countedIn);
    const NameGroups groups(subgraph);
    part.groups.reserve(groups.size());
    addGroups(groups, NameGroups::root, 0, measures, part.groups, countedIn);
  }
  return result;
}

}  // namespace flatlens
