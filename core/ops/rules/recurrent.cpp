#include "core/base/text.h"
#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/recurrent_layout.h"

namespace flatlens {
namespace {

/// Converters store states flat or as [batches, size].
void requireStateSize(const OpContext& c, int index, int32_t batches, int64_t size) {
  if (elementCount(c.shape(index)) != batches * size)
    fail("its {} must hold {} values for each of {} sequences but has the shape {}", c.spec().inputRole(index), size,
         batches, shapeText(c.shape(index)));
}

/// The size of a row of one of the inputs, which must all have the same steps and batches.
int32_t sequenceDepth(const OpContext& c, int index) {
  Shape expected = c.shape(0);
  expected.back() = c.shapeOfRank(index, c.rank(0)).back();
  expectShape(c, index, expected);
  return expected.back();
}

/// These check one pass and give the size of its output.
int32_t checkRnnPass(const OpContext& c, const RecurrentPass& pass, int32_t batches) {
  const int32_t units = c.shapeOfRank(pass.weights, 2)[0];
  expectShape(c, pass.weights, {units, sequenceDepth(c, pass.input)});
  if (pass.auxInput >= 0) expectShape(c, pass.auxWeights, {units, sequenceDepth(c, pass.auxInput)});
  expectShape(c, pass.rnnRecurrentWeights(), {units, units});
  expectShape(c, pass.rnnBias(), {units});
  requireStateSize(c, pass.state, batches, units);
  return units;
}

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

template <int32_t (*checkPass)(const OpContext&, const RecurrentPass&, int32_t)>
OutputTypes recurrentRule(const OpContext& c) {
  const RecurrentLayout layout = RecurrentLayout::of(c);
  OutputTypes outputs;
  for (const RecurrentPass& pass : layout.passes) {
    if (outputs.empty() || !layout.mergesOutputs) outputs.emplace_back(c.arrayType(0)).shape.back() = 0;
    int32_t& size = outputs.back().shape.back();
    size = toDimension(int64_t{size} + checkPass(c, pass, layout.batches));
  }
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

OutputTypes lstmRule(const OpContext& c) { return isBasicLstm(c) ? basicLstmRule(c) : recurrentRule<checkLstmPass>(c); }

OutputTypes svdfRule(const OpContext& c) {
  const int32_t batches = c.shapeOfRank(0, 2)[0];
  const int32_t filters = c.shapeOfRank(1, 2)[0];
  const int32_t memory = c.shapeOfRank(2, 2)[1];
  const int64_t rank = c.options().integer("rank");
  require(rank > 0 && filters % rank == 0, "its rank {} must divide its {} filters", rank, filters);
  require(memory > 0, "it must remember at least one step");
  const auto units = static_cast<int32_t>(filters / rank);
  expectShape(c, 1, {filters, c.shape(0)[1]});
  expectShape(c, 2, {filters, memory});
  if (c.hasInput(3)) expectShape(c, 3, {units});
  requireStateSize(c, 4, batches, toDimension(int64_t{filters} * memory));
  return {{c.type(0), {batches, units}}};
}

std::string prefixedRoles(std::string_view prefix, std::string_view roles) {
  std::string text;
  for (const std::string_view role : split(roles, ' ')) text += fmt::format(" {}{}", prefix, role);
  return text;
}

constexpr std::string_view lstmWeightRoles =
    "input_to_input? input_to_forget input_to_cell input_to_output recurrent_to_input? recurrent_to_forget "
    "recurrent_to_cell recurrent_to_output cell_to_input? cell_to_forget? cell_to_output? input_bias? forget_bias "
    "cell_bias output_bias projection? projection_bias?";

std::string lstmRoles() {
  return fmt::format("input {} output_state cell_state input_norm? forget_norm? cell_norm? output_norm?",
                     lstmWeightRoles);
}

/// The basic form has five inputs, so for LSTM it is the rule that asks for the rest.
std::string optionalPastFive(const std::string& roles) {
  std::vector<std::string> names;
  for (const std::string_view role : split(roles, ' '))
    names.push_back(fmt::format("{}{}", role, names.size() < 5 || role.ends_with('?') ? "" : "?"));
  return fmt::format("{}", fmt::join(names, " "));
}

std::string bidirectionalLstmRoles() {
  const auto both = [](std::string_view roles) { return prefixedRoles("fw_", roles) + prefixedRoles("bw_", roles); };
  return fmt::format("input{}{} aux_input?{}", both(lstmWeightRoles), both("output_state cell_state"),
                     both("aux_to_input? aux_to_forget? aux_to_cell? aux_to_output?"));
}

}  // namespace

std::vector<OpSpec> recurrentOps() {
  constexpr Category recurrent = Category::Recurrent;
  constexpr std::string_view rnn = "input weights recurrent_weights bias state";
  static const std::string sequenceLstm = lstmRoles();
  static const std::string lstm = optionalPastFive(sequenceLstm);
  static const std::string bidirectionalLstm = bidirectionalLstmRoles();
  return {
      {"RNN", recurrent, rnn, "output", "RNNOptions", recurrentRule<checkRnnPass>,
       "Takes one step of a fully connected layer that also sees its own last output.", true},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", recurrent, rnn, "output", "SequenceRNNOptions", recurrentRule<checkRnnPass>,
       "Runs an RNN over a sequence.", true},
      {"BIDIRECTIONAL_SEQUENCE_RNN", recurrent,
       "input fw_weights fw_recurrent_weights fw_bias fw_state bw_weights bw_recurrent_weights bw_bias bw_state "
       "aux_input? fw_aux_weights? bw_aux_weights?",
       "output bw_output?", "BidirectionalSequenceRNNOptions", recurrentRule<checkRnnPass>,
       "Runs one RNN forward and another backward over a sequence.", true},
      {"LSTM", recurrent, lstm, "output cell_state? joined_inputs? gates?", "LSTMOptions", lstmRule,
       "Takes one step of a long short-term memory, whose gates decide what its cells keep.", true},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", recurrent, sequenceLstm, "output", "UnidirectionalSequenceLSTMOptions", lstmRule,
       "Runs an LSTM over a sequence.", true},
      {"BIDIRECTIONAL_SEQUENCE_LSTM", recurrent, bidirectionalLstm, "output bw_output?",
       "BidirectionalSequenceLSTMOptions", lstmRule, "Runs one LSTM forward and another backward over a sequence.",
       true},
      {"SVDF", recurrent, "input feature_weights time_weights bias? state", "output", "SVDFOptions", svdfRule,
       "Filters each input over its features, then filters the recent results over time.", true},
  };
}

}  // namespace flatlens
