#include "views/graph/graph_view.h"

#include <QSignalSpy>

#include "tests/support/model_builder.h"
#include "tests/support/testing.h"
#include "views/graph/card.h"
#include "views/graph/graph_theme.h"

namespace flatlens::test {

class GraphViewTest : public QObject {
  Q_OBJECT

  using Entities = std::vector<EntityRef>;

  std::unique_ptr<GraphView> view_;

  static OperatorRef op(int id) { return {SubgraphId(0), OperatorId(id)}; }
  static TensorRef tensor(int id) { return {SubgraphId(0), TensorId(id)}; }

  /// Tensors 0 and 1 are the inputs x and mask. Layer k has five operators from 5k on: a and b side by side, their
  /// sum, that plus the mask, and ABS. Operator n writes tensor n + 2.
  static Model layers(int count) {
    const ArrayType type{ElementType::Float32, {1, 4}};
    ModelBuilder builder;
    TensorId x = builder.input("x", type);
    const TensorId mask = builder.input("mask", type);
    for (int layer = 0; layer < count; ++layer) {
      const auto add = [&](const char* operatorType, std::vector<TensorId> inputs) {
        const TensorId output = builder.tensor(fmt::format("layer_{}/{}", layer, operatorType), type);
        builder.op(operatorType, std::move(inputs), {output});
        return output;
      };
      const TensorId a = add("SIN", {x}), b = add("COS", {x});
      x = add("ABS", {add("MUL", {add("ADD", {a, b}), mask})});
    }
    builder.outputs({x});
    return builder.model();
  }

