#include "core/ops/recurrent_layout.h"

namespace flatlens {

RecurrentLayout RecurrentLayout::of(const OpContext& op) {
  const std::string& type = op.op().type();
  const bool lstm = type.ends_with("LSTM");
  RecurrentLayout layout{.passes = {lstm ? RecurrentPass{.state = 18, .layerNorm = 20} : RecurrentPass{.state = 4}}};
  if (type == "RNN" || type == "LSTM") {
    layout.batches = op.shapeOfRank(0, 2)[0];
    return layout;
  }

  const Shape& shape = op.shapeOfRank(0, 3);
  layout.timeMajor = op.options().flag("time_major");
  layout.steps = shape[layout.timeMajor ? 0 : 1];
  layout.batches = shape[layout.timeMajor ? 1 : 0];
  if (!type.starts_with("BIDIRECTIONAL")) return layout;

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

bool isBasicLstm(const OpContext& op) {
  return op.op().type() == "LSTM" && op.options().enumName("kernel_type") == "BASIC";
}

}  // namespace flatlens
