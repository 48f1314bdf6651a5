#include "core/tools/debug/debugger.h"

#include <random>

#include "core/model/references.h"
#include "core/tools/debug/device_match.h"
#include "core/tools/debug/inspection.h"
#include "core/tools/debug/what_if.h"
#include "core/tools/edit/edit.h"
#include "tests/support/loop_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/operator_cases.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class DebuggerTest : public QObject {
  Q_OBJECT

  using Reason = Pause::Reason;
  static constexpr SubgraphId entry{0};
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  static Debugger doubling(int rounds, float x = 1, const DebugOptions& options = {}) {
    return {doublingLoop(), options, {entry, doublingInputs(rounds, x)}};
  }

  static void breakAt(Debugger& debugger, const std::string& text) {
    debugger.setBreakpoints({{1, parseBreakpoint(debugger.model(), parseEditScript(text).at(0).words)}});
  }

  /// "0:0 2:1#3" is operator 1 of subgraph 2 in iteration 3, called by operator 0 of subgraph 0.
  static QString where(const Debugger& debugger) {
    QStringList frames;
    for (const FramePosition& frame : debugger.pause().stack)
      frames << QString::fromStdString(referenceText(frame.op)).mid(3) +
                    (frame.iteration ? "#" + QString::number(*frame.iteration) : "");
    return frames.join(' ');
  }

  static double number(Debugger& debugger, std::string_view tensor) {
    return valueNow(debugger.timeline(), resolveTensor(debugger.model(), tensor))->number(0);
  }

  /// y = second(first(x, c)), or with two operands again if `second` takes them.
  static Debugger twoSteps(std::string_view first, float x, float c, std::string_view second) {
    const ArrayType matrix{ElementType::Float32, {1, 1}};
    ModelBuilder b;
    const std::vector t{b.input("x", matrix), b.constant("c", Array::of<float>({1, 1}, {c})), b.tensor("a", matrix),
                        b.tensor("y", matrix)};
    b.op(first, {t[0], t[1]}, {t[2]});
    b.op(second, {t[2]}, {t[3]});
    b.outputs({t[3]});
    return {b.build(), {}, {entry, {share(Array::of<float>({1, 1}, {x}))}}};
  }

  static std::vector<ArrayPtr> everyValue(const Model& model, const MachineState& state) {
    std::vector<ArrayPtr> values;
    for (const SubgraphId subgraph : model.subgraphs.ids())
      for (const TensorId id : model.subgraphs[subgraph].tensors.ids())
        values.push_back(computedValue(state, {subgraph, id}));
    for (const ResourceVariable& variable : state.resources.variables) values.push_back(variable.value);
    return values;
  }

  static bool sameValues(const std::vector<ArrayPtr>& a, const std::vector<ArrayPtr>& b) {
    return std::ranges::equal(a, b, [](const ArrayPtr& x, const ArrayPtr& y) { return x && y ? *x == *y : x == y; });
  }

  static std::vector<TensorDifference> differences(Debugger& debugger, const TensorValues& expected) {
    TensorDump dump;
    auto& values = dump.invocations.emplace_back();
    for (const auto& [tensor, value] : expected) values[tensor] = {value};
    return matchDevice(debugger, dump).differences;
  }

 private slots:
  void stepsIntoOverAndOutOfALoop() {
    Debugger debugger = doubling(2);
    for (const char* expected : {"0:0 1:0#0", "0:0 2:0#0", "0:0 2:1#0", "0:0 1:0#1"}) {
      debugger.step();
      QCOMPARE(where(debugger), expected);
    }
    debugger.stepBack();
    QCOMPARE(where(debugger), "0:0 2:1#0");
    debugger.stepOut();
    QCOMPARE(where(debugger), "0:1");
    debugger.restart();
    debugger.stepOver();
    QCOMPARE(where(debugger), "0:1");
    debugger.stepOver();
    QCOMPARE(debugger.pause().reason, Reason::Finished);
    QCOMPARE(number(debugger, "y"), 5);
  }

  void breaksOnAnIterationInBothDirections() {
    Debugger debugger = doubling(6);
    breakAt(debugger, "op:2:1 iteration 3");
    debugger.resume();
    QCOMPARE(where(debugger), "0:0 2:1#3");
    QCOMPARE(number(debugger, "body/x"), 8);
    debugger.resume();
    QCOMPARE(debugger.pause().reason, Reason::Finished);
    breakAt(debugger, "MUL");
    for (const char* expected : {"0:0 2:1#5", "0:0 2:1#4"}) {
      debugger.resumeBackwards();
      QCOMPARE(where(debugger), expected);
    }
    breakAt(debugger, "op:0:0 iteration 1");
    debugger.resumeBackwards();
    QCOMPARE(where(debugger), "0:0 2:0#1");
    debugger.resumeBackwards();
    QCOMPARE(debugger.time(), 0U);
  }

  void aConditionPausesAtTheOperatorThatMetIt() {
    Debugger debugger = doubling(6);
    breakAt(debugger, "when 'next x' max>6");
    debugger.resume();
    QCOMPARE(where(debugger), "0:0 2:1#2");
    QVERIFY(debugger.pause().hasRun);
    QCOMPARE(number(debugger, "next x"), 8);
    debugger.resume();
    QCOMPARE(where(debugger), "0:0 2:1#3");
    debugger.resumeBackwards();
    QCOMPARE(where(debugger), "0:0 2:1#2");
    debugger.setValue(resolveTensor(debugger.model(), "next x"), share(Array::of<float>({1}, {-1})));
    debugger.resume();
    QCOMPARE(number(debugger, "y"), -8 + 1);
  }

  void breaksWhereANonFiniteValueIsBorn_data() {
    QTest::addColumn<QString>("first");
    QTest::addColumn<float>("x");
    QTest::addColumn<float>("c");
    QTest::addColumn<QString>("second");
    QTest::addColumn<QString>("culprit");
    QTest::newRow("a NaN weight") << "FULLY_CONNECTED" << 1.0F << std::nanf("") << "NEG"
                                  << "0:0";
    QTest::newRow("a NaN input") << "MUL" << std::nanf("") << 1.0F << "NEG"
                                 << "0:0";
    QTest::newRow("a negative root") << "MUL" << -1.0F << 1.0F << "SQRT"
                                     << "0:1";
    QTest::newRow("an overflow") << "MUL" << 100.0F << 1.0F << "EXP"
                                 << "0:1";
    QTest::newRow("a mask") << "MINIMUM" << 1.0F << -infinity << "NEG"
                            << "";
    QTest::newRow("a mask that goes wrong") << "MINIMUM" << 1.0F << -infinity << "SIN"
                                            << "0:1";
  }

  void breaksWhereANonFiniteValueIsBorn() {
    QFETCH(QString, first);
    QFETCH(float, x);
    QFETCH(float, c);
    QFETCH(QString, second);
    QFETCH(QString, culprit);
    Debugger debugger = twoSteps(first.toStdString(), x, c, second.toStdString());
    breakAt(debugger, "nan");
    debugger.resume();
    QCOMPARE(where(debugger), culprit);
    debugger.resume();
    QCOMPARE(debugger.pause().reason, Reason::Finished);
    debugger.resumeBackwards();
    QCOMPARE(debugger.pause().reason, culprit.isEmpty() ? Reason::Step : Reason::Breakpoint);
    QCOMPARE(where(debugger), culprit.isEmpty() ? "0:0" : culprit);
  }

  void stateIsKeptResetAndRewound() {
    const CaseArchive cases("operator_cases.zip");
    const std::string stem = "state/ASSIGN_VARIABLE_f32_accumulate";
    const Invocation again{entry, cases.arrays(stem + ".in.npz")};
    Debugger debugger(cases.model(stem), {}, again);
    const auto outputIs = [&](const std::string& suffix) {
      return mismatch(*debugger.timeline().machine().state().outputs.at(0), *cases.arrays(stem + suffix)[0], 1e-6)
          .empty();
    };
    debugger.invoke(again);
    const uint64_t firstEnd = debugger.time() - 1;
    debugger.invoke(again);
    breakAt(debugger, "write");
    debugger.resume();
    QCOMPARE(debugger.model()[debugger.pause().stack.back().op].type(), "ASSIGN_VARIABLE");
    debugger.setBreakpoints({});
    debugger.resume();
    QVERIFY(outputIs(".out3.npz"));
    debugger.invoke({entry, again.inputs, true});
    debugger.resume();
    QVERIFY(outputIs(".out.npz"));
    debugger.seek(firstEnd);
    QVERIFY(outputIs(".out.npz"));
  }

  void aChangeIsReplayedUntilAnEarlierOneReplacesIt() {
    Debugger debugger = doubling(3);
    const TensorRef x = resolveTensor(debugger.model(), "body/x");
    VERIFY_FAILS_WITH(debugger.setValue(x, doublingInputs(0, 0)[1]), "is not being run");
    VERIFY_FAILS_WITH(debugger.setValue(resolveTensor(debugger.model(), "y"), doublingInputs(0, 0)[1]),
                      "would overwrite");
    debugger.seek(5);
    QCOMPARE(where(debugger), "0:0 2:0#1");
    debugger.setValue(x, share(withElement(*doublingInputs(0, 0)[1], 0, "10")));
    debugger.seek(0);
    debugger.resume();
    QCOMPARE(number(debugger, "y"), 41);
    debugger.seek(0);
    debugger.setValue(resolveTensor(debugger.model(), "two"), doublingInputs(0, 3)[1]);
    debugger.resume();
    QCOMPARE(number(debugger, "y"), 28);
  }

  void goesPastAnOperatorThatCannotRun() {
    Debugger debugger = twoSteps("CUSTOM:ethos-u", 1, 1, "NEG");
    debugger.resume();
    QCOMPARE(debugger.pause().reason, Reason::Failure);
    VERIFY_FAILS_WITH(debugger.supplyOutputs({doublingInputs(1, 1)[0]}), "is FLOAT32 but is given INT32");
    debugger.supplyOutputs({share(Array::of<float>({1, 1}, {7}))});
    debugger.stepBack();
    debugger.resume();
    QCOMPARE(number(debugger, "y"), -7);
  }

  void aFailureToReturnLeavesTheRunBeforeItsStep() {
    Debugger debugger = doubling(5, 1, {.run = {.loopRoundLimit = 2}});
    debugger.resume();
    QCOMPARE(debugger.pause().reason, Reason::Failure);
    QCOMPARE(where(debugger), "0:0 1:0#2");
  }

  void anyWalkSeesTheValuesOfAStraightRun() {
    const CaseArchive cases("operator_cases.zip");
    std::mt19937 random(5);
    for (const std::string stem :
         {"control/WHILE_f32_nested", "control/IF_i32_inwhile_collatz", "state/VAR_HANDLE_f32_inwhile",
          "recurrent/LSTM_qi8", "state/CALL_ONCE_f32_twovariables", "network/mobile_qi8_perchannel"}) {
      const ModelPtr model = cases.model(stem);
      const Invocation invocation{entry, cases.arrays(stem + ".in.npz")};
      std::vector<std::vector<ArrayPtr>> straight;
      Machine machine(model, {.keepAllValues = true});
      Debugger debugger(model, {}, invocation);
      for (int round = 0; round < 3; ++round) {
        if (round > 0) debugger.timeline().addInvocation(invocation);
        for (machine.start(entry, invocation.inputs);; machine.step()) {
          straight.push_back(everyValue(*model, machine.state()));
          if (machine.finished()) break;
        }
      }
      for (int move = 0; move < 200; ++move) {
        switch (random() % 6) {
          case 0: debugger.stepBack(); break;
          case 1: debugger.stepOver(); break;
          case 2: debugger.stepOut(); break;
          case 3: debugger.seek(random() % straight.size()); break;
          default: debugger.step();
        }
        QVERIFY2(sameValues(everyValue(*model, debugger.timeline().machine().state()), straight.at(debugger.time())),
                 stem.c_str());
      }
      debugger.resume();
      QCOMPARE(debugger.time() + 1, straight.size());
      QVERIFY(sameValues(debugger.timeline().machine().state().outputs, machine.state().outputs));
    }
  }

  void aMillionIterationsStayWithinTheBudget() {
    constexpr uint64_t budget = 40'000;
#ifdef FLATLENS_SANITIZED  // which is a hundred times slower
    constexpr int iterations = 50'000;
#else
    constexpr int iterations = 1'000'000;
#endif
    Debugger debugger = doubling(iterations, 0, {.historyBytes = budget});
    debugger.resume();
    QCOMPARE(debugger.time(), 3U * iterations + 3);
    QVERIFY(debugger.timeline().checkpoints().bytes() <= budget);
    QVERIFY(debugger.timeline().checkpoints().count() > 2);
    for (int i = 0; i < 3; ++i) debugger.stepBack();
    QCOMPARE(where(debugger), QString("0:0 2:1#%1").arg(iterations - 1));
    QCOMPARE(number(debugger, "next count"), iterations);
  }

  void withoutMemoryValuesAreComputedAgain() {
    Debugger debugger = doubling(3, 1, {.historyBytes = 0});
    VERIFY_FAILS_WITH(number(debugger, "doubled"), "has not been computed");
    debugger.resume();
    QVERIFY(!debugger.timeline().machine().value(resolveTensor(debugger.model(), "doubled")));
    QCOMPARE(number(debugger, "doubled"), 8);
    QCOMPARE(number(debugger, "count"), 3);
    QCOMPARE(number(debugger, "body/x"), 4);
    QCOMPARE(debugger.pause().reason, Reason::Finished);
  }

  void anInterruptedRunGoesOn() {
    Debugger debugger = doubling(4);
    std::stop_source stop;
    stop.request_stop();
    debugger.resume({stop.get_token()});
    QCOMPARE(debugger.pause().reason, Reason::Interrupted);
    debugger.resume();
    QCOMPARE(number(debugger, "y"), 17);
  }

  void tracesALoopCarriedValue() {
    Debugger debugger = doubling(10);
    debugger.resume();
    for (const char* name : {"body/x", "next x"}) {
      const auto points = traceValue(debugger.timeline(), resolveTensor(debugger.model(), name), {}, 100);
      QCOMPARE(points.size(), 10U);
      QCOMPARE(points[7].iteration, 7U);
      QCOMPARE(points[7].mean, name[0] == 'b' ? 128 : 256);
    }
    // 1, 2, 4 and so on to 512, four at a time.
    const auto merged = traceValue(debugger.timeline(), resolveTensor(debugger.model(), "body/x"), {0}, 4);
    QCOMPARE(merged.size(), 3U);
    QCOMPARE((std::vector{merged[1].min, merged[1].mean, merged[1].max}), (std::vector<double>{16, 60, 128}));
    QCOMPARE(merged[2].max, 512);
    QVERIFY(debugger.timeline().atEnd());
  }

  void explainsFromTheInputsThatTheOperatorSaw() {
    Debugger debugger = twoSteps("MUL", 3, 5, "NEG");
    const TensorRef a = resolveTensor(debugger.model(), "a");
    QCOMPARE(explainValue(debugger.timeline(), a, {0, 0}).explanation.result(), 15);
    QCOMPARE(debugger.timeline().time(), 0U);
    debugger.step();
    debugger.setValue(resolveTensor(debugger.model(), "c"), share(Array::of<float>({1, 1}, {100})));
    QCOMPARE(explainValue(debugger.timeline(), a, {0}).explanation.result(), 15);
    VERIFY_FAILS_WITH(explainValue(debugger.timeline(), a, {0, 1}), "no element [0,1]");
  }

  void findsTheFirstOperatorThatADeviceDisagreesWith() {
    Debugger debugger = doubling(3);
    const auto expecting = [&](float nextX, float doubled, float y) {
      TensorValues values;
      for (const auto& [name, value] : {std::pair{"next x", nextX}, {"doubled", doubled}, {"y", y}})
        values[resolveTensor(debugger.model(), name)] = share(Array::of<float>({1}, {value}));
      return values;
    };
    QVERIFY(differences(debugger, expecting(8, 8.0001F, 9)).empty());
    QCOMPARE(debugger.time(), 0U);
    QCOMPARE(differences(debugger, expecting(8, 8, 9.5)).at(0).largest, 0.5);
    QCOMPARE(where(debugger), "0:1");
    QCOMPARE(differences(debugger, expecting(7, 7, 8)).size(), 3U);
    QCOMPARE(where(debugger), "0:0 2:1#2");
  }

  void oneHugeElementExcusesNoOther() {
    const ArrayType type{ElementType::Float32, {2}};
    ModelBuilder b;
    const TensorId x = b.input("x", type), y = b.tensor("y", type), z = b.tensor("z", type);
    b.op("NEG", {x}, {y});
    b.op("CUSTOM:unknown", {y}, {z});
    b.outputs({z});
    const auto pair = [](float first, float second) { return share(Array::of<float>({2}, {first, second})); };
    Debugger debugger(b.build(), {}, {entry, {pair(-1e9F, -1)}});
    QVERIFY(differences(debugger, {{{entry, y}, pair(1.00001e9F, 1)}}).empty());
    VERIFY_FAILS_WITH(differences(debugger, {{{entry, y}, pair(1e9F, 1)}, {{entry, z}, pair(0, 0)}}),
                      "the rest cannot be compared");
    QCOMPARE(differences(debugger, {{{entry, y}, pair(1e9F, 51)}}).at(0).largest, 50);
  }

  void anInfinityIsTheLargestValue() {
    ModelBuilder b;
    const TensorRef x{entry, b.input("x", {ElementType::Float32, {2}})};
    const TensorCondition condition{"max", ">", 6};
    QCOMPARE(condition.test(b.model(), x, Array::of<float>({2}, {1, infinity})), std::optional<double>(infinity));
    QVERIFY(!condition.test(b.model(), x, Array::of<float>({2}, {1, -infinity})));
  }

  void aDeviceMustAgreeInBothPartsOfAComplexNumber() {
    using Complex = std::complex<float>;
    const auto scalar = [](Complex value) { return share(Array::of<Complex>({1}, {value})); };
    const ArrayType type{ElementType::Complex64, {1}};
    ModelBuilder b;
    const TensorId x = b.input("x", type), y = b.tensor("y", type);
    b.op("MUL", {x, x}, {y});
    b.outputs({y});
    Debugger debugger(b.build(), {}, {entry, {scalar({2, 1})}});
    const auto against = [&](Complex expected) {
      const auto found = differences(debugger, {{{entry, y}, scalar(expected)}});
      return found.empty() ? std::nullopt : std::optional(found.front());
    };
    QVERIFY(!against({3, 4.0001F}));
    QCOMPARE(against({3, -4}).value().largest, 8);
    QVERIFY(std::isinf(against({std::nanf(""), 4}).value().largest));
  }
};

FLATLENS_TEST_SUITE(DebuggerTest)

}  // namespace flatlens::test

#include "debugger_test.moc"
