#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDockWidget>
#include <QLabel>
#include <QLineEdit>
#include <QStatusBar>
#include <QTabBar>
#include <QTextBlock>
#include <QTextDocument>
#include <QTextLayout>

#include <flatbuffers/flexbuffers.h>

#include "tests/gui_support/window_fixture.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"
#include "views/properties/sheet_widgets.h"

namespace flatlens::test {

class PropertiesTest : public QObject {
  Q_OBJECT

  static constexpr SubgraphId first{0};
  static constexpr TensorRef input{first, TensorId(0)};
  static constexpr OperatorRef firstOperator{first, OperatorId(0)};

  static void type(WindowFixture& fixture, const QString& name, const QString& text) {
    auto& field = fixture.find<TextField>(name);
    field.setFocus();
    field.selectAll();
    QTest::keyClicks(&field, text);
  }

  static void enter(WindowFixture& fixture, const QString& name, const QString& text) {
    type(fixture, name, text);
    QTest::keyClick(&fixture.find<TextField>(name), Qt::Key_Return);
    fixture.settle();
  }

  static Model poolModel() {
    ModelBuilder builder;
    const TensorId x = builder.input("x", {ElementType::Int8, {1, 4, 4, 1}}, {{0.5F}, {-128}});
    const TensorId y = builder.tensor("y", {ElementType::Int8, {1, 2, 2, 1}});
    builder.op("MAX_POOL_2D", {x}, {y}, Record("Pool2DOptions").setInteger("stride_w", 2));
    builder.outputs({y});
    return builder.model();
  }

  /// Selects everything in turn, with each panel in front once.
  static void visitEverything(WindowFixture& fixture, Document& document, const std::function<void()>& check) {
    std::vector<EntityRef> entities{{}};
    for (const SubgraphId id : document.model()->subgraphs.ids()) {
      entities.emplace_back(id);
      for (const OperatorId op : document.model()->subgraphs[id].order) entities.emplace_back(OperatorRef{id, op});
      for (const TensorId tensor : document.model()->subgraphs[id].tensors.ids())
        entities.emplace_back(TensorRef{id, tensor});
    }
    fixture.find<QLineEdit>("query").setText("0");
    for (const char* dock : {"search", "calls", "operators", "tensors", "outline", "inspector"}) {
      fixture.panel(dock);
      QVERIFY(!fixture.window().grab().isNull());
    }
    for (const EntityRef& entity : entities) {
      document.reveal(entity);
      fixture.settle();
      QVERIFY(!fixture.window().grab().isNull());
      check();
    }
  }

 private slots:
  void editsNamesAndTheDescription() {
    WindowFixture fixture;
    Document& document = fixture.open(poolModel());
    enter(fixture, "Description", "it's # mine");
    QCOMPARE(document.model()->description, "it's # mine");
    document.select({input});
    fixture.settle();
    QCOMPARE(fixture.find<TextField>("Quantization/Real value").toPlainText(), "0.5 * (q + 128)");
    QCOMPARE(fixture.find<TextField>("Quantization/Can hold").toPlainText(), "0 to 127.5");
    enter(fixture, "Name", "pixels");
    QCOMPARE((*document.model())[input].name, "pixels");
    QCOMPARE(document.history().position(), 2);
    QVERIFY(fixture.find<TextField>("Name").hasFocus());
    QTest::keyClick(&fixture.find<TextField>("Name"), Qt::Key_Z, Qt::ControlModifier);
    fixture.settle();
    QCOMPARE(fixture.find<TextField>("Name").toPlainText(), "x");
  }

  void renamesTheSelectionFromTheKeyboard() {
    WindowFixture fixture;
    Document& document = fixture.open(loopModel());
    document.reveal(SubgraphId(2));
    fixture.action("Rename").trigger();
    QTest::keyClicks(QApplication::focusWidget(), "--step");
    QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
    QCOMPARE(fixture.find<QTabBar>("subgraphTabs").tabText(2), "--step");
  }

  void keepsWhatIsTypedWhenTheUserMovesOn() {
    WindowFixture fixture;
    Document& document = fixture.open(poolModel());
    document.select({input});
    fixture.settle();
    type(fixture, "Name", "saved");
    emit document.valuesChanged();
    fixture.settle();
    fixture.action("Save").trigger();
    QCOMPARE((*openModelFile(document.path().toStdString()).model)[input].name, "saved");
    fixture.settle();
    type(fixture, "Name", "left");
    document.select({firstOperator});
    fixture.settle();
    QCOMPARE((*document.model())[input].name, "left");
    QCOMPARE(fixture.find<LinkButton>("Inputs/input").name(), "left");
  }

