#include "core/ops/kernel.h"
#include "core/runtime/machine.h"
#include "tests/support/operator_cases.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// What the packed cases of shuffled weights and 8-bit gates do not show by their outputs.
class PackedFormsTest : public QObject {
  Q_OBJECT

  using Change = std::function<void(Subgraph&, Operator&)>;

  const CaseArchive archive_{"litert_cases.zip"};

  void verifyRefused(const std::string& stem, const char* cause, const Change& change) const {
    const auto model = std::make_shared<Model>(*archive_.model(stem));
    Subgraph& subgraph = model->subgraphs.edit(model->mainSubgraph());
    change(subgraph, subgraph.operators.edit(subgraph.order.back()));
    const std::vector inputs{share(Array::zeros(subgraph.tensors[subgraph.inputs[0]].arrayType()))};
    VERIFY_FAILS_WITH(Machine(model).invoke(model->mainSubgraph(), inputs), cause);
  }

 private slots:
  void explanationsOfShuffledWeightsEndInTheOutput() {
    int64_t explained = 0;
    for (const std::string& stem : archive_.stems()) {
      if (!stem.starts_with("shuffled/")) continue;
      const ArrayPtr expected = archive_.arrays(stem + ".out.npz")[0];
      Machine machine(archive_.model(stem));
      machine.setObserver([&](const KernelSetup& op, std::span<const ArrayPtr> /*outputs*/) {
        for (int64_t i = 0; i < expected->size(); ++i, ++explained)
          QCOMPARE(explainElement(op, i).result(), expected->number(i));
      });
      machine.invoke(SubgraphId(0), archive_.arrays(stem + ".in.npz"));
    }
    QVERIFY(explained > 0);
  }

  void refusesShuffledWeightsThatLiteRtCannotCompute() {
    const std::string stem = "shuffled/FULLY_CONNECTED_qu8_shuffled_4x16_to_8";
    verifyRefused(stem, "needs a bias", [](Subgraph&, Operator& op) { op.inputs[2] = {}; });
    verifyRefused(stem, "workspace", [](Subgraph& g, Operator& op) { g.tensors.edit(op.outputs[1]).shape = {63}; });
    verifyRefused(stem, "1 or 4 rows", [](Subgraph& g, Operator& op) { g.tensors.edit(op.inputs[0]).shape = {2, 16}; });
    verifyRefused(stem, "gives INT16",
                  [](Subgraph& g, Operator& op) { g.tensors.edit(op.outputs[0]).type = ElementType::UInt8; });
    verifyRefused(stem, "zero point 0",
                  [](Subgraph& g, Operator& op) { g.tensors.edit(op.outputs[0]).quantization.zeroPoints = {1}; });
    verifyRefused(stem, "whole tiles", [](Subgraph& g, Operator& op) {
      g.tensors.edit(op.inputs[1]).shape = {2, 64};
      g.tensors.edit(op.inputs[2]).shape = {2};
    });
    verifyRefused(stem, "SHUFFLED16x1FLOAT32",
                  [](Subgraph&, Operator& op) { op.options.setInteger("weights_format", 127); });
    verifyRefused(stem, "not shuffled", [](Subgraph&, Operator& op) { op.options.setInteger("weights_format", 0); });
  }

  void refusesByteGatesThatLiteRtCannotCompute() {
    const std::string stem = "byte_gates/LSTM_qi8_bytegates_small";
    verifyRefused(stem, "needs its projection_bias", [](Subgraph&, Operator& op) { op.inputs[17] = {}; });
    verifyRefused(stem, "needs its forget_norm", [](Subgraph&, Operator& op) { op.inputs.resize(20); });
    verifyRefused(stem, "intermediate tensor 7 is missing", [](Subgraph&, Operator& op) { op.intermediates[7] = {}; });
    verifyRefused(stem, "must be 2^-15",
                  [](Subgraph& g, Operator& op) { g.tensors.edit(op.inputs[19]).quantization.scales = {0x1p-11F}; });
    verifyRefused(stem, "only LSTM", [](Subgraph& g, Operator& op) {
      op.code = makeOperatorCode("UNIDIRECTIONAL_SEQUENCE_LSTM");
      op.options = Record("UnidirectionalSequenceLSTMOptions");
      g.tensors.edit(op.inputs[0]).shape = {1, 1, 5};
    });
  }
};

FLATLENS_TEST_SUITE(PackedFormsTest)

}  // namespace flatlens::test

#include "packed_forms_test.moc"