  void settle() {
    QVERIFY(QTest::qWaitFor([&] { return !view_->isLayingOut(); }, 60'000));
  }

  void show(const Model& model) {
    view_->setModel(std::make_shared<const Model>(model), SubgraphId(0));
    settle();
  }

  QPoint centreOf(const EntityRef& entity) const { return view_->entityRect(entity).center().toPoint(); }
  bool isInView(const EntityRef& entity) const { return QRectF(view_->rect()).contains(view_->entityRect(entity)); }
  void click(QPoint position, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mouseClick(view_.get(), Qt::LeftButton, modifiers, position);
  }

  void moveMouse(QPoint position, Qt::MouseButtons buttons = {}, Qt::KeyboardModifiers modifiers = {}) {
    QMouseEvent event(QEvent::MouseMove, position, view_->mapToGlobal(position), Qt::NoButton, buttons, modifiers);
    QApplication::sendEvent(view_.get(), &event);
  }

  void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mousePress(view_.get(), Qt::LeftButton, modifiers, from);
    moveMouse(to, Qt::LeftButton, modifiers);
    QTest::mouseRelease(view_.get(), Qt::LeftButton, modifiers, to);
  }

 private slots:
  void init() {
    view_ = std::make_unique<GraphView>();
    view_->resize(800, 700);
    view_->show();
  }

  void cleanup() { view_.reset(); }

  void opensReadablyOnTheInputs() {
    show(layers(20));
    QCOMPARE(view_->viewport().zoom, 1.0);
    QVERIFY(isInView(tensor(0)) && !isInView(op(99)));
    view_->zoomToFit();
    QVERIFY(isInView(tensor(0)) && isInView(op(99)));
    view_->setSelection({op(50)});
    view_->zoomToSelection();
    QVERIFY(isInView(op(50)) && view_->viewport().zoom >= 1);
  }

  void selectsByClickAndBand() {
    show(layers(2));
    QSignalSpy changes(view_.get(), &GraphView::selectionChanged);
    click(centreOf(op(0)));
    click(centreOf(tensor(4)), Qt::ControlModifier);
    QCOMPARE(view_->selection(), (Entities{op(0), tensor(4)}));
    click(centreOf(op(0)), Qt::ControlModifier);
    QCOMPARE(view_->selection(), Entities{tensor(4)});
    drag(view_->entityRect(op(2)).topLeft().toPoint() - QPoint(3, 3), centreOf(op(3)), Qt::ShiftModifier);
    QCOMPARE(view_->selection(), (Entities{op(2), op(3)}));
    click({790, 5});
    QVERIFY(view_->selection().empty());
    view_->setSelection({op(1)});
    QCOMPARE(changes.size(), 5);
  }

  void pansAndZoomsUnderThePointer() {
    show(layers(20));
    const QPoint before = centreOf(op(4));
    drag({700, 200}, {680, 100});
    QCOMPARE(centreOf(op(4)), before - QPoint(20, 100));
    const QPointF pointer = view_->entityRect(op(4)).center();
    QWheelEvent wheel(pointer, pointer, {}, {0, 240}, {}, Qt::ControlModifier, Qt::NoScrollPhase, false);
    QApplication::sendEvent(view_.get(), &wheel);
    QVERIFY(view_->viewport().zoom > 1 && QLineF(view_->entityRect(op(4)).center(), pointer).length() < 0.01);
    click({760, 679});  // the foot of the minimap
    QVERIFY(isInView(op(99)));
  }

  void walksAlongEdgesWithTheKeys() {
    show(layers(20));
    const auto after = [&](Qt::Key key) {
      QTest::keyClick(view_.get(), key);
      return view_->selection();
    };
    view_->setSelection({op(2)});
    QCOMPARE(after(Qt::Key_Down), Entities{op(3)});
    QCOMPARE(after(Qt::Key_Up), Entities{op(2)});
    view_->setSelection({op(0)});
    QCOMPARE(after(centreOf(op(1)).x() > centreOf(op(0)).x() ? Qt::Key_Right : Qt::Key_Left), Entities{op(1)});
    QCOMPARE(after(Qt::Key_End), Entities{tensor(101)});
    QVERIFY(isInView(tensor(101)));
    const QSignalSpy activations(view_.get(), &GraphView::activated);
    after(Qt::Key_Return);
    QCOMPARE(activations.size(), 1);
    QVERIFY(after(Qt::Key_Escape).empty());
  }

  void opensBigModelsCollapsedAndRevealsIntoThem() {
    show(layers(250));
    QVERIFY(view_->isGroupCollapsed("layer_7"));
    QCOMPARE(view_->entityRect(op(35)), view_->entityRect(op(39)));
    view_->reveal(op(1002));
    settle();
    QVERIFY(!view_->isGroupCollapsed("layer_200") && view_->isGroupCollapsed("layer_201"));
    QCOMPARE(view_->entityAt(centreOf(op(1002))), EntityRef(op(1002)));
    QVERIFY(isInView(op(1002)));
  }

  void togglesAGroupInPlace() {
    show(layers(20));
    view_->setGroupCollapsed("layer_1", true);
    settle();
    const QRectF card = view_->entityRect(op(7));
    QCOMPARE(view_->groupAt(card.center()), "layer_1");
    click(card.center().toPoint());
    QCOMPARE(view_->selection().size(), 5U);
    QTest::mouseDClick(view_.get(), Qt::LeftButton, {}, card.center().toPoint());
    settle();
    QCOMPARE(view_->entityRect(op(5)).top(), card.top());
    click({10, centreOf(op(7)).y()});  // its rail
    QVERIFY(view_->isGroupCollapsed("layer_1"));
  }

  void staysPutWhenAnEditMovesWhatIsInView() {
    Model model = layers(20);
    show(model);
    view_->reveal(op(60));
    view_->setSelection({op(4), op(60)});
    const QRectF before = view_->entityRect(op(60));
    Subgraph& subgraph = model.subgraphs.edit(SubgraphId(0));
    subgraph.operators.edit(OperatorId(3)).outputs = {TensorId(6)};
    subgraph.operators.remove(OperatorId(4));
    std::erase(subgraph.order, OperatorId(4));
    show(model);
    QCOMPARE(view_->entityRect(op(60)), before);
    QCOMPARE(view_->selection(), Entities{op(60)});
  }

  void jumpsAlongAStub() {
    show(layers(60));
    view_->reveal(op(203));
    const QSignalSpy jumps(view_.get(), &GraphView::jumped);
    QPoint tag(0, centreOf(op(202)).y());
    while (view_->entityAt(tag) != EntityRef(tensor(1))) QVERIFY(++tag.rx() < 800);
    click(tag + QPoint(30, 0));
    QCOMPARE(view_->selection(), Entities{tensor(1)});
    QVERIFY(isInView(tensor(1)) && jumps.size() == 1);
  }

  void followsALinkToASubgraph() {
    ModelBuilder builder;
    builder.op("CALL_ONCE", {}, {}, Record("CallOnceOptions").setInteger("init_subgraph_index", 1));
    builder.beginSubgraph("init");
    show(builder.model());
    std::optional<SubgraphId> callee;
    connect(view_.get(), &GraphView::subgraphLinkClicked, [&](OperatorRef, SubgraphId id) { callee = id; });
    click({centreOf(op(0)).x(), static_cast<int>(view_->entityRect(op(0)).top() + Card::rowTop(0) + 8)});
    QVERIFY(callee == SubgraphId(1));
  }

  void asksToRewireOnlyWhenAllowed() {
    show(layers(2));
    std::vector<RewireRequest> requests;
    connect(view_.get(), &GraphView::rewireRequested,
            [&](const RewireRequest& request) { requests.push_back(request); });
    drag(centreOf(tensor(4)), centreOf(op(4)));
    QVERIFY(requests.empty());
    view_->setRewiringEnabled(true);
    drag(centreOf(tensor(4)), centreOf(op(4)));
    moveMouse(centreOf(op(2)));
    drag({centreOf(op(2)).x(), static_cast<int>(view_->entityRect(op(2)).bottom())}, centreOf(op(5)));
    QCOMPARE(requests.size(), 2U);
    QVERIFY(requests[0].tensor == tensor(4) && requests[0].target == op(4));
    QVERIFY(requests[1].tensor == tensor(4) && requests[1].target == op(5));
  }

  void cancelsAndShowsOnlyTheLatestModel() {
    const QSignalSpy finishes(view_.get(), &GraphView::layoutFinished);
    view_->setModel(std::make_shared<const Model>(layers(200)), SubgraphId(0));
    view_->cancelLayout();
    QTest::qWait(50);
    QVERIFY(!view_->isLayingOut() && view_->entityRect(op(0)).isNull());
    view_->setModel(std::make_shared<const Model>(layers(100)), SubgraphId(0));
    show(layers(1));
    QVERIFY(isInView(op(4)) && view_->entityRect(op(5)).isNull());
    QCOMPARE(finishes.size(), 2);
  }

  void showsEachMarkAndFollowsThePalette() {
    show(layers(2));
    const auto around = [&] {
      return view_->grab(view_->entityRect(op(2)).toRect().adjusted(-30, -15, 60, 25)).toImage();
    };
    QList<QImage> looks{around()};
    for (const GraphMarks& marks :
         {GraphMarks{.current = op(2).id}, GraphMarks{.hasRun = {true}}, GraphMarks{.breakpoints = {op(2).id}},
          GraphMarks{.operatorProblems = {{op(2).id, MarkSeverity::Error}}},
          GraphMarks{.tensorProblems = {{tensor(4).id, MarkSeverity::Warning}}},
          GraphMarks{.tints = {{op(2).id, {Qt::green, "+"}}}},
          GraphMarks{.edgeNote = [](TensorId) { return "0 to 1"; }}}) {
      view_->setMarks(marks);
      QVERIFY(!looks.contains(around()));
      looks << around();
    }
    view_->setPalette(QPalette(QColor(30, 30, 30)));
    QCOMPARE(view_->grab().toImage().pixelColor(795, 3), GraphTheme::of(true).canvas);
  }
};

FLATLENS_TEST_SUITE(GraphViewTest)

}  // namespace flatlens::test

#include "graph_view_test.moc"
