#include <set>

#include "core/model/connections.h"
#include "diff_models.h"
#include "tests/support/testing.h"

namespace flatlens::test {
namespace {

/// Edits a model, and notes the change that each edit is by definition.
class RandomEditor {
 public:
  RandomEditor(const Model& original, std::mt19937& random) : model(original), random_(random) {}

  /// Edits leave each other's surroundings alone, since edits that touch can be told in more than one way.
  void editOnce() {
    for (bool done = false; !done;) {
      const OperatorId id = graph().order[random_() % graph().order.size()];
      if (std::ranges::any_of(edited_, [&](OperatorId other) { return std::abs(other.value - id.value) < 14; }) ||
          id.value >= originalCount_)
        continue;
      constexpr std::array edits{&RandomEditor::insert,    &RandomEditor::remove,     &RandomEditor::rewire,
                                 &RandomEditor::setOption, &RandomEditor::setWeights, &RandomEditor::setShape};
      done = (this->*edits[random_() % edits.size()])(id);
      if (done) edited_.push_back(id);
    }
  }

  std::string expectedChanges(const Disguise& disguise) const {
    std::multiset<std::string> lines;
    for (const auto& [kind, id] : operatorChanges_)
      lines.insert(fmt::format("{} {} {}", kind, kind == "added" ? "-" : fmt::format("op:0:{}", id.value),
                               kind == "removed" ? "-" : fmt::format("op:0:{}", disguise.operators.at(id).value)));
    for (const auto& [kind, id] : tensorChanges_)
      lines.insert(fmt::format("{} t:0:{} t:0:{}", kind, id.value, disguise.tensors.at(id).value));
    return fmt::format("{}", fmt::join(lines, ", "));
  }

  Model model;

 private:
  Subgraph& graph() { return model.subgraphs.edit(SubgraphId(0)); }

  bool insert(OperatorId id) {
    const TensorId input = graph().operators[id].inputs[0];
    const TensorId output = graph().tensors.add(graph().tensors[input]);
    // Also of the types that the model has, but not beside its like, where either could be the new one.
    const std::string type = std::array{"TANH", "LOGISTIC", "RELU", "NEG", "QUANTIZE"}[random_() % 5];
    const Operator* producer = graph().operators.find(Connections(graph()).producer(input));
    if (type == graph().operators[id].type() || (producer && type == producer->type())) {
      graph().tensors.remove(output);
      return false;
    }
    const OperatorId added =
        graph().operators.add({.code = makeOperatorCode(type), .inputs = {input}, .outputs = {output}});
    graph().order.insert(std::ranges::find(graph().order, id), added);
    graph().operators.edit(id).inputs[0] = output;
    operatorChanges_.insert(operatorChanges_.end(), {{"added", added}, {"rewired", id}});
    return true;
  }

  bool remove(OperatorId id) {
    const Operator op = graph().operators[id];
    if (op.inputs.size() != 1) return false;
    const Connections connections(graph());
    for (const OperatorId reader : connections.consumers(op.outputs[0])) {
      std::ranges::replace(graph().operators.edit(reader).inputs, op.outputs[0], op.inputs[0]);
      operatorChanges_.emplace_back("rewired", reader);
    }
    graph().operators.remove(id);
    graph().tensors.remove(op.outputs[0]);
    std::erase(graph().order, id);
    operatorChanges_.emplace_back("removed", id);
    return true;
  }

  bool rewire(OperatorId id) {
    if (graph().operators[id].type() != "TANH" || id.value < 11) return false;
    // To the same place in the block before, which looks most like the right one.
    graph().operators.edit(id).inputs[0] = original_.operators[OperatorId(id.value - 11)].inputs[0];
    operatorChanges_.emplace_back("rewired", id);
    return true;
  }

  bool setOption(OperatorId id) {
    if (!graph().operators[id].options) return false;
    graph().operators.edit(id).options.setInteger("fused_activation_function", 3);
    operatorChanges_.emplace_back("option", id);
    return true;
  }

  bool setWeights(OperatorId id) {
    if (graph().operators[id].type() != "FULLY_CONNECTED") return false;
    const TensorId weights = graph().operators[id].inputs[1];
    graph().tensors.edit(weights).buffer =
        model.buffers.add({.data = Bytes::copyOf(std::vector<float>{1, 2, 3, 4.0F + id.value})});
    tensorChanges_.emplace_back("weights", weights);
    return true;
  }

  bool setShape(OperatorId id) {
    const TensorId output = graph().operators[id].outputs[0];
    graph().tensors.edit(output).shape = {2, 1};
    tensorChanges_.emplace_back("shape", output);
    return true;
  }

  std::mt19937& random_;
  const Subgraph original_ = graph();
  const int originalCount_ = static_cast<int>(original_.order.size());
  std::vector<OperatorId> edited_;
  std::vector<std::pair<std::string, OperatorId>> operatorChanges_;
  std::vector<std::pair<std::string, TensorId>> tensorChanges_;
};

}  // namespace

class DiffPropertyTest : public QObject {
  Q_OBJECT

 private slots:
  void findsTheEditsAndNothingElse() {
    for (int seed = 0; seed < 200; ++seed) {
      std::mt19937 random(seed);
      const Model original = repeatedBlocks(24, seed % 2 == 0, random);
      RandomEditor editor(original, random);
      for (int edits = seed % 7; edits > 0; --edits) editor.editOnce();
      const Disguise disguise = disguised(editor.model, random);
      const std::string found = changeList(*compared(original, disguise.model)),
                        expected = editor.expectedChanges(disguise);
      QVERIFY2(found == expected, fmt::format("seed {}\nfound    {}\nexpected {}", seed, found, expected).c_str());
    }
  }
};

FLATLENS_TEST_SUITE(DiffPropertyTest)

}  // namespace flatlens::test

#include "diff_property_test.moc"
