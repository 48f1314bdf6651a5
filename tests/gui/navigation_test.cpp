#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QDockWidget>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QTabBar>
#include <QTableView>
#include <QToolButton>
#include <QTreeView>
#include <QTreeWidget>

#include "core/model/references.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"
#include "views/navigation/breadcrumbs.h"
#include "views/navigation/search_index.h"

namespace flatlens::test {

class NavigationTest : public QObject {
  Q_OBJECT

  static constexpr SubgraphId first{0};
  static constexpr SubgraphId body{2};
  static constexpr OperatorRef loop{first, OperatorId(1)};

  static QString hitsFor(const SearchIndex& index, const QString& query, bool isPattern = false) {
    QStringList texts;
    for (const EntityRef& hit : index.find(query, isPattern)) {
      const auto* op = std::get_if<OperatorRef>(&hit);
      const auto* tensor = std::get_if<TensorRef>(&hit);
      texts.append(QString::fromStdString(op       ? referenceText(*op)
                                          : tensor ? referenceText(*tensor)
                                                   : fmt::format("s:{}", owningSubgraph(hit).value)));
    }
    return texts.join(' ');
  }

  static Model layeredModel(int layers) {
    ModelBuilder builder;
    const ArrayType row{ElementType::Float32, {1, 4}};
    TensorId last = builder.input("x", row);
    for (int layer = 0; layer < layers; ++layer) {
      for (const char* type : {"RELU", "TANH"}) {
        const TensorId next = builder.tensor(fmt::format("layer_{}/{}", layer, type), row);
        builder.op(type, {std::exchange(last, next)}, {next});
      }
    }
    builder.outputs({last});
    return builder.model();
  }

 private slots:
  void findsByEachKindOfWord_data() {
    QTest::addColumn<QString>("query");
    QTest::addColumn<bool>("isPattern");
    QTest::addColumn<QString>("hits");
    QTest::newRow("types before names") << "add" << false << "op:0:0 t:2:1";
    QTest::newRow("whole names first") << "Y" << false << "s:2 t:0:3";
    QTest::newRow("every subgraph") << "state" << false << "t:1:0 t:2:0";
    QTest::newRow("index") << "#1" << false << "op:0:1 t:0:1 t:1:1 t:2:1";
    QTest::newRow("reference") << "t:2:1" << false << "t:2:1";
    QTest::newRow("short reference") << "op:0" << false << "op:0:0";
    QTest::newRow("tensor type") << "bool" << false << "t:1:1";
    QTest::newRow("shape") << "[4]" << false << "t:0:1";
    QTest::newRow("crossed shape") << "1x4 su" << false << "t:0:2";
    QTest::newRow("spaced shape") << "[1, 4] su" << false << "t:0:2";
    QTest::newRow("type and output") << "mul padded" << false << "op:2:0";
    QTest::newRow("anchors") << "^(x|sum)$" << true << "t:0:0 t:0:2";
    QTest::newRow("no match across names") << R"(x\sbias)" << true << "";
    QTest::newRow("a class that takes line ends") << "^s[^z]*m" << true << "t:0:2";
    QTest::newRow("dots are plain") << "s.m" << false << "";
    QTest::newRow("blank") << "  " << false << "";
  }

  void findsByEachKindOfWord() {
    QFETCH(QString, query);
    QFETCH(bool, isPattern);
    QTEST(hitsFor(SearchIndex(std::make_shared<Model>(loopModel())), query, isPattern), "hits");
  }

  void searchesWhileTypingAndStepsThroughHits() {
    WindowFixture fixture;
    Document& document = fixture.open(loopModel());
    const QAbstractItemModelTester tester(fixture.panel("search").findChild<QListView*>()->model());
    fixture.action("Find").trigger();
    auto& query = fixture.find<QLineEdit>("query");
    QVERIFY(query.hasFocus());
    QTest::keyClicks(&query, "add");
    QTest::keyClick(&query, Qt::Key_Return);
    fixture.settle();
    QCOMPARE(fixture.find<QLabel>("hitCount").text(), "1 of 2 hits");
    QCOMPARE(document.searchHits().size(), 2);
    QVERIFY(document.selected() == EntityRef(OperatorRef{first, OperatorId(0)}));
    fixture.action("Find Next").trigger();
    QCOMPARE(fixture.window().currentGraphView()->subgraph(), body);

    document.apply({{"rename-tensor", "padded", "square"}});
    fixture.settle();
    QCOMPARE(fixture.find<QLabel>("hitCount").text(), "1 hit");
    fixture.find<QToolButton>("pattern").click();
    QTest::keyClicks(&query, "(");
    fixture.settle();
    QVERIFY(fixture.find<QLabel>("hitCount").text().startsWith("Not a regular expression"));
    QVERIFY(document.searchHits().empty());
  }

  void reachesHitsPastTheFirstPage() {
    WindowFixture fixture;
    Document& document = fixture.open(layeredModel(400));
    fixture.panel("search");
    fixture.find<QLineEdit>("query").setText("layer");
    fixture.settle();
    fixture.action("Find Previous").trigger();
    QCOMPARE(fixture.find<QLabel>("hitCount").text(), "800 of 800 hits");
    QVERIFY(document.selected() == EntityRef(TensorRef{first, TensorId(800)}));
  }

