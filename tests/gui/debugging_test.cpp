#include <QDragEnterEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QSlider>
#include <QTreeWidget>

#include "core/base/files.h"
#include "core/model/references.h"
#include "core/samples/npy.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/loop_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"
#include "views/debug/findings_panel.h"
#include "views/debug/inputs_panel.h"
#include "views/debug/plot_panel.h"
#include "views/document/list_elision.h"

namespace flatlens::test {

class DebuggingTest : public QObject {
  Q_OBJECT

  static QString sample(const std::string& name) {
    return QString::fromStdString(sourcePath("resources/samples/" + name));
  }

  static void trigger(WindowFixture& fixture, const QString& action, int times = 1) {
    for (int i = 0; i < times; ++i) fixture.action(action).trigger();
    fixture.settle();
  }

  static QString status(WindowFixture& fixture) { return fixture.panel("run").findChild<QLabel*>("runStatus")->text(); }

  static double number(const Document& document, std::string_view tensor) {
    const ArrayPtr value = document.computedValue(resolveTensor(*document.model(), tensor));
    return value ? value->number(0) : -1;
  }

  static QString writeText(WindowFixture& fixture, const QString& name, std::string_view text) {
    writeFile(fixture.pathOf(name).toStdString(), Bytes::copyOf(text));
    return fixture.pathOf(name);
  }

  /// Six rounds from 1, run to the end.
  static Document& openDoubling(WindowFixture& fixture) {
    Document& document = fixture.open(*doublingLoop());
    fixture.drop({writeText(fixture, "rounds.txt", "6"), writeText(fixture, "x.csv", "1")});
    fixture.settle();
    return document;
  }

  static void chooseFromMenu(WindowFixture& fixture, Document& document, const EntityRef& entity, const QString& text) {
    QMenu menu;
    for (const auto& hook : fixture.window().hooks().contextMenus) hook(menu, document, entity);
    for (QAction* action : menu.actions())
      if (action->text() == text) action->trigger();
    fixture.settle();
  }

 private slots:
  void anUndoRevivesNoRunThatWasReplaced() {
    WindowFixture fixture;
    Document& document = openDoubling(fixture);
    document.apply({{"set-description", "changed"}});
    fixture.action("Step Over").trigger();
    document.undo();
    QVERIFY(!DebugSession::of(&document)->run());
    fixture.settle();
  }

  void aStepWithinALoopBodyKeepsTheSelection() {
    WindowFixture fixture;
    Document& document = fixture.open(sample("running_sum_rnn.tflite"));
    const TensorRef sum = resolveTensor(*document.model(), "while/add_1");
    for (int step = 0; step < 30 && document.currentSubgraph() != sum.subgraph; ++step) trigger(fixture, "Step Into");
    document.select({sum});
    trigger(fixture, "Step Over");
    QVERIFY(document.selected() == EntityRef(sum));
  }

  void aListIsCutBetweenItsNumbers() {
    const QFontMetrics metrics((QFont()));
    QCOMPARE(elidedList(metrics, "1.25, 2.123456, 3", metrics.horizontalAdvance("1.25, 2.1234")), "1.25, …");
    QCOMPARE(elidedList(metrics, "1.25, 2", 1000), "1.25, 2");
  }

  void aDroppedPictureShowsItsLabel() {
    WindowFixture fixture;
    fixture.open(sample("digits_int8.tflite"));
    fixture.drop({sample("digit.png")});
    fixture.settle();
    QCOMPARE(fixture.panel("inputs").findChild<QTreeWidget*>("topClasses")->topLevelItem(0)->text(0), "seven");

    const BoxAnswers answers({"OK"});
    fixture.drop({writeText(fixture, "short.csv", "1,2")});
    QTRY_VERIFY(answers.seen().value(0).contains("expected 784 values"));
  }

  void outputsWithoutLabelsAreNotCalledClasses() {
    WindowFixture fixture;
    ModelBuilder builder;
    const ArrayType type{ElementType::Float32, {1, 3}};
    const TensorId x = builder.input("x", type), y = builder.tensor("y", type);
    builder.op("NEG", {x}, {y});
    builder.outputs({y});
    fixture.open(builder.model());
    fixture.drop({writeText(fixture, "x.csv", "1,-5,2")});
    fixture.settle();
    const auto& list = *fixture.panel("inputs").findChild<QTreeWidget*>("topClasses");
    QCOMPARE(list.headerItem()->text(0), "Largest outputs");
    QCOMPARE(list.topLevelItem(0)->text(0), "index 1");
    QCOMPARE(list.topLevelItem(0)->text(1), "5");
  }

