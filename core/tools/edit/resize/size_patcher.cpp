#include "core/tools/edit/resize/size_patcher.h"

#include "core/analysis/propagation.h"
#include "core/tools/edit/values.h"

namespace flatlens {

void SizePatcher::patch(OperatorRef ref) {
  ref_ = ref;
  // Where an input's rank was unknown, there are no former sizes to go by.
  for (size_t i = 0; i < op().inputs.size(); ++i)
    if (isResized(i) && shape(i).size() != formerShape(i).size()) return;
  if (op().outputs.empty()) return;
  if (const auto resize = opSpec(op()).resize) resize(*this);
  for (size_t i = 0; i < op().inputs.size() && !batch; ++i)
    if (isResized(i) && !model_.isConstant(model_[input(i)]))
      resolutions_[spatialPart(formerShape(i))].insert(spatialPart(shape(i)));
  patchVariables();
}

void SizePatcher::observe(OperatorRef ref, const std::vector<ArrayType>& outputs) {
  ref_ = ref;
  bool passesBatch = outputs.empty();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorRef output{ref.subgraph, op().outputs[i]};
    const Tensor* former = former_.find(output);
    if (!former) continue;
    require(former->shape.size() == outputs[i].shape.size() || former->shape.empty(),
            "its output would change from {} to {}", shapeText(former->shape), shapeText(outputs[i].shape));
    passesBatch |= former->shape != outputs[i].shape;
    if (const auto inherited = outerFactors_.find(input(0)); inherited != outerFactors_.end())
      outerFactors_.try_emplace(output, inherited->second);
  }
  const OpSpec& spec = opSpec(op());
  if (!batch || passesBatch || !isResized(0) || spec.has(Trait::ReadsOnlyShape) || spec.callsSubgraphs()) return;
  // A first axis of another size may be a sequence, which the model is meant to sum up.
  require(batch->from != 1, "its output has no batch, so it would mix or drop the batch's items");
  note("its output does not grow with the first axis");
}

void SizePatcher::setIntegers(size_t index, const std::vector<int64_t>& values) {
  const Array former = *constant(index);
  if (former.integers() == values) return;
  note(fmt::format("its {} [{}] becomes [{}]", opSpec(op()).inputRole(static_cast<int>(index)),
                   fmt::join(former.integers(), ","), fmt::join(values, ",")));
  setConstant(index, integersLike(former, values));
}

void SizePatcher::become(std::string_view type, const Array& constant) {
  Subgraph& subgraph = model_.subgraphs.edit(ref_.subgraph);
  const std::string name = subgraph.tensors[op().outputs.at(0)].name + "/" + opSpec(type).inputRole(1);
  const TensorId added = subgraph.tensors.add({.name = name});
  flatlens::setConstant(editing_, {ref_.subgraph, added}, constant);
  model_.edit(ref_) = {.code = makeOperatorCode(type),
                       .inputs = {op().inputs[0], added},
                       .outputs = op().outputs,
                       .options = Record(opSpec(type).options)};
}

/// The state of a recurrent operator has one row for each item of the batch.
void SizePatcher::patchVariables() {
  const Record& options = op().options;
  const size_t axis = options && options.type()->find("time_major") && options.flag("time_major") ? 1 : 0;
  if (!isResized(0) || axis >= shape(0).size()) return;
  const int32_t from = formerShape(0)[axis];
  const int32_t to = shape(0)[axis];
  for (size_t i = 0; i < op().inputs.size() && from != to && from > 0; ++i) {
    const Tensor* state = model_.find(input(i));
    if (!state || !state->isVariable || isResized(i) || state->shape.empty() || state->shape[0] % from != 0) continue;
    Shape grown = state->shape;
    grown[0] = toDimension(int64_t{grown[0]} / from * to);
    editing_.note(input(i), fmt::format("this state of {} becomes {}", shapeText(state->shape), shapeText(grown)));
    declareShape(model_.edit(input(i)), grown);
  }
}

}  // namespace flatlens
