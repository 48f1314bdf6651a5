#include <numeric>

#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QTreeWidget>

#include "core/base/files.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"
#include "views/diff/change_list.h"
#include "views/diff/comparison_page.h"
#include "views/diff/graph_pane.h"
#include "views/diff/value_plot.h"

namespace flatlens::test {

class ComparisonTest : public QObject {
  Q_OBJECT

  /// Multiplies by each factor in turn.
  static Model products(const std::vector<float>& factors, const std::string& inputName = "x") {
    const ArrayType type{ElementType::Float32, {1, 2}};
    ModelBuilder builder;
    TensorId x = builder.input(inputName, type);
    for (const float factor : factors) {
      const TensorId constant = builder.constant("factor", Array::of({2}, std::vector{factor, 1.0F}));
      const TensorId y = builder.tensor("product", type);
      builder.op("MUL", {std::exchange(x, y), constant}, {y});
    }
    builder.outputs({x});
    return builder.model();
  }

  static EntityRef op(int id) { return OperatorRef{SubgraphId(0), OperatorId(id)}; }

  static ComparisonPage& dropBoth(WindowFixture& fixture, const Model& a, const Model& b) {
    const BoxAnswers answers({"Compare"});
    fixture.drop({fixture.write(a, "a.tflite"), fixture.write(b, "b.tflite")});
    require(QTest::qWaitFor([&] { return fixture.window().findChild<ComparisonPage*>() != nullptr; }, 30'000),
            "no comparison opened");
    return fixture.find<ComparisonPage>();
  }

 private slots:
  void aDropOnAModelLeadsToTheComparison() {
    WindowFixture fixture;
    fixture.open(products({2, 3, 4}), "old.tflite");
    const BoxAnswers answers({"Compare"});
    fixture.drop({fixture.write(products({2, 9, 3, 4}), "new.tflite")});
    QTRY_VERIFY_WITH_TIMEOUT(fixture.window().findChild<ComparisonPage*>(), 30'000);
    QVERIFY(answers.seen().value(0).contains("Compare old.tflite with new.tflite?"));
    QVERIFY(fixture.find<ComparisonPage>().isVisible());
    const QAbstractItemModel& changes = *fixture.find<QListView>("changes").model();
    QCOMPARE(changes.rowCount(), 2);
    QVERIFY(changes.index(0, 0).data().toString().contains("added op:0:1"));
    const GraphMarks& marks = fixture.find<GraphView>("graphOfB").marks();
    QCOMPARE(marks.tints.size(), 2U);
    QCOMPARE(marks.tints.at(OperatorId(1)).symbol, "+");

    fixture.find<QLineEdit>("changeFilter").setText("rewired");
    QCOMPARE(changes.rowCount(), 1);
    fixture.find<ChangeList>().step(1);
    QVERIFY(fixture.find<ComparisonPage>().state().selection() == (Both<EntityRef>{op(1), op(2)}));
  }

  void aDropCanStillOpen() {
    WindowFixture fixture;
    fixture.open(products({2}), "old.tflite");
    const BoxAnswers answers({"Open"});
    fixture.drop({fixture.write(products({3}), "new.tflite")});
    QTRY_COMPARE_WITH_TIMEOUT(fixture.window().documents().size(), 2U, 30'000);
    QVERIFY(!fixture.window().findChild<ComparisonPage*>());
  }

  void sideBySideViewsAreLinked() {
    WindowFixture fixture;
    dropBoth(fixture, products({2, 3, 4}), products({9, 2, 3, 4}));
    fixture.find<GraphPane>().setSideBySide(true);
    auto& a = fixture.find<GraphView>("graphOfA");
    auto& b = fixture.find<GraphView>("graphOfB");
    QTRY_VERIFY_WITH_TIMEOUT(!a.entityRect(op(1)).isNull() && !a.isLayingOut() && !b.isLayingOut(), 30'000);
    QTest::mouseClick(&a, Qt::LeftButton, {}, a.entityRect(op(1)).topLeft().toPoint() + QPoint(12, 8));
    QVERIFY(b.selection() == std::vector{op(2)});
    a.zoomIn();
    QCOMPARE(b.viewport().zoom, a.viewport().zoom);
    QVERIFY(std::abs(a.entityRect(op(1)).center().y() - b.entityRect(op(2)).center().y()) < 1);
  }

  void splittingTheViewKeepsTheSelectionInSight() {
    WindowFixture fixture;
    std::vector<float> factors(30);
    std::iota(factors.begin(), factors.end(), 2.0F);
    ComparisonPage& page = dropBoth(fixture, products(factors), products(factors, "renamed"));
    page.state().select({op(29), op(29)});
    fixture.find<GraphPane>().setSideBySide(true);
    auto& a = fixture.find<GraphView>("graphOfA");
    auto& b = fixture.find<GraphView>("graphOfB");
    QTRY_VERIFY_WITH_TIMEOUT(!a.isLayingOut() && !b.isLayingOut(), 30'000);
    QTRY_VERIFY(a.entityRect(op(29)).intersects(a.rect()) && b.entityRect(op(29)).intersects(b.rect()));
  }

  void aRunLeadsToTheWorstLayer() {
    WindowFixture fixture;
    ComparisonPage& page = dropBoth(fixture, products({2, 3, 4}), products({2, 5, 4}));
    page.run({.randomSeed = 1});
    QTRY_VERIFY_WITH_TIMEOUT(page.state().selection()[SideB] == op(1), 30'000);
    QVERIFY(fixture.find<QLabel>("errorSummary").text().contains("Most error of its own: op:0:1"));
    const Colouring& colouring = fixture.find<GraphView>("graphOfB").colouring();
    QVERIFY(colouring.values.size() == 1 && colouring.values.contains(OperatorId(1)));
    const std::optional<ValuePlotData>& plot = fixture.find<ValuePlot>().data();
    QTRY_VERIFY_WITH_TIMEOUT(plot.has_value(), 30'000);
    QVERIFY(plot->map.size() == 2 && plot->map[0] != 0 && plot->map[1] == 0);
  }

  void runningBothAsksForAnUnstatedPixelRange() {
    WindowFixture fixture;
    ModelBuilder builder;
    builder.outputs({builder.input("x", {ElementType::Float32, {1, 8, 8, 1}})});
    ComparisonPage& page = dropBoth(fixture, builder.model(), builder.model());
    const BoxAnswers answers({"−1 to 1"});
    page.run({.files = {sourcePath("resources/samples/digit.png")}});
    QTRY_VERIFY_WITH_TIMEOUT(page.state().numbers() != nullptr, 30'000);
    for (const ArrayPtr& pixels : page.state().numbers()->tensors.at(0).values) QCOMPARE(pixels->number(0), -1);
  }

  void theHtmlReportStandsAloneAndKeepsTextAsText() {
    const WindowFixture fixture;
    const QString path = fixture.pathOf("report.html");
    const ProgramResult result =
        runFlatlens({"diff", fixture.write(products({2}), "a.tflite"),
                     fixture.write(products({2, 3}, "<script>x</script>"), "b.tflite"), "--run", "--html", path});
    QCOMPARE(result.status, 1);
    const QString html = QString::fromStdString(decodeText(readFile(path.toStdString())));
    QCOMPARE(html.count("<svg"), 2);
    QVERIFY(html.contains("&lt;script&gt;") && !html.contains("<script"));
    QVERIFY(!html.contains(QRegularExpression("(src|href)=.(?!data:|#)")));
  }

  void twoPanesShareOneLegend() {
    WindowFixture fixture;
    ComparisonPage& page = dropBoth(fixture, products({2, 3, 4}), products({2, 5, 4}));
    fixture.find<GraphPane>().setSideBySide(true);
    page.run({.randomSeed = 1});
    const Colouring& a = fixture.find<GraphView>("graphOfA").colouring();
    const Colouring& b = fixture.find<GraphView>("graphOfB").colouring();
    QTRY_VERIFY_WITH_TIMEOUT(!b.title.isEmpty(), 30'000);
    QVERIFY(a.title.isEmpty());
    QCOMPARE(a.values.at(OperatorId(1)), b.values.at(OperatorId(1)));
  }

  void totalsAreGrouped() {
    WindowFixture fixture;
    dropBoth(fixture, products(std::vector<float>(1001, 2)), products({2})).state().select({});
    const auto rows = fixture.find<QTreeWidget>("pairedProperties").findItems("operators", Qt::MatchEndsWith);
    QCOMPARE(rows.size(), 1);
    QCOMPARE(rows[0]->text(1), "1,001");
    QCOMPARE(totalsTable(fixture.find<ComparisonPage>().state().comparison()).rows.at(3).at(3), "-1,000 (-99.9%)");
  }

  void theStatusBarFollowsTheZoom() {
    WindowFixture fixture;
    dropBoth(fixture, products({2}), products({3}));
    auto& view = fixture.find<GraphView>("graphOfB");
    QTRY_VERIFY_WITH_TIMEOUT(!view.entityRect(op(0)).isNull(), 30'000);
    view.setViewport({view.viewport().centre, 2});
    QCOMPARE(fixture.find<QLabel>("zoomReadout").text(), "200%");
  }
};

FLATLENS_TEST_SUITE(ComparisonTest)

}  // namespace flatlens::test

#include "comparison_test.moc"
