#include "core/tools/fit/arena_plan.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"
#include "views/debug/debug_session.h"
#include "views/graph/graph_view.h"
#include "views/quantize/range_view.h"

namespace flatlens::test {

class SamplePagesTest : public QObject {
  Q_OBJECT

  static QString sample(const std::string& name) {
    return QString::fromStdString(sourcePath("resources/samples/" + name));
  }

 private slots:
  void aDroppedFolderIsScoredAndASampleOpensInTheDebugger() {
    WindowFixture fixture;
    // The picture cannot be of all three classes.
    for (const QString name : {"1", "2", "3"}) {
      QVERIFY(QDir().mkpath(fixture.pathOf("set/" + name)));
      QVERIFY(QFile::copy(sample("digit.png"), fixture.pathOf("set/" + name + "/digit.png")));
    }
    Document& document = fixture.open(sample("digits_int8.tflite"));
    fixture.drop({fixture.pathOf("set")});
    fixture.settle();
    QCOMPARE(fixture.find<QLabel>("evaluationHeadline").text(),
             "3 samples on reference, with the answers of the sub-folders.");
    auto& gallery = fixture.find<QListView>("gallery");
    QCOMPARE(gallery.model()->rowCount(), 3);
    fixture.find<QComboBox>("galleryFilter").setCurrentIndex(2);
    QCOMPARE(gallery.model()->rowCount(), 0);

    auto& matrix = fixture.find<QTableView>("confusionMatrix");
    const QModelIndex filled = [&] {
      int column = 0;
      while (!matrix.model()->index(1, column).data().isValid()) ++column;
      return matrix.model()->index(1, column);
    }();
    QTest::mouseClick(matrix.viewport(), Qt::LeftButton, {}, matrix.visualRect(filled).center());
    QCOMPARE(gallery.model()->rowCount(), 1);
    emit gallery.activated(gallery.model()->index(0, 0));
    fixture.settle();
    QCOMPARE(fixture.window().currentDocument(), &document);
    QVERIFY(DebugSession::of(&document)->inputs().sources.begin()->second.path.ends_with("digit.png"));
    QVERIFY(DebugSession::of(&document)->run()->state.frames.empty());
  }

  void droppedSamplesQuantizeAFloatModelAndARangeCanBeDragged() {
    WindowFixture fixture;
    QVERIFY(QDir().mkpath(fixture.pathOf("set")));
    QVERIFY(QFile::copy(sample("digit.png"), fixture.pathOf("set/digit.png")));
    Document& document = fixture.open(sample("digits_float.tflite"));
    const ModelPtr floats = document.model();
    const BoxAnswers answers({"Quantize"});
    fixture.drop({fixture.pathOf("set")});
    fixture.settle();
    auto& graph = fixture.find<GraphView>("quantizedGraph");
    QTRY_VERIFY(!graph.isLayingOut());
    const Subgraph& subgraph = graph.model()->subgraphs[SubgraphId(0)];
    const TensorRef tensor{SubgraphId(0), subgraph.operators[subgraph.order[1]].outputs[0]};
    const ValueRange fitted = rangeOf((*graph.model())[tensor]);
    graph.setSelection({tensor});
    emit graph.selectionChanged(graph.selection());

    auto& range = fixture.find<RangeView>("rangeView");
    const auto at = [&](float value) { return QPoint(qRound(range.pixelOf(value)), range.height() / 2); };
    QTest::mousePress(&range, Qt::LeftButton, {}, at(fitted.high));
    QTest::mouseMove(&range, at(fitted.high / 2));
    QTest::mouseRelease(&range, Qt::LeftButton, {}, at(fitted.high / 2));
    fixture.settle();
    QCOMPARE(document.model(), floats);
    fixture.find<QPushButton>("applyQuantizing").click();
    QCOMPARE(document.history().position(), 2);
    QVERIFY(std::abs(rangeOf((*document.model())[tensor]).high / fitted.high - 0.5) < 0.02);
    document.goToStep(0);
    QCOMPARE(document.model(), floats);
  }

  void theShrinkTabAppliesAFormThatFitsTheBoard() {
    WindowFixture fixture;
    const Document& document = fixture.open(sample("digits_float.tflite"));
    const int64_t before = planArena(*document.model(), microTarget).requiredBytes;
    fixture.panel("fit");
    fixture.find<QTabWidget>("sizeTabs").setCurrentIndex(1);
    fixture.settle();
    fixture.find<QLineEdit>("ram").setText("100");
    QVERIFY(fixture.find<QLabel>("shrinkVerdict").text().contains("needs more RAM"));
    fixture.find<QLineEdit>("ram").setText(QString::number(before - 1));
    QVERIFY(fixture.find<QLabel>("shrinkVerdict").text().contains("It fits"));
    fixture.find<QPushButton>("applyShrink").click();
    QCOMPARE(document.history().position(), 1);
    QVERIFY(planArena(*document.model(), microTarget).requiredBytes < before);
  }

  void fixAllShowsTheComparisonBeforeItApplies() {
    WindowFixture fixture;
    const Document& document = fixture.open(QString::fromStdString(sourcePath("tests/data/keras/flex/gru.tflite")));
    fixture.find<QComboBox>("targetPicker").setCurrentText("micro");
    fixture.panel("problems");
    fixture.settle();
    fixture.find<QPushButton>("fixAll").click();
    QVERIFY(fixture.find<QLabel>("fixAllNotes").text().contains("replace-flex"));
    QCOMPARE(document.history().position(), 0);
    fixture.find<QPushButton>("applyFixAll").click();
    fixture.settle();
    QCOMPARE(document.history().position(), 1);
    QCOMPARE(fixture.find<QToolButton>("problemSummary").text(), "No problems");
  }

  void theTargetPickerEndsTheRunAndIsRemembered() {
    WindowFixture fixture;
    const Document& document = fixture.open(sample("digits_int8.tflite"));
    fixture.drop({sample("digit.png")});
    fixture.settle();
    QVERIFY(DebugSession::of(&document)->run());
    fixture.find<QComboBox>("targetPicker").setCurrentText("litert");
    QVERIFY(!DebugSession::of(&document)->run());
    fixture.restart();
    QCOMPARE(fixture.window().target().name, "litert");
  }
};

FLATLENS_TEST_SUITE(SamplePagesTest)

}  // namespace flatlens::test

#include "sample_pages_test.moc"