  void editsOptionsThroughAForm() {
    WindowFixture fixture;
    Document& document = fixture.open(poolModel());
    document.select({firstOperator});
    fixture.settle();
    QCOMPARE(fixture.find<QComboBox>("Options/padding").currentText(), "SAME");
    fixture.find<QComboBox>("Options/padding").setCurrentText("VALID");
    fixture.settle();
    enter(fixture, "Options/stride_w", "3");
    const Record options = (*document.model())[firstOperator].options;
    QCOMPARE(options.enumName("padding"), "VALID");
    QCOMPARE(options.integer("stride_w"), 3);

    const BoxAnswers answers({"OK"});
    enter(fixture, "Options/stride_w", "wide");
    QCOMPARE(answers.seen().size(), 1);
    QCOMPARE(fixture.find<TextField>("Options/stride_w").toPlainText(), "3");
    QCOMPARE(document.history().position(), 2);
  }

  void decodesCustomOptions() {
    flexbuffers::Builder flex;
    flex.Map([&] {
      flex.Int("max_detections", 10);
      flex.Float("threshold", 0.3F);
      flex.Bool("regular", true);
      flex.Vector("sizes", [&] {
        flex.Int(1);
        flex.Map([&] { flex.String("unit", "px"); });
      });
    });
    flex.Finish();
    ModelBuilder builder;
    builder.op("CUSTOM:Detect", {}, {});
    builder.model().edit(firstOperator).customOptions = Bytes::copyOf(flex.GetBuffer());
    WindowFixture fixture;
    fixture.open(builder.model()).select({firstOperator});
    fixture.settle();
    QCOMPARE(fixture.find<TextField>("Custom options/max_detections").toPlainText(), "10");
    QCOMPARE(fixture.find<TextField>("Custom options/threshold").toPlainText(), "0.3");
    QCOMPARE(fixture.find<TextField>("Custom options/sizes").toPlainText(), "[1, {unit: px}]");
    QVERIFY(fixture.find<QCheckBox>("Custom options/regular").isChecked());
    enter(fixture, "Custom options/max_detections", "25");
    const Bytes edited = (*fixture.window().currentDocument()->model())[firstOperator].customOptions;
    QCOMPARE(flexbuffers::GetRoot(edited.data(), edited.size()).AsMap()["max_detections"].AsInt64(), 25);
  }

  void putsOffItsRefreshWhileHidden() {
    WindowFixture fixture;
    int builds = 0;
    fixture.window().hooks().propertySections.push_back({"Extra", [&](Document&, const EntityRef&) {
                                                           ++builds;
                                                           return new QLabel;
                                                         }});
    Document& document = fixture.open(poolModel());
    fixture.find<QDockWidget>("properties").hide();
    builds = 0;
    document.select({input});
    document.apply({{"set-description", "new"}});
    fixture.settle();
    QCOMPARE(builds, 0);
    fixture.panel("properties");
    QCOMPARE(builds, 1);
  }

  void neverReadsAModelsTextAsRichText() {
    const std::string markup = "<img src=x>&amp;";
    Model model = loopModel();
    model.description = markup;
    for (const SubgraphId id : model.subgraphs.ids()) {
      Subgraph& subgraph = model.subgraphs.edit(id);
      subgraph.name = markup;
      for (const TensorId tensor : subgraph.tensors.ids()) subgraph.tensors.edit(tensor).name = markup;
    }
    model.edit(firstOperator).code = makeOperatorCode("CUSTOM:" + markup);
    model.signatures.push_back({markup, first, {{markup, input.id}}});
    WindowFixture fixture;
    visitEverything(fixture, fixture.open(model), [&] {
      for (const QWidget* widget : fixture.window().findChildren<QWidget*>()) {
        QVERIFY2(!widget->toolTip().contains("<img"), qPrintable(widget->toolTip()));
        const auto* label = qobject_cast<const QLabel*>(widget);
        QVERIFY(!label || !label->text().contains("<img") || label->textFormat() == Qt::PlainText);
      }
    });
    QCOMPARE(fixture.find<TextField>("Name").toPlainText().toStdString(), markup);
    QCOMPARE(fixture.find<QTabBar>("subgraphTabs").tabText(0), "<img src=x>&&amp;");
  }

