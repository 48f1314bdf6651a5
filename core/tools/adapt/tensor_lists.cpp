// Flex's lists as plain tensors with one more axis. Loops and dynamic axes stay.

#include <ranges>

#include "core/analysis/data_flow.h"
#include "core/model/connections.h"
#include "core/ops/declared_op.h"
#include "core/ops/op_spec.h"
#include "core/ops/tflite/custom/list_step.h"
#include "core/rewrite/disjoint_sets.h"
#include "core/tools/adapt/rewrites.h"

namespace flatlens {
namespace {

/// Tensors that hold the same list at different times.
struct ListGroup {
  std::optional<Tensor> item;  ///< its type and shapes
  int32_t count = -1;
  bool isUnderstood = true;

  /// A size that is not known starts as 1, and the first item stretches it.
  void declare(Tensor& list) const {
    list = {.name = list.name,
            .type = item->type,
            .shape = {std::max(count, 1)},
            .shapeSignature = {count},
            .hasRank = true};
    for (size_t axis = 0; axis < item->shape.size(); ++axis) {
      list.shape.push_back(isDynamicAxis(*item, axis) ? 1 : item->shape[axis]);
      list.shapeSignature.push_back(isDynamicAxis(*item, axis) ? -1 : item->shape[axis]);
    }
    if (hasFixedShape(list)) list.shapeSignature.clear();
  }
};

class ListGroups {
 public:
  explicit ListGroups(const Model& model) : model_(model) {
    for (const SubgraphId id : model.subgraphs.ids())
      for (const TensorId tensor : model.subgraphs[id].tensors.ids())
        if (model[TensorRef{id, tensor}].type == ElementType::Variant)
          numbers_.emplace(TensorRef{id, tensor}, numbers_.size());
    sets_ = DisjointSets(numbers_.size());
    for (const auto pass : {&ListGroups::joinOperands, &ListGroups::learnFrom})
      for (const SubgraphId id : model.subgraphs.ids())
        for (const OperatorId op : model.subgraphs[id].order) (this->*pass)({id, op});
    for (const SubgraphId id : entrySubgraphs(model))
      for (const auto* ports : {&model.subgraphs[id].inputs, &model.subgraphs[id].outputs}) giveUpOn(id, *ports);
  }

  /// Null unless it is a list that can be a plain tensor.
  const ListGroup* find(TensorRef tensor) {
    const ListGroup* group = numbers_.contains(tensor) ? &of(tensor) : nullptr;
    return group && group->isUnderstood && group->item && group->count != 0 ? group : nullptr;
  }

  auto lists() const { return std::views::keys(numbers_); }

 private:
  ListGroup& of(TensorRef tensor) { return groups_[sets_.find(numbers_.at(tensor))]; }

  void join(TensorRef a, TensorRef b) {
    if (numbers_.contains(a) && numbers_.contains(b)) sets_.join(numbers_[a], numbers_[b]);
  }

  void joinOperands(OperatorRef ref) {
    const Operator& op = model_[ref];
    const OpSpec& spec = opSpec(op);
    if (spec.formAs<ListStep>()) return join({ref.subgraph, op.inputs.at(0)}, {ref.subgraph, op.outputs.at(0)});
    for (const auto& [role, id] : spec.callsSubgraphs() ? calledSubgraphs(op) : std::vector<SubgraphCall>()) {
      const Subgraph& callee = model_.subgraphs[id];
      for (size_t i = 0; i < callee.inputs.size(); ++i)
        join({ref.subgraph, op.inputs.at(spec.firstArgument() + i)}, {id, callee.inputs[i]});
      for (size_t i = 0; i < op.outputs.size() && role != "cond"; ++i) {
        join({ref.subgraph, op.outputs[i]}, {id, callee.outputs.at(i)});
        if (spec.call == Call::Loop) join({ref.subgraph, op.outputs[i]}, {ref.subgraph, op.inputs.at(i)});
      }
    }
  }

  void giveUpOn(SubgraphId id, const std::vector<TensorId>& tensors) {
    for (const TensorId tensor : tensors)
      if (numbers_.contains({id, tensor})) of({id, tensor}).isUnderstood = false;
  }

