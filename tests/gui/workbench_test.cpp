#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QMenu>
#include <QPushButton>
#include <QToolBar>

#include "core/tools/edit/edit.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"
#include "views/debug/debug_session.h"
#include "views/diff/comparison_page.h"
#include "views/inspector/tensor_view.h"

namespace flatlens::test {

class WorkbenchTest : public QObject {
  Q_OBJECT

  static QString sample(const std::string& name) {
    return QString::fromStdString(sourcePath("resources/samples/" + name));
  }

  static ComparisonPage& compare(WindowFixture& fixture, const Both<ComparedSource>& sources) {
    openComparison(fixture.window(), sources);
    require(QTest::qWaitFor([&] { return fixture.window().findChild<ComparisonPage*>() != nullptr; }, 30'000),
            "no comparison opened");
    return fixture.find<ComparisonPage>();
  }

  static ComparedSource fileAt(const QString& path) { return ComparedModel{.name = path.toStdString()}; }
  static QString headline(WindowFixture& fixture) { return fixture.find<QLabel>("comparisonHeadline").text(); }

 private slots:
  void theSummaryFollowsTheTargetAndLeadsToTheCure() {
    WindowFixture fixture;
    const ModelPtr model = openModelFile(sample("digits_float.tflite").toStdString()).model;
    fixture.open(*applyEdit(*model, {{"quantize", "--weights", "16"}}));
    const auto verdict = [&] {
      fixture.settle();
      return fixture.find<QLabel>("verdict").text();
    };
    QTRY_VERIFY(verdict().startsWith("No problem on reference."));
    fixture.window().setTarget(microTarget);
    QTRY_VERIFY(verdict().startsWith("It does not run on micro: 1 error."));
    fixture.find<QPushButton>("stepAdapt to the Target…").click();
    QTRY_VERIFY(fixture.window().findChild<QPushButton*>("applyFixAll"));
  }

  void theToolBarFitsASmallScreen() {
    WindowFixture fixture;
    QVERIFY(fixture.find<QToolBar>("toolbar").sizeHint().width() <= 1280);
  }

  void samplesAndTargetAreRememberedForEachModel() {
    WindowFixture fixture;
    fixture.open(sample("digits_int8.tflite"));
    fixture.window().setTarget(microTarget);
    fixture.drop({sample("digits")});
    fixture.settle();
    fixture.restart();
    fixture.open(sample("running_sum_rnn.tflite"));
    fixture.window().setTarget(referenceTarget);
    const Document& document = fixture.open(sample("digits_int8.tflite"));
    QCOMPARE(fixture.window().target().name, "micro");
    QTRY_COMPARE(DebugSession::of(&document)->inputs().sources.size(), 1U);
    QVERIFY(DebugSession::of(&document)->inputs().sources.begin()->second.path.ends_with("eight/00.png"));
    fixture.action("Evaluate on the Samples").trigger();
    QVERIFY(!fixture.window().currentDocument());
  }

  void everyEditCanBeFound() {
    WindowFixture fixture;
    fixture.open(sample("digits_int8.tflite"));
    QMenu* menu = &fixture.find<QMenu>("typeAnEdit");
    emit menu->aboutToShow();
    QCOMPARE(menu->actions().size(), std::ssize(editVerbs()));
    fixture.action("rename-tensor").trigger();
    QCOMPARE(fixture.find<QLineEdit>("typedEdit").selectedText(), "TENSOR NAME");
  }

  void quantizingIsOneSentenceAndOnlyExceptionsAreMarked() {
    WindowFixture fixture;
    Document& document = fixture.open(sample("digits_int8.tflite"));
    ComparisonPage& page = compare(fixture, {fileAt(sample("digits_float.tflite")), ComparedSource(document)});
    QCOMPARE(headline(fixture), "Quantized to int8; nothing else changed.");
    QVERIFY(fixture.find<GraphView>("graphOfB").marks().tints.empty());
    QCOMPARE(fixture.find<QListView>("changes").model()->rowCount(), 0);
    fixture.find<QCheckBox>("listRoutine").click();
    QCOMPARE(fixture.find<QListView>("changes").model()->rowCount(), std::ssize(page.state().comparison().changes));

    QVERIFY(document.apply({{"set-values", "t:0:11", "127"}}));
    QTRY_COMPARE(headline(fixture), "Quantized to int8; besides that, B has 1 constant with other values.");
    QCOMPARE(fixture.find<GraphView>("graphOfB").marks().tints.size(), 1U);
  }

  void aComparisonFollowsItsFiles() {
    WindowFixture fixture;
    const QString changing = fixture.write(loopModel(), "b.tflite");
    compare(fixture, {fileAt(fixture.write(loopModel(), "a.tflite")), fileAt(changing)});
    QCOMPARE(headline(fixture), "The models are the same.");
    for (const int renamed : {1, 2}) {
      Model model = loopModel();
      for (int i = 0; i < renamed; ++i) model.edit(TensorRef{SubgraphId(0), TensorId(i)}).name += "_new";
      fixture.write(model, "b.tflite");
      QTRY_COMPARE(headline(fixture), renamed == 1 ? "B has 1 new name." : "B has 2 new names.");
    }
  }

  void bothSidesAreSearchedSteppedAndInspected() {
    WindowFixture fixture;
    ComparisonState& state =
        compare(fixture, {fileAt(sample("digits_float.tflite")), fileAt(sample("digits_int8.tflite"))}).state();
    const auto bothAt = [&](int id) {
      const EntityRef op = OperatorRef{SubgraphId(0), OperatorId(id)};
      return state.selection() == Both<EntityRef>{op, op};
    };
    auto& search = fixture.find<QLineEdit>("comparisonSearch");
    search.setText("max_pool");
    emit search.returnPressed();
    QVERIFY(bothAt(4));

    fixture.find<QAction>("Step Both").trigger();
    QTRY_VERIFY(state.numbers());
    fixture.settle();
    for (int i = 0; i < 3; ++i) fixture.find<QAction>("Step Both").trigger();
    QVERIFY(bothAt(2));
    fixture.find<QAction>("Step Both Back").trigger();
    QVERIFY(bothAt(1));
    fixture.settle();
    const QList<TensorView*> views = fixture.find<QWidget>("pairedValues").findChildren<TensorView*>();
    QCOMPARE(views.size(), 2);
    QCOMPARE(
        (std::set{views[0]->values()->stored().arrayType().text(), views[1]->values()->stored().arrayType().text()}),
        (std::set<std::string>{"FLOAT32[1,14,14,12]", "INT8[1,14,14,12]"}));
  }

  void aRunSettlesDynamicShapes() {
    WindowFixture fixture;
    const ModelPtr model = openModelFile(sample("digits_float.tflite").toStdString()).model;
    Model dynamic = *model;
    const TensorRef output{SubgraphId(0), model->subgraphs[SubgraphId(0)].outputs[0]};
    dynamic.edit(output).shapeSignature = {-1, 10};
    const Document& document = fixture.open(dynamic);
    QCOMPARE((*document.settledModel())[output].shapeSignature, (Shape{-1, 10}));
    fixture.action("Run or Continue").trigger();
    fixture.settle();
    QVERIFY((*document.settledModel())[output].shapeSignature.empty());
    QVERIFY(!document.isModified());
  }

  void anExtractedPartLosesItsLabels() {
    const ModelPtr model = openModelFile(sample("digits_int8.tflite").toStdString()).model;
    QVERIFY(applyEdit(*model, {{"extract", "--to", "t:16"}})->appendix.archive.empty());
    QVERIFY(applyEdit(*model, {{"extract", "--from", "t:16"}})->appendix.archive == model->appendix.archive);
  }
};

FLATLENS_TEST_SUITE(WorkbenchTest)

}  // namespace flatlens::test

#include "workbench_test.moc"
