// Giving inputs another size. The batch and the other sizes change in separate stages, since an axis of size 1 tells
// nothing about where it goes. Where the batch's way has to be guessed, a run proves the guess.

#include "core/analysis/data_flow.h"
#include "core/analysis/propagation.h"
#include "core/tools/edit/resize/batch_proof.h"
#include "core/tools/edit/resize/folded_batch.h"
#include "core/tools/edit/resize/resize_stage.h"
#include "core/tools/edit/surgery.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

void resizeBatch(Editing& e, const InputShapes& shapes, BatchChange batch) {
  const Model single = e.model;
  const size_t noteCount = e.notes.size();
  OperatorRef guess;
  const auto resizeTo = [&](int32_t size) {
    e.model = single;
    e.notes.resize(noteCount);
    InputShapes wanted = shapes;
    for (auto& [input, shape] : wanted)
      if (shape != single[input].shape) shape[0] = size;
    resizeStage(e, wanted, BatchChange{batch.from, size, batch.reading}, guess);
  };
  try {
    resizeTo(batch.to);
    if (!guess.id) return;
  } catch (const Error&) {
    if (!guess.id) throw;
  }
  std::set<SubgraphId> entries;
  for (const auto& [input, shape] : shapes) entries.insert(input.subgraph);
  std::string obstacle;
  using enum BatchChange::Reading;
  for (const BatchChange::Reading reading : {Transposed, TimeMajor, Merged}) {
    batch.reading = reading;
    try {
      resizeTo(2);
      if (std::ranges::all_of(entries, [&](SubgraphId id) { return keepsItemsApart(single, e.model, id); }))
        return resizeTo(batch.to);
    } catch (const Error& error) {
      if (obstacle.empty()) obstacle = error.what();
    }
  }
  require(obstacle.empty(), "{}", obstacle);
  fail("{} blocks the resize: wherever it puts the batch, the batch's items get mixed", describe(single, guess));
}

/// Unfolding adds operators, so it is only for a model that cannot do without.
void resizeFoldedBatch(Editing& e, const InputShapes& shapes, BatchChange batch) {
  Model unfolded = e.model;
  const size_t noteCount = e.notes.size();
  try {
    resizeBatch(e, shapes, batch);
  } catch (const Error&) {
    const TensorRef input = shapes.begin()->first;
    if (batch.from != 1 || !unfoldBatch(unfolded, input.subgraph)) throw;
    e.model = unfolded;
    e.notes.resize(noteCount);
    e.note(input, "RESHAPEs are added where the converter had left out its batch of 1");
    resizeBatch(e, shapes, batch);
  }
}

void resizeInputs(Editing& e) {
  require(e.count() % 2 == 0, "each tensor needs a shape");
  InputShapes resized;
  InputShapes withFormerBatch;
  std::optional<BatchChange> batch;
  for (size_t i = 0; i < e.count(); i += 2) {
    const TensorRef input = e.tensor(i);
    require(contains(e.model.subgraphs[input.subgraph].inputs, input.id), "{} is not an input",
            describe(e.model, input));
    const Shape& former = e.model[input].shape;
    Shape shape = resized[input] = e.shape(i + 1);
    require(std::ranges::all_of(shape, [](int32_t size) { return size > 0; }), "sizes must be at least 1");
    elementCount(shape);
    require(shape.size() == former.size() || former.empty(), "{} has the shape {}, so it needs {} sizes",
            describe(e.model, input), shapeText(former), former.size());
    const Shape& signature = e.model[input].shapeSignature;
    if (!signature.empty() && signature[0] == -1 && !former.empty() && former[0] != shape[0])
      e.note(input, fmt::format("its batch stays dynamic, and shows as ?; it now starts at {}", shape[0]));
    const bool hasBatch = former.size() > 1 && former[0] > 0 && former[0] != shape[0];
    if (hasBatch && !batch) batch = {former[0], shape[0]};
    if (hasBatch && batch->from == former[0] && batch->to == shape[0]) shape[0] = former[0];
    withFormerBatch[input] = shape;
  }
  // The stages compare with the declared shapes, so those have to be true.
  propagateShapes(e.model, e.before, {.everything = true});
  OperatorRef noGuess;
  resizeStage(e, withFormerBatch, std::nullopt, noGuess);
  if (batch) resizeFoldedBatch(e, resized, *batch);

  for (const SubgraphId id : e.model.subgraphs.ids()) {
    const Subgraph& former = e.before.subgraphs[id];
    if (e.model.subgraphs[id].tensors.idLimit() == former.tensors.idLimit()) continue;
    std::vector<TensorId> candidates = e.model.subgraphs[id].tensors.ids();
    const std::vector<bool> wasUsed = usedTensors(former);
    std::erase_if(candidates, [&](TensorId tensor) { return former.tensors.find(tensor) && !wasUsed[tensor.value]; });
    removeIfUnused(e.model.subgraphs.edit(id), candidates);
  }
  for (const SubgraphId id : entrySubgraphs(e.model))
    for (const TensorId output : e.model.subgraphs[id].outputs) {
      const TensorRef ref{id, output};
      if (e.model.find(ref) && e.model[ref].shape != e.before[ref].shape)
        e.note(ref, fmt::format("this output of {} becomes {}", shapeText(e.before[ref].shape),
                                shapeText(e.model[ref].shape)));
    }
}

}  // namespace

std::vector<EditVerb> resizeVerbs() {
  return {{"resize-input", "TENSOR SHAPE [TENSOR SHAPE]...",
           "Gives inputs another batch or resolution, and patches the sizes that are baked into the model.",
           resizeInputs}};
}

}  // namespace flatlens
