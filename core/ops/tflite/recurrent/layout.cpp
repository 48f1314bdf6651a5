#include "core/ops/tflite/recurrent/layout.h"

#include "core/ops/expectations.h"

namespace flatlens {

RecurrentLayout RecurrentLayout::of(const OpContext& op) {
  const auto [lstm, walk] = *op.spec().formAs<RecurrentForm>();
  RecurrentLayout layout{.passes = {lstm ? RecurrentPass{.state = 18, .layerNorm = 20} : RecurrentPass{.state = 4}}};
  if (walk == RecurrentForm::Walk::OneStep) {
    layout.batches = op.shapeOfRank(0, 2)[0];
    return layout;
  }

  const Shape& shape = op.shapeOfRank(0, 3);
  layout.timeMajor = op.options().flag("time_major");
  layout.steps = shape[layout.timeMajor ? 0 : 1];
  layout.batches = shape[layout.timeMajor ? 1 : 0];
  if (walk == RecurrentForm::Walk::Forward) return layout;

  layout.mergesOutputs = op.options().flag("merge_outputs");
  RecurrentPass forward{.state = lstm ? 35 : 4};
  RecurrentPass backward{.weights = lstm ? 18 : 5, .state = lstm ? 37 : 8, .backward = true};
  const int aux = lstm ? 39 : 9;
  if (op.hasInput(aux + 1) || op.hasInput(aux + 2)) {
    forward.auxInput = backward.auxInput = aux;
    forward.auxWeights = aux + 1;
    backward.auxWeights = aux + (lstm ? 5 : 2);
  } else if (op.hasInput(aux) && (lstm || layout.timeMajor)) {
    // Without weights of its own, the second input is the backward output of the layer below. LiteRT's
    // batch-major RNN ignores it.
    backward.input = aux;
  }
  layout.passes = {forward, backward};
  return layout;
}

void requireStateSize(const OpContext& c, int index, int32_t batches, int64_t size) {
  if (elementCount(c.shape(index)) != batches * size)
    fail("its {} must hold {} values for each of {} sequences but has the shape {}", c.spec().inputRole(index), size,
         batches, shapeText(c.shape(index)));
}

int32_t sequenceDepth(const OpContext& c, int index) {
  Shape expected = c.shape(0);
  expected.back() = c.shapeOfRank(index, c.rank(0)).back();
  expectShape(c, index, expected);
  return expected.back();
}

OutputTypes recurrentOutputs(const OpContext& c,
                             int32_t (*checkPass)(const OpContext&, const RecurrentPass&, int32_t)) {
  const RecurrentLayout layout = RecurrentLayout::of(c);
  OutputTypes outputs;
  for (const RecurrentPass& pass : layout.passes) {
    if (outputs.empty() || !layout.mergesOutputs) outputs.emplace_back(c.arrayType(0)).shape.back() = 0;
    int32_t& size = outputs.back().shape.back();
    size = toDimension(int64_t{size} + checkPass(c, pass, layout.batches));
  }
  return outputs;
}

}  // namespace flatlens