  void followsACallAndComesBack() {
    WindowFixture fixture;
    Document& document = fixture.open(loopModel());
    auto& tabs = fixture.find<QTabBar>("subgraphTabs");
    auto& crumbs = fixture.find<Breadcrumbs>();
    QCOMPARE(tabs.count(), 3);
    QVERIFY(!crumbs.isVisible());
    document.reveal(loop);
    fixture.settle();
    fixture.find<QAbstractButton>("Calls/body").click();
    QCOMPARE(tabs.tabText(tabs.currentIndex()), "body");
    QCOMPARE(fixture.window().currentGraphView()->subgraph(), body);
    QVERIFY(crumbs.isVisible());

    fixture.action("Back").trigger();
    QCOMPARE(tabs.currentIndex(), 0);
    QVERIFY(document.selected() == EntityRef(loop));
    fixture.action("Forward").trigger();
    fixture.settle();
    crumbs.findChild<QToolButton*>()->click();
    QVERIFY(document.selected() == EntityRef(loop));
    QVERIFY(fixture.window().currentGraphView()->selection() == std::vector<EntityRef>{loop});
  }

  void givesALateSubgraphItsTabWhenVisited() {
    ModelBuilder builder;
    for (int i = 1; i < 100; ++i) builder.beginSubgraph(fmt::format("part {}", i));
    WindowFixture fixture;
    fixture.open(builder.model()).reveal(SubgraphId(90));
    auto& tabs = fixture.find<QTabBar>("subgraphTabs");
    QCOMPARE(tabs.tabText(tabs.currentIndex()), "part 90");
    QCOMPARE(tabs.count(), DocumentPage::tabsAtFirst + 1);
  }

  void listsARecursiveCallOnce() {
    Model model = loopModel();
    model.signatures.push_back({"serve", first});
    model.subgraphs.edit(body).order.push_back(model.subgraphs.edit(body).operators.add(model[loop]));
    WindowFixture fixture;
    Document& document = fixture.open(model);
    auto* tree = fixture.panel("calls").findChild<QTreeWidget*>();
    QStringList rows;
    for (QTreeWidgetItemIterator item(tree); *item; ++item) rows.append((*item)->text(0));
    QCOMPARE(rows.join(' '), "serve cond body cond body");
    const QRect row = tree->visualItemRect(tree->topLevelItem(0)->child(1));
    QTest::mouseClick(tree->viewport(), Qt::LeftButton, {}, row.center());
    QCOMPARE(document.currentSubgraph(), body);
    fixture.action("Calling Operator").trigger();
    QVERIFY(document.selected() == EntityRef(loop));
  }

  void outlinesTheNamesAndFollowsTheSelection() {
    WindowFixture fixture;
    auto* tree = fixture.find<QDockWidget>("outline").findChild<QTreeView*>();
    const QAbstractItemModelTester tester(tree->model());
    Document& document = fixture.open(layeredModel(3));
    fixture.panel("outline");
    QCOMPARE(tree->model()->rowCount(), 3);
    document.select({OperatorRef{first, OperatorId(3)}});
    fixture.settle();
    QCOMPARE(tree->currentIndex().data(), "TANH");
    QCOMPARE(tree->currentIndex().parent().data(), "layer_1");
    QTest::keyClick(tree, Qt::Key_Up);
    fixture.settle();
    QVERIFY(document.selected() == EntityRef(OperatorRef{first, OperatorId(2)}));
  }

  void sortsAndFiltersTheTables() {
    WindowFixture fixture;
    Document& document = fixture.open(layeredModel(11));
    QWidget& panel = fixture.panel("tensors");
    auto* table = panel.findChild<QTableView*>();
    const QAbstractItemModelTester tester(table->model());
    const auto name = [&](int row) { return table->model()->index(row, 2).data().toString(); };
    QCOMPARE(table->model()->rowCount(), 23);
    table->horizontalHeader()->setSortIndicator(2, Qt::DescendingOrder);
    QTest::keyClicks(panel.findChild<QLineEdit*>(), "relu float32");
    fixture.settle();
    QCOMPARE(table->model()->rowCount(), 11);
    QCOMPARE(name(0) + ' ' + name(1), "layer_10/RELU layer_9/RELU");
    QTest::mouseClick(table->viewport(), Qt::LeftButton, {}, table->visualRect(table->model()->index(1, 2)).center());
    QVERIFY(document.selected() == EntityRef(TensorRef{first, TensorId(19)}));

    table = fixture.panel("operators").findChild<QTableView*>();
    const QAbstractItemModelTester operatorTester(table->model());
    document.setRunTimes({{{first, OperatorId(5)}, 0.002}, {{first, OperatorId(7)}, 0.0009}});
    table->horizontalHeader()->setSortIndicator(7, Qt::DescendingOrder);
    fixture.settle();
    QCOMPARE(table->model()->index(0, 7).data(), "2 ms");
    QCOMPARE(table->model()->index(1, 7).data(), "900 µs");
    fixture.action("Run Time").trigger();
    QCOMPARE(fixture.window().currentGraphView()->colouring().values.at(OperatorId(5)), 0.002);
  }

  void aWeightThatIsReadTwiceCountsOnce() {
    ModelBuilder builder;
    const TensorId weight = builder.constant("w", Array::of<float>({3}, {1, 2, 3}));
    const TensorId y = builder.tensor("y", {ElementType::Float32, {3}});
    builder.op("MUL", {weight, weight}, {y});
    builder.outputs({y});
    WindowFixture fixture;
    fixture.open(builder.model());
    QCOMPARE(fixture.panel("operators").findChild<QTableView*>()->model()->index(0, 6).data(), "12 B");
  }
};

FLATLENS_TEST_SUITE(NavigationTest)

}  // namespace flatlens::test

#include "navigation_test.moc"
