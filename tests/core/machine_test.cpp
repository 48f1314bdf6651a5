#include "core/runtime/machine.h"

#include <thread>

#include "core/model/references.h"
#include "core/runtime/profile.h"
#include "tests/support/loop_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class MachineTest : public QObject {
  Q_OBJECT

  static constexpr SubgraphId entry{0};
  static inline const ArrayType pair{ElementType::Float32, {2}};

  /// x, a = -x, b = `middle`(a), y = -b.
  static ModelPtr chain(std::string_view middle) {
    ModelBuilder b;
    const std::vector t{b.input("x", pair), b.tensor("a", pair), b.tensor("b", pair), b.tensor("y", pair)};
    b.op("NEG", {t[0]}, {t[1]});
    b.op(middle, {t[1]}, {t[2]});
    b.op("NEG", {t[2]}, {t[3]});
    b.outputs({t[3]});
    return b.build();
  }

  static std::vector<ArrayPtr> chainInput() { return {share(Array::of<float>({2}, {1, -2}))}; }

 private slots:
  void aLoopRunsItsRounds() {
    Machine machine(doublingLoop());
    QCOMPARE(machine.invoke(entry, doublingInputs(5, 3))[0]->number(0), 3 * 32 + 1);
    QCOMPARE(machine.invoke(entry, doublingInputs(0, 3))[0]->number(0), 4);
  }

  void machinesOnManyThreadsShareOneProgram() {
    const ArrayType row{ElementType::Float32, {1, 2}};
    ModelBuilder b;
    const TensorId x = b.input("x", row), weights = b.tensor("weights", {ElementType::Float32, {2, 2}}),
                   y = b.tensor("y", row);
    b.op("NEG", {b.constant("negated", Array::of<float>({2, 2}, {-1, -2, -3, -4}))}, {weights});
    b.op("FULLY_CONNECTED", {x, weights}, {y});
    b.outputs({y, weights});
    const auto program = std::make_shared<const Program>(b.build());
    std::array<std::vector<ArrayPtr>, 4> outputs;
    {
      std::vector<std::jthread> threads;
      for (size_t i = 0; i < outputs.size(); ++i)
        threads.emplace_back([&, i] {
          Machine machine(program);
          for (int round = 0; round < 100; ++round)
            outputs[i] = machine.invoke(entry, {share(Array::of<float>({1, 2}, {static_cast<float>(i), 1}))});
        });
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      QVERIFY(*outputs[i][0] == Array::of<float>({1, 2}, {i + 2.0F, 3 * i + 4.0F}));
      QCOMPARE(outputs[i][1].get(), outputs[0][1].get());
    }
  }

  void theTargetDecidesTheRounding() {
    // -6 / 4 is a tie.
    const ArrayType bytes{ElementType::Int8, {1}};
    ModelBuilder b;
    const TensorId x = b.input("x", bytes, {{1}, {0}}), y = b.tensor("y", bytes, {{4}, {0}});
    b.op("MUL", {x, b.constant("one", Array::of<int8_t>({1}, {1}), {{1}, {0}})}, {y});
    b.outputs({y});
    const std::vector input{share(Array::of<int8_t>({1}, {-6}))};
    QCOMPARE(Machine(b.build()).invoke(entry, input)[0]->number(0), -2);
    // XNNPACK takes ties upward on Arm.
    QCOMPARE(
        Machine(std::make_shared<const Program>(b.build(), findTarget("litert"))).invoke(entry, input)[0]->number(0),
        -1);
  }

  void contentNewerThanFlatlensStopsTheRun() {
    const auto runWith = [](const Record& options) {
      ModelBuilder b;
      const TensorId x = b.input("x", pair), y = b.tensor("y", pair);
      b.op("ADD", {x, x}, {y}, options);
      b.outputs({y});
      Machine(b.build()).invoke(entry, chainInput());
    };
    Record options("AddOptions");
    options.newerField = 9;
    VERIFY_FAILS_WITH(runWith(options), "field 9 of its AddOptions");
    VERIFY_FAILS_WITH(runWith(Record("AddOptions").setInteger("fused_activation_function", 40)),
                      "fused_activation_function is 40");
  }

  void aCopyOfTheStateResumes() {
    Machine machine(doublingLoop());
    machine.start(entry, doublingInputs(4, 1));
    for (int i = 0; i < 6; ++i) machine.step();
    const MachineState saved = machine.state();
    machine.invoke(entry, doublingInputs(9, 9));
    machine.restore(saved);
    machine.run();
    QCOMPARE(machine.state().outputs[0]->number(0), 17);
  }

  void anEndlessLoopMeetsTheLimitOrAStop() {
    Machine limited(doublingLoop(), {.loopRoundLimit = 10});
    QCOMPARE(limited.invoke(entry, doublingInputs(10, 1))[0]->number(0), 1025);
    VERIFY_FAILS_WITH(limited.invoke(entry, doublingInputs(11, 1)), "op:0:0 (WHILE): stopped at the limit of 10");

    Machine machine(doublingLoop());
    std::stop_source stop;
    machine.setObserver([&](const KernelSetup&, std::span<const ArrayPtr>) {
      if (machine.state().loopRounds == 100) stop.request_stop();
    });
    machine.start(entry, doublingInputs(INT32_MAX, 1));
    machine.run(stop.get_token());
    QCOMPARE(machine.state().loopRounds, 100U);
  }

  void recursionIsRefused() {
    ModelBuilder b;
    b.op("CALL", {}, {}, Record("CallOptions"));
    VERIFY_FAILS_WITH(Machine(b.build()).invoke(entry, {}), "call itself");
  }

  void anOperatorThatCannotRunKeepsWhatCameBefore() {
    const ModelPtr model = chain("CUSTOM:edgetpu-custom-op");
    Machine machine(model, {.keepAllValues = true});
    VERIFY_FAILS_WITH(machine.invoke(entry, chainInput()),
                      "op:0:1 (CUSTOM:edgetpu-custom-op): cannot be run: it is a program compiled for an Edge TPU");
    QCOMPARE(machine.value(resolveTensor(*model, "a"))->number(1), 2);
    machine.supplyOutputs({share(Array::of<float>({2}, {5, 6}))});
    machine.run();
    QCOMPARE(machine.state().outputs[0]->number(1), -6);
  }

  void aPlainRunFreesValuesAfterTheirLastUse() {
    const ModelPtr model = chain("ABS");
    Machine machine(model);
    machine.start(entry, chainInput());
    machine.step();
    const std::weak_ptr<const Array> a = machine.value(resolveTensor(*model, "a"));
    QVERIFY(!a.expired());
    machine.step();
    QVERIFY(a.expired());
  }

  void aReplacedConstantIsFoldedAgain() {
    ModelBuilder b;
    const TensorId constant = b.constant("c", Array::of<float>({2}, {1, 2}));
    b.outputs({b.tensor("y", pair)});
    b.op("NEG", {constant}, b.subgraph().outputs);
    Machine machine(b.build());
    const MachineState untouched = machine.state();
    QCOMPARE(machine.invoke(entry, {})[0]->number(0), -1);
    machine.setValue({entry, constant}, chainInput()[0]);
    QCOMPARE(machine.invoke(entry, {})[0]->number(1), 2);
    machine.restore(untouched);
    QCOMPARE(machine.invoke(entry, {})[0]->number(1), -2);
  }

  void brokenWiringIsAnErrorAtItsOperator() {
    Model model = *chain("ABS");
    std::ranges::reverse(model.subgraphs.edit(entry).order);
    VERIFY_FAILS_WITH(Machine(std::make_shared<Model>(model)).invoke(entry, chainInput()),
                      "op:0:2 (NEG): t:0:2 'b' is read before");
    VERIFY_FAILS_WITH(Machine(chain("ABS")).invoke(entry, doublingInputs(1, 1)), "takes 1 inputs but is given 2");
  }

  void aProfileCountsCallsAndProducts() {
    ModelBuilder b;
    const TensorId x = b.input("x", {ElementType::Float32, {5, 2}});
    const TensorId w = b.constant("w", Array::zeros({ElementType::Float32, {3, 2}}));
    b.outputs({b.tensor("y", {ElementType::Float32, {5, 3}})});
    b.op("FULLY_CONNECTED", {x, w}, b.subgraph().outputs);
    Machine dense(b.build());
    dense.start(entry, {share(Array::zeros({ElementType::Float32, {5, 2}}))});
    QCOMPARE(runWithProfile(dense).begin()->second.multiplyAccumulates, 5 * 3 * 2);

    Machine loop(doublingLoop());
    loop.start(entry, doublingInputs(4, 1));
    QCOMPARE(runWithProfile(loop).at({SubgraphId(1), OperatorId(0)}).calls, 5U);
  }
};

FLATLENS_TEST_SUITE(MachineTest)

}  // namespace flatlens::test

#include "machine_test.moc"