  void theGraphFollowsStepsIntoALoopAndBack() {
    WindowFixture fixture;
    const Document& document = openDoubling(fixture);
    QCOMPARE(number(document, "y"), 65);
    trigger(fixture, "Restart");
    QCOMPARE(number(document, "y"), -1);
    trigger(fixture, "Step Into", 3);
    QCOMPARE(status(fixture), "Paused before MUL #1");
    QCOMPARE(document.currentSubgraph(), SubgraphId(2));
    const GraphMarks& marks = document.marks(SubgraphId(2));
    QCOMPARE(marks.current, OperatorId(1));
    QCOMPARE(marks.hasRun, (std::vector{true, false}));
    QCOMPARE(marks.edgeNote(resolveTensor(*document.model(), "next count").id), "= 1");
    trigger(fixture, "Step Back", 2);
    QCOMPARE(document.currentSubgraph(), SubgraphId(1));
    trigger(fixture, "Step Out");
    QCOMPARE(status(fixture), "Paused before ADD #1");
  }

  void breakpointsHoldInBothDirections() {
    WindowFixture fixture;
    Document& document = openDoubling(fixture);
    auto* field = fixture.panel("run").findChild<QLineEdit*>();
    QTest::keyClicks(field, "when 'next x' max > 6");
    QTest::keyClick(field, Qt::Key_Return);
    trigger(fixture, "Run or Continue");
    QCOMPARE(status(fixture), "Paused after MUL #1");
    QCOMPARE(number(document, "next x"), 8);

    document.reveal(OperatorRef{SubgraphId(0), OperatorId(0)});
    trigger(fixture, "Toggle Breakpoint");
    QVERIFY(document.marks(SubgraphId(0)).breakpoints.contains(OperatorId(0)));
    trigger(fixture, "Continue Backwards");
    QCOMPARE(status(fixture), "Paused before WHILE #0");
  }

  void theSliderAndThePlotSpanTheRun() {
    WindowFixture fixture;
    Document& document = openDoubling(fixture);
    fixture.panel("run").findChild<QSlider*>()->setValue(8);
    fixture.settle();
    QCOMPARE(number(document, "body/x"), 4);
    chooseFromMenu(fixture, document, resolveTensor(*document.model(), "body/x"), "Plot Over the Run");
    auto& plot = static_cast<PlotPanel&>(fixture.panel("plot"));
    QTRY_COMPARE(plot.points().size(), 6U);
    QTest::mouseClick(&plot, Qt::LeftButton, {}, QPoint(plot.width() - 2, plot.height() / 2));
    fixture.settle();
    QCOMPARE(number(document, "body/x"), 32);
  }

  void aTypedValueChangesWhatFollows() {
    WindowFixture fixture;
    Document& document = openDoubling(fixture);
    trigger(fixture, "Step Back");
    const InspectedElement element{resolveTensor(*document.model(), "doubled"), 0, true};
    for (const ElementEditor& editor : fixture.window().hooks().elementEditors)
      if (editor.accepts(document, element)) editor.commit(document, element, "2.5");
    trigger(fixture, "Step Over");
    QCOMPARE(number(document, "y"), 3.5);
    QVERIFY(!document.isModified());

    auto& findings = static_cast<FindingsPanel&>(fixture.panel("findings"));
    findings.explain(*DebugSession::of(&document), resolveTensor(*document.model(), "y"), 0);
    fixture.settle();
    const auto* stages = findings.findChild<QTreeWidget*>("explainedStages");
    QCOMPARE(stages->topLevelItem(stages->topLevelItemCount() - 1)->text(1), "3.5");

    writeFile(fixture.pathOf("device.npz").toStdString(), writeNpz({{"y", Array::of<float>({1}, {65})}}));
    findings.match(*DebugSession::of(&document), fixture.pathOf("device.npz"));
    fixture.settle();
    QCOMPARE(findings.findChild<QTreeWidget*>("foundElements")->topLevelItem(0)->text(2), "65");
    QCOMPARE(status(fixture), "Paused after ADD #1");
  }

  void stateCarriesIntoTheNextInvocation() {
    WindowFixture fixture;
    const Document& document = fixture.open(sample("running_sum_rnn.tflite"));
    const QString ones = writeText(fixture, "ones.csv", "1 1 1 1 1 1 1 1");
    fixture.drop({ones, ones});
    fixture.settle();
    QCOMPARE(number(document, "sums"), 16);
    trigger(fixture, "Invoke Again, Keeping State");
    QCOMPARE(number(document, "sums"), 24);
    trigger(fixture, "Invoke Again with Fresh State");
    QCOMPARE(number(document, "sums"), 8);
  }

  void anEditMakesTheRunStaleUntilItIsUndone() {
    WindowFixture fixture;
    Document& document = openDoubling(fixture);
    document.apply({{"set-option", "op:2:1", "fused_activation_function", "RELU6"}});
    QCOMPARE(status(fixture), "The run is stale");
    QCOMPARE(number(document, "y"), -1);
    document.undo();
    QCOMPARE(number(document, "y"), 65);
    document.redo();
    trigger(fixture, "Run or Continue");
    QCOMPARE(number(document, "y"), 7);
  }