  void learnFrom(OperatorRef ref) {
    const DeclaredOp op(model_, ref);
    const auto* step = opSpec(op.op).formAs<ListStep>();
    if (!step) {
      if (!opSpec(op.op).callsSubgraphs())
        for (const auto* operands : {&op.op.inputs, &op.op.outputs}) giveUpOn(ref.subgraph, *operands);
      return;
    }
    const bool makesList = *step == ListStep::Reserve || *step == ListStep::FromTensor;
    ListGroup& group = of({ref.subgraph, (makesList ? op.op.outputs : op.op.inputs)[0]});
    if (*step == ListStep::Reserve && op.numbers(1).size() == 1) group.count = op.numbers(1)[0];
    if (*step == ListStep::Set) group.item = op.input(2);
    if (*step != ListStep::FromTensor || op.rank(0) == 0) return;
    Tensor& item = group.item.emplace(op.input(0));
    group.count = isDynamicAxis(item, 0) ? -1 : item.shape[0];
    item.shape.erase(item.shape.begin());
    if (!item.shapeSignature.empty()) item.shapeSignature.erase(item.shapeSignature.begin());
  }

  const Model& model_;
  std::map<TensorRef, size_t> numbers_;
  DisjointSets sets_{0};
  std::map<size_t, ListGroup> groups_;
};

TensorId shapeOf(GraphWriter& writer, TensorId tensor) {
  return writer.add("SHAPE", {tensor}, {{"out_type", static_cast<int>(ElementType::Int32)}});
}

void writeReserve(GraphWriter& writer, const Operator& op) {
  const Tensor list = writer[op.outputs[0]];
  TensorId sizes = writer.integers(list.shape);
  if (isDynamicAxis(list, 0)) {
    sizes = writer.reshaped(op.inputs[1], {1});
    if (list.shape.size() > 1)
      sizes = writer.joined({sizes, writer.integers({list.shape.begin() + 1, list.shape.end()})}, 0);
  }
  writer.add("FILL", {sizes, writer.constant(Array::zeros({list.type, {}}))}, {}, op.outputs[0]);
}

void writeSetItem(GraphWriter& writer, const Operator& op) {
  const Tensor item = writer[op.inputs[2]];
  TensorId list = op.inputs[0];
  if (!hasFixedShape(item)) {
    const TensorId count = isDynamicAxis(writer[list], 0) ? writer.sliced(shapeOf(writer, list), 0, 0, 1)
                                                          : writer.integers({writer[list].shape[0]});
    const TensorId sizes = writer.joined({count, shapeOf(writer, op.inputs[2])}, 0);
    list = writer.add("BROADCAST_TO", {list, sizes}, {}, writer.like(op.outputs[0], "stretched"));
  }
  TensorId start = writer.reshaped(op.inputs[1], {1});
  if (!item.shape.empty()) start = writer.joined({start, writer.integers(Shape(item.shape.size(), 0))}, 0);
  writer.add("DYNAMIC_UPDATE_SLICE", {list, writer.add("EXPAND_DIMS", {op.inputs[2], writer.integers({0})}), start}, {},
             op.outputs[0]);
}

}  // namespace

int replaceTensorLists(Model& model) {
  const Model before = model;
  ListGroups groups(before);
  for (const TensorRef list : groups.lists())
    if (const ListGroup* group = groups.find(list)) group->declare(model.edit(list));
  return replaceOperators(model, [&](GraphWriter& writer, OperatorId id, const Operator& op) {
    const auto* step = opSpec(op).formAs<ListStep>();
    if (!step || !(groups.find({writer.id, before[OperatorRef{writer.id, id}].inputs[0]}) ||
                   groups.find({writer.id, op.outputs[0]})))
      return false;
    switch (*step) {
      case ListStep::Reserve: writeReserve(writer, op); break;
      case ListStep::Set: writeSetItem(writer, op); break;
      case ListStep::Get: writer.add("GATHER", {op.inputs[0], op.inputs[1]}, {}, op.outputs[0]); break;
      case ListStep::FromTensor:
      case ListStep::Stack: writer.forward(op.outputs[0], op.inputs[0]); break;
    }
    return true;
  });
}

}  // namespace flatlens