  void showsADamagedModelInEveryPanel() {
    Model model = loopModel();
    Subgraph& subgraph = model.subgraphs.edit(first);
    subgraph.inputs.emplace_back(77);
    subgraph.outputs.emplace_back(-5);
    model.edit(firstOperator).inputs = {TensorId(99), TensorId(), TensorId(1)};
    model.edit(firstOperator).outputs = {TensorId(-9)};
    model.edit(firstOperator).customOptions = Bytes::copyOf("\xff\xff\xff\x24\x01");
    model.edit(OperatorRef{first, OperatorId(1)}).options.setInteger("body_subgraph_index", 50);
    model.edit(input).shape = {-3, 1 << 30, 1 << 30, 1 << 30};
    model.edit(input).buffer = BufferId(1000);
    model.edit(TensorRef{first, TensorId(1)}).shape = {4000};
    model.edit(TensorRef{first, TensorId(2)}).type = static_cast<ElementType>(100);
    model.edit(TensorRef{first, TensorId(2)}).quantization = {{1, 2, 3}, {0}, 9};
    model.signatures.push_back({"lost", SubgraphId(8)});
    model.signatures.push_back({"half", first, {{"in", TensorId(40)}}});
    model.metadata.push_back({"note", BufferId(500)});
    model.appendix.archive = Bytes::copyOf("PK no archive");
    WindowFixture fixture;
    Document& document = fixture.window().addDocument(
        std::make_unique<Document>(ModelFile{std::make_shared<Model>(model)}, "", "damaged"));
    visitEverything(fixture, document, [&] {
      QVERIFY(!fixture.find<TextField>("title").toPlainText().isEmpty());
      QCOMPARE(fixture.window().statusBar()->currentMessage(), "");
    });
    document.reveal(firstOperator);
    fixture.settle();
    QCOMPARE(fixture.find<QDockWidget>("properties").findChild<LinkButton*>()->name(), "Missing tensor 99");
    document.inspect({first, TensorId(1)});
    fixture.settle();
    QVERIFY(fixture.find<QLabel>("inspectorMessage").text().contains("needs 16000 bytes but has 16"));

    Document& empty =
        fixture.window().addDocument(std::make_unique<Document>(ModelFile{std::make_shared<Model>()}, "", "empty"));
    visitEverything(fixture, empty, [&] { QCOMPARE(fixture.find<TextField>("Operators").toPlainText(), "0"); });
  }

  void aLongTitleBreaksAfterSeparators() {
    const QString name = "odml_sdpa_composite_gqa_with_a_longer_name_than_fits.tflite";
    WindowFixture fixture;
    fixture.open(poolModel(), name);
    auto& title = fixture.find<TextField>("title");
    for (int letters = 16; letters < 40; ++letters) {
      title.document()->setTextWidth(letters * title.fontMetrics().averageCharWidth());
      title.document()->size();
      const QTextBlock block = title.document()->firstBlock();
      QVERIFY(block.layout()->lineCount() > 1);
      for (int line = 1; line < block.layout()->lineCount(); ++line) {
        const QString before = block.text().left(block.layout()->lineAt(line).textStart()).remove(QChar(0x200b));
        QVERIFY2(before.endsWith('_') || before.endsWith('.'), qPrintable(before));
      }
    }
    title.selectAll();
    title.copy();
    QCOMPARE(QApplication::clipboard()->text(), name);
  }

  void theFileSizeIsThatOfTheModelAsOpened() {
    WindowFixture fixture;
    Document& document = fixture.open(poolModel());
    const auto saysSo = [&] {
      fixture.settle();
      return std::ranges::any_of(fixture.panel("properties").findChildren<QLabel*>(), [](const QLabel* label) {
        return label->isVisible() && label->text().endsWith(" when opened");
      });
    };
    QVERIFY(!saysSo());
    document.apply({{"set-description", "longer than it was"}});
    QVERIFY(saysSo());
  }
};

FLATLENS_TEST_SUITE(PropertiesTest)

}  // namespace flatlens::test

#include "properties_test.moc"