  void aLongRunCanBePausedOrClosed() {
    WindowFixture fixture;
    Document& document = fixture.open(*doublingLoop());
    static_cast<InputsPanel&>(fixture.panel("inputs")).feed({writeText(fixture, "rounds.txt", "2000000000")});
    QTRY_VERIFY(fixture.action("Pause").isEnabled());
    trigger(fixture, "Pause");
    QCOMPARE(DebugSession::of(&document)->run()->pause.reason, Pause::Reason::Interrupted);
    fixture.action("Run or Continue").trigger();
    QVERIFY(fixture.window().closeDocument(document));
    fixture.settle();
  }

  void oneCommandFindsAPlantedNan() {
    const ArrayType row{ElementType::Float32, {1, 1}};
    ModelBuilder b;
    const std::vector t{b.input("x", row), b.tensor("a", row), b.tensor("b", row), b.tensor("y", row)};
    b.op("NEG", {t[0]}, {t[1]});
    b.op("FULLY_CONNECTED", {t[1], b.constant("w", Array::of<float>({1, 1}, {std::nanf("")}))}, {t[2]});
    b.op("NEG", {t[2]}, {t[3]});
    b.outputs({t[3]});
    WindowFixture fixture;
    const Document& document = fixture.open(b.model());
    trigger(fixture, "Find the First NaN");
    QCOMPARE(status(fixture), "Paused after FULLY_CONNECTED #1");
    QVERIFY(std::get<TensorRef>(document.selected()).id == t[2]);
  }

  void aDroppedInputIsNeverMoved() {
    WindowFixture fixture;
    fixture.open(*doublingLoop());
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(writeText(fixture, "rounds.txt", "6"))});
    QDragEnterEvent enter(QPoint(5, 5), Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton, Qt::ShiftModifier);
    QCOMPARE(enter.proposedAction(), Qt::MoveAction);
    QApplication::sendEvent(&fixture.panel("inputs"), &enter);
    QVERIFY(enter.isAccepted());
    QCOMPARE(enter.dropAction(), Qt::CopyAction);
  }

  void anUnstatedPixelRangeIsAskedForOnce() {
    WindowFixture fixture;
    const auto blackPixelIn = [&](const QString& name, const QStringList& buttons) {
      ModelBuilder builder;
      const ArrayType type{ElementType::Float32, {1, 8, 8, 1}};
      const TensorId x = builder.input("x", type), y = builder.tensor(name.toStdString(), type);
      builder.op("NEG", {x}, {y});
      builder.outputs({y});
      const Document& document = fixture.open(builder.model(), name + ".tflite");
      const BoxAnswers answers(buttons);
      fixture.drop({sample("digit.png")});
      fixture.settle();
      return std::pair(-number(document, name.toStdString()), static_cast<int>(answers.seen().size()));
    };
    QCOMPARE(blackPixelIn("first", {"−1 to 1"}), std::pair(-1.0, 1));
    fixture.restart();
    QCOMPARE(blackPixelIn("first", {"0 to 1"}), std::pair(-1.0, 0));
    QCOMPARE(blackPixelIn("second", {"0 to 1"}), std::pair(0.0, 1));
  }

  void aRefusedPictureOptionKeepsTheRun() {
    WindowFixture fixture;
    const Document& document = fixture.open(sample("digits_int8.tflite"));
    fixture.drop({sample("digit.png")});
    trigger(fixture, "Step Back");
    const uint64_t step = DebugSession::of(&document)->run()->time;
    const BoxAnswers answers({"OK"});
    auto* mean = fixture.panel("inputs").findChild<QLineEdit*>();
    mean->setText("grey");
    QTest::keyClick(mean, Qt::Key_Return);
    fixture.settle();
    QCOMPARE(answers.seen().size(), 1);
    QCOMPARE(DebugSession::of(&document)->run()->time, step);
  }

  void anInfinityLeavesThePlotItsAxis() {
    const std::vector<TracePoint> points{
        {.min = INFINITY, .max = INFINITY}, {.min = -2, .max = 1}, {.min = 0, .max = 3}};
    QCOMPARE(finiteRangeOf(points), std::pair(-2.0, 3.0));
    QCOMPARE(finiteRangeOf(std::span(points).first(1)), std::pair(0.0, 0.0));
  }

  void anEditDropsTheRunTimes() {
    WindowFixture fixture;
    Document& document = openDoubling(fixture);
    trigger(fixture, "Measure Run Times");
    QVERIFY(!document.runTimes().empty());
    document.apply({{"set-option", "op:2:1", "fused_activation_function", "RELU6"}});
    QVERIFY(document.runTimes().empty());
  }
};

FLATLENS_TEST_SUITE(DebuggingTest)

}  // namespace flatlens::test

#include "debugging_test.moc"
