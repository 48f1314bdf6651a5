#include <deque>

#include "core/ops/catalog.h"
#include "core/ops/cost.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/recurrent/recurrent.h"

namespace flatlens {
namespace {

int32_t checkLstmPass(const OpContext& c, const RecurrentPass& pass, int32_t batches) {
  const int32_t cells = c.shapeOfRank(pass.inputWeights(OutputGate), 2)[0];
  const bool projects = c.hasInput(pass.projection());
  const int32_t outputs = projects ? c.shapeOfRank(pass.projection(), 2)[0] : cells;
  require(cells > 0 && outputs > 0, "it must have at least one cell and one output");
  if (projects) expectShape(c, pass.projection(), {outputs, cells});
  if (projects && c.hasInput(pass.projectionBias())) expectShape(c, pass.projectionBias(), {outputs});

  const bool peeps = c.hasInput(pass.peephole(ForgetGate)) || c.hasInput(pass.peephole(OutputGate));
  const bool coupled = !c.hasInput(pass.inputWeights(InputGate)) && !c.hasInput(pass.recurrentWeights(InputGate));
  for (const Gate gate : allGates) {
    if (gate == InputGate && coupled) continue;
    expectShape(c, pass.inputWeights(gate), {cells, sequenceDepth(c, pass.input)});
    if (pass.auxInput >= 0) expectShape(c, pass.gateAuxWeights(gate), {cells, sequenceDepth(c, pass.auxInput)});
    const bool diagonal = c.rank(pass.recurrentWeights(gate)) == 1 && outputs == cells;
    expectShape(c, pass.recurrentWeights(gate), diagonal ? Shape{cells} : Shape{cells, outputs});
    expectShape(c, pass.bias(gate), {cells});
    if (c.hasInput(pass.peephole(gate)) || (peeps && gate != CellGate)) expectShape(c, pass.peephole(gate), {cells});
    if (c.hasInput(pass.gateNorm(gate)) || c.hasInput(pass.gateNorm(ForgetGate)))
      expectShape(c, pass.gateNorm(gate), {cells});
  }
  requireStateSize(c, pass.state, batches, outputs);
  requireStateSize(c, pass.cellState(), batches, cells);
  for (const std::string_view clip : {"cell_clip", "proj_clip"})
    require(c.options().real(clip) >= 0, "its {} must not be negative", clip);
  return outputs;
}

/// Its inputs are the input, the last output, the weights, the bias and the cell state.
OutputTypes basicLstmRule(const OpContext& c) {
  require(c.inputCount() == 5, "its basic form takes 5 inputs but has {}", c.inputCount());
  const int32_t batches = c.shapeOfRank(0, 2)[0];
  const int32_t cells = c.shapeOfRank(1, 2)[1];
  const int32_t depth = toDimension(int64_t{c.shape(0)[1]} + cells);
  const int32_t gates = toDimension(4 * int64_t{cells});
  const std::array<Shape, 5> expected{c.shape(0), {batches, cells}, {gates, depth}, {gates}, {batches, cells}};
  for (int i = 1; i < 5; ++i)
    if (c.shape(i) != expected[i])
      fail("in its basic form, input {} must have the shape {} but has {}", i, shapeText(expected[i]),
           shapeText(c.shape(i)));
  return {c.arrayType(1), c.arrayType(4), {c.type(0), {batches, depth}}, {c.type(4), {batches, gates}}};
}

/// The old form of LSTM, with one matrix for all gates, and its states as inputs and outputs.
bool isBasic(const OpContext& c) {
  return c.options().is("LSTMOptions") && c.options().enumName("kernel_type") == "BASIC";
}

OutputTypes lstmRule(const OpContext& c) { return isBasic(c) ? basicLstmRule(c) : recurrentOutputs(c, checkLstmPass); }

Evaluate prepareLstm(const KernelSetup& op) {
  if (isBasic(op)) return prepareBasicLstm(op);
  if (op.type(0) != ElementType::Int8) return prepareFloatLstm(op);
  return op.op().intermediates.size() == 12 ? prepareByteGateLstm(op) : prepareIntegerLstm(op);
}

double lstmCost(const OpContext& c, const Shape& /*output*/) {
  return c.inputCount() == 5 ? costOfMatrices(c, {2}) : costOfMatrices(c, {1, 2, 3, 4, 5, 6, 7, 8, 16});
}

double twoWayLstmCost(const OpContext& c, const Shape& output) {
  return lstmCost(c, output) + costOfMatrices(c, {18, 19, 20, 21, 22, 23, 24, 25, 33, 40, 41, 42, 43, 44, 45, 46, 47});
}

constexpr Role lstmWeights[] = {maybe("input_to_input"),
                                "input_to_forget",
                                "input_to_cell",
                                "input_to_output",
                                maybe("recurrent_to_input"),
                                "recurrent_to_forget",
                                "recurrent_to_cell",
                                "recurrent_to_output",
                                maybe("cell_to_input"),
                                maybe("cell_to_forget"),
                                maybe("cell_to_output"),
                                maybe("input_bias"),
                                "forget_bias",
                                "cell_bias",
                                "output_bias",
                                maybe("projection"),
                                maybe("projection_bias")};

/// Those from `optionalFrom` on are left for the rule to ask for, since the basic form has five inputs.
Roles lstmRoles(size_t optionalFrom = SIZE_MAX) {
  Roles roles{"input",
              "output_state",
              "cell_state",
              maybe("input_norm"),
              maybe("forget_norm"),
              maybe("cell_norm"),
              maybe("output_norm")};
  roles.insert(roles.begin() + 1, std::begin(lstmWeights), std::end(lstmWeights));
  for (size_t i = optionalFrom; i < roles.size(); ++i) roles[i].count = Role::Count::Optional;
  return roles;
}

Roles twoWayLstmRoles() {
  static std::deque<std::string> names;
  Roles roles{"input"};
  const auto addForBoth = [&](std::span<const Role> ofOnePass) {
    for (const std::string_view way : {"fw", "bw"})
      for (const Role& role : ofOnePass)
        roles.emplace_back(names.emplace_back(fmt::format("{}_{}", way, role.name)).c_str(), role.count);
  };
  addForBoth(lstmWeights);
  addForBoth(Roles{"output_state", "cell_state"});
  roles.push_back(maybe("aux_input"));
  addForBoth(Roles{maybe("aux_to_input"), maybe("aux_to_forget"), maybe("aux_to_cell"), maybe("aux_to_output")});
  return roles;
}

const Family lstms([](Catalog& ops) {
  using enum ElementType;
  using Walk = RecurrentForm::Walk;
  ops.add("LSTM", Category::Recurrent, lstmRoles(5), "LSTMOptions",
          "Takes one step of a long short-term memory, whose gates decide what its cells keep.")
      .outputs({"output", maybe("cell_state"), maybe("joined_inputs"), maybe("gates")})
      .computes(lstmRule, {Float32 | byteTypes, prepareLstm})
      .alsoIn("hybrid, 8-bit gates; UINT8 in the basic form only")
      .hasEffects()
      .form(RecurrentForm{true, Walk::OneStep})
      .costs(lstmCost)
      .versions(
          {{"1.7"}, {"1.10", isSet<"kernel_type">}, {"1.14", isHybrid<2>}, {"2.3", allOf<isHybrid<2>, isAsymmetric>}});
  ops.add("UNIDIRECTIONAL_SEQUENCE_LSTM", Category::Recurrent, lstmRoles(), "UnidirectionalSequenceLSTMOptions",
          "Runs an LSTM over a sequence.")
      .computes(lstmRule, {Float32 | Int8, prepareLstm})
      .alsoIn("hybrid")
      .hasEffects()
      .form(RecurrentForm{true, Walk::Forward})
      .costs(lstmCost)
      .versions({"1.13.1", since("1.14", isHybrid<2>), since("2.3", allOf<isHybrid<2>, isAsymmetric>),
                 since("2.12", isSet<"diagonal_recurrent_tensors">)});
  ops.add("BIDIRECTIONAL_SEQUENCE_LSTM", Category::Recurrent, twoWayLstmRoles(), "BidirectionalSequenceLSTMOptions",
          "Runs one LSTM forward and another backward over a sequence.")
      .outputs({"output", maybe("bw_output")})
      .computes(lstmRule, {Float32, prepareLstm})
      .alsoIn("hybrid")
      .hasEffects()
      .form(RecurrentForm{true, Walk::BothWays})
      .costs(twoWayLstmCost)
      .versions({"1.14", since("1.14", isHybrid<>), since("1.14", allOf<isHybrid<>, isAsymmetric>)});
});

}  // namespace

}  // namespace flatlens
