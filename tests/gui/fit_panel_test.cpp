#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>

#include "tests/gui_support/window_fixture.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"
#include "views/fit/arena_chart.h"
#include "views/fit/figure_table.h"

namespace flatlens::test {

class FitPanelTest : public QObject {
  Q_OBJECT

  static constexpr SubgraphId first{0};

  /// x, a and b take 1 KiB each, and c takes 2 KiB. At the CONCATENATION, c lies at offset 0, b above it, and then a.
  static Model smallModel(std::string_view secondType = "TANH") {
    ModelBuilder builder;
    const ArrayType row{ElementType::Float32, {1, 256}};
    const TensorId x = builder.input("x", row), a = builder.tensor("pair/a", row), b = builder.tensor("pair/b", row);
    const TensorId c = builder.tensor("c", {ElementType::Float32, {1, 512}});
    builder.op("RELU", {x}, {a});
    builder.op(secondType, {a}, {b});
    builder.op("CONCATENATION", {a, b}, {c}, Record("ConcatenationOptions").setInteger("axis", 1));
    builder.outputs({c});
    return builder.model();
  }

  static Document& openWithPanel(WindowFixture& fixture, const Model& model, const QString& name = "model.tflite") {
    Document& document = fixture.open(model, name);
    fixture.panel("fit");
    fixture.settle();
    return document;
  }

  static QString arenaText(WindowFixture& fixture) { return fixture.find<QLabel>("Activations").text(); }

 private slots:
  void linksTheChartAndTheGraph() {
    WindowFixture fixture;
    Document& document = openWithPanel(fixture, smallModel());
    auto& chart = fixture.find<ArenaChart>();
    const auto click = [&](double step, double offset) {
      QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.frame().toPixels({step, offset}).toPoint());
      fixture.settle();
    };
    click(3.5, 2500);
    QVERIFY((document.selected() == EntityRef(TensorRef{first, TensorId(2)})));
    QCOMPARE(chart.markedBlocks(), std::vector{2});
    click(2.5, 1500);
    QVERIFY((document.selected() == EntityRef(OperatorRef{first, OperatorId(1)})));
    QTest::keyClick(&chart, Qt::Key_Left);
    QVERIFY((document.selected() == EntityRef(OperatorRef{first, OperatorId(0)})));

    document.select({OperatorRef{first, OperatorId(2)}});
    fixture.settle();
    QCOMPARE(chart.markedSteps(), std::vector{3});
    QCOMPARE(chart.markedBlocks(), (std::vector{1, 2, 3}));
    QCOMPARE(fixture.find<FigureTable>("fitOperators").currentIndex().row(), 2);
  }

  void followsEditsAndDocuments() {
    WindowFixture fixture;
    Document& document = openWithPanel(fixture, smallModel());
    QCOMPARE(arenaText(fixture), "4.0 KiB (4,096 B)");
    QVERIFY(document.apply(Edit{{"resize-input", "x", "3,256"}}));
    fixture.settle();
    QCOMPARE(arenaText(fixture), "12.0 KiB (12,288 B)");
    document.undo();
    fixture.settle();
    QCOMPARE(arenaText(fixture), "4.0 KiB (4,096 B)");

    openWithPanel(fixture, smallModel("SIGN"), "other.tflite");
    QVERIFY(fixture.find<QListWidget>("microProblems").item(0)->text().endsWith("has no kernel for SIGN"));
    fixture.window().showDocument(document);
    fixture.settle();
    QCOMPARE(fixture.find<QLabel>("TFLite Micro").text(), "no obstacle found");
    fixture.find<QPushButton>("copyResolver").click();
    QVERIFY(QApplication::clipboard()->text().contains("AddTanh()"));
  }

  void sortsRowsAndSelectsWhatTheyStandFor() {
    WindowFixture fixture;
    const Document& document = openWithPanel(fixture, smallModel());
    auto& operators = fixture.find<FigureTable>("fitOperators");
    const QAbstractItemModelTester tester(operators.model());
    operators.sortByColumn(3, Qt::DescendingOrder);
    QCOMPARE(operators.model()->index(0, 3).data().toString(), "2,048");
    operators.selectRow(0);
    QVERIFY((document.selected() == EntityRef(OperatorRef{first, OperatorId(2)})));
    fixture.find<FigureTable>("fitGroups").selectRow(1);
    QVERIFY((document.selection() ==
             std::vector<EntityRef>{OperatorRef{first, OperatorId(0)}, OperatorRef{first, OperatorId(1)}}));
  }
};

FLATLENS_TEST_SUITE(FitPanelTest)

}  // namespace flatlens::test

#include "fit_panel_test.moc"
