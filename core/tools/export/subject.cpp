#include "core/tools/export/subject.h"

#include "core/analysis/data_flow.h"
#include "core/model/connections.h"
#include "core/model/graph_nodes.h"
#include "core/tools/check/validator.h"

namespace flatlens {
namespace {

/// Constants, and what is computed from them alone.
std::set<TensorId> fixedTensors(const Model& model, const Subgraph& subgraph) {
  std::set<TensorId> fixed;
  for (const TensorId id : subgraph.tensors.ids())
    if (model.isConstant(subgraph.tensors[id]) && !subgraph.tensors[id].isVariable) fixed.insert(id);
  for (const OperatorId id : subgraph.order) {
    const Operator& op = subgraph.operators[id];
    if (!op.inputs.empty() && std::ranges::all_of(op.inputs, [&](TensorId in) { return !in || fixed.contains(in); }))
      fixed.insert(op.outputs.begin(), op.outputs.end());
  }
  return fixed;
}

ModelPtr narrowedTo(const Model& whole, const ExportPart& part) {
  const Subgraph& former = whole.subgraphs[part.subgraph];
  const Connections connections(former);
  const std::set<TensorId> fixed = fixedTensors(whole, former);
  const auto isChosen = [&](OperatorId op) { return part.operators.contains(op); };
  const auto lists = [](const std::vector<TensorId>& list, TensorId id) { return std::ranges::count(list, id) > 0; };

  const auto model = std::make_shared<Model>(whole);
  Subgraph& subgraph = model->subgraphs.edit(part.subgraph);
  subgraph.inputs.clear();
  subgraph.outputs.clear();
  for (const OperatorId op : former.order) {
    if (!isChosen(op)) continue;
    for (const TensorId input : former.operators[op].inputs) {
      const OperatorId producer = connections.producer(input);
      const bool enters = producer ? !isChosen(producer) && !fixed.contains(input) : lists(former.inputs, input);
      if (input && enters && !lists(subgraph.inputs, input)) subgraph.inputs.push_back(input);
    }
    for (const TensorId output : former.operators[op].outputs) {
      const Tensor* tensor = former.tensors.find(output);
      const std::span<const OperatorId> readers = connections.consumers(output);
      const bool leaves = readers.empty() || lists(former.outputs, output) || !std::ranges::all_of(readers, isChosen);
      if (tensor && !isControlTensor(*tensor) && leaves) subgraph.outputs.push_back(output);
    }
  }
  const std::vector<bool> kept = withAncestors(former, {part.operators.begin(), part.operators.end()}, subgraph.inputs);
  std::erase_if(subgraph.order, [&](OperatorId op) { return !kept[op.value]; });
  for (const OperatorId op : former.order)
    if (!kept[op.value]) subgraph.operators.remove(op);
  const std::vector<bool> used = usedTensors(subgraph);
  for (const TensorId id : former.tensors.ids())
    if (!used[id.value]) subgraph.tensors.remove(id);
  return model;
}

}  // namespace

ExportSubject::ExportSubject(std::string name, ModelFile origin, ModelPtr whole, std::optional<ExportPart> part,
                             Progress progress)
    : name_(std::move(name)),
      origin_(std::move(origin)),
      whole_(std::move(whole)),
      part_(std::move(part)),
      progress_(std::move(progress)),
      model_(part_ && !part_->operators.empty() ? narrowedTo(*whole_, *part_) : whole_) {}

std::vector<SubgraphId> ExportSubject::subgraphs() const {
  return part_ ? std::vector{part_->subgraph} : model_->subgraphs.ids();
}

const FitReport& ExportSubject::fit() {
  if (!fit_) fit_ = reportFit(*whole_, origin_, {progress_.stop});
  return *fit_;
}

const std::vector<Problem>& ExportSubject::problems() {
  if (problems_) return *problems_;
  problems_ = checkModel(*whole_, origin_);
  const auto isInPart = [&]<typename Where>(const Where& where) {
    if constexpr (std::is_same_v<Where, std::monostate>)
      return false;
    else if constexpr (std::is_same_v<Where, SubgraphId>)
      return where == part_->subgraph;
    else
      return where.subgraph == part_->subgraph && model_->find(where) != nullptr;
  };
  if (part_) std::erase_if(*problems_, [&](const Problem& problem) { return !std::visit(isInPart, problem.where); });
  return *problems_;
}

void ExportSubject::notify(std::string notice) {
  if (std::ranges::count(notices_, notice) == 0) notices_.push_back(std::move(notice));
}

}  // namespace flatlens
