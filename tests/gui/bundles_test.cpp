#include "tests/support/bundles.h"

#include <QApplication>
#include <QPlainTextEdit>
#include <QTreeWidget>

#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/model/references.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"
#include "views/debug/debug_session.h"
#include "views/document/model_paths.h"
#include "views/document/reloading.h"
#include "views/document/saving.h"
#include "views/properties/metadata_panel.h"
#include "views/properties/sheet_widgets.h"

namespace flatlens::test {

class BundlesTest : public QObject {
  Q_OBJECT

  static QString put(WindowFixture& fixture, const QString& name, const Bytes& content) {
    writeFile(fixture.pathOf(name).toStdString(), content);
    return fixture.pathOf(name);
  }

  static QString twoModels(WindowFixture& fixture) {
    const Bytes model = fileBytes(additionModel());
    return put(fixture, "b.task",
               writeZip({{"note", Bytes::copyOf("hello")}, {"a.tflite", model}, {"in/b.tflite", model}}));
  }

 private slots:
  void asksWhichModelsToOpen() {
    WindowFixture fixture;
    const QString path = twoModels(fixture);
    QTimer chooser;
    connect(&chooser, &QTimer::timeout, [] {
      QWidget* dialog = QApplication::activeModalWidget();
      if (!dialog) return;
      dialog->findChild<QTreeWidget*>()->selectAll();
      QTest::keyClick(dialog, Qt::Key_Return);
    });
    chooser.start(1);
    fixture.open(path);
    QCOMPARE(fixture.window().documents().size(), 2U);
    QVERIFY(recentModels().contains(path + "#in/b.tflite"));
    QCOMPARE(fixture.open(path + "#in/b.tflite").title(), "b.task#in/b.tflite");
    QCOMPARE(fixture.window().documents().size(), 2U);
  }

  void twoMembersAreSavedInTurnAndReloaded() {
    WindowFixture fixture;
    const QString path = twoModels(fixture);
    Document& first = fixture.open(path + "#a.tflite");
    Document& second = fixture.open(path + "#in/b.tflite");
    first.apply({{"rename-tensor", "x", "first"}});
    second.apply({{"rename-tensor", "x", "second"}});
    const BoxAnswers noQuestions({});
    QVERIFY(saveDocument(fixture.window(), first) && saveDocument(fixture.window(), second));
    QCOMPARE(firstNameIn(first.path().toStdString()), "first");
    QCOMPARE(firstNameIn(second.path().toStdString()), "second");

    QVERIFY(saveDocumentAs(fixture.window(), first, fixture.pathOf("copy.task")));
    QCOMPARE(first.title(), "copy.task#a.tflite");
    twoModels(fixture);
    QVERIFY(second.findChild<FileWatch*>()->hasChanged());
    reloadDocument(fixture.window(), second);
    QCOMPARE(fixture.window().currentDocument()->title(), "b.task#in/b.tflite");
    QVERIFY(resolveTensor(*fixture.window().currentDocument()->model(), "x").id);
  }

  void aCArrayIsSavedIntoItsSource() {
    WindowFixture fixture;
    Document& document = fixture.open(additionModel(), "m.cc");
    document.apply({{"rename-tensor", "x", "pixels"}});
    fixture.action("Save").trigger();
    QVERIFY(readFile(document.path().toStdString()).text().starts_with("#include \"m.h\""));
    QCOMPARE(firstNameIn(document.path().toStdString()), "pixels");
  }

  void aPackedFileIsShownAndExtracted() {
    WindowFixture fixture;
    Model model = additionModel();
    model.appendix.archive = writeZip({{"labels.txt", Bytes::copyOf("<b>cat</b>\r\ndog")}});
    fixture.open(model);
    for (LinkButton* link : fixture.panel("properties").findChildren<LinkButton*>())
      if (link->name() == "labels.txt") link->click();
    fixture.settle();
    auto& panel = fixture.find<MetadataPanel>();
    QVERIFY(panel.isVisible());
    QCOMPARE(panel.findChild<QPlainTextEdit*>()->toPlainText(), "<b>cat</b>\ndog");
    panel.extractTo(fixture.pathOf("out"));
    QVERIFY(readFile(fixture.pathOf("out/labels.txt").toStdString()).text() == "<b>cat</b>\r\ndog");
  }

  void missingWeightsAreNamedUntilAReloadFindsThem() {
    WindowFixture fixture;
    Document& document = fixture.open(additionWithWeightsIn("w.bin"));
    QVERIFY(fixture.panel("properties").findChild<TextField*>("Missing")->toPlainText().contains("w.bin"));
    put(fixture, "w.bin", additionWeights());
    reloadDocument(fixture.window(), document);
    const Model& model = *fixture.window().currentDocument()->model();
    QVERIFY(model.isConstant(model[resolveTensor(model, "w")]));
  }

  void anotherModelRunsAsOneStep() {
    const ArrayType type{ElementType::Float32, {4}};
    ModelBuilder b(Format::Circle);
    const TensorId x = b.constant("x", Array::of<float>({4}, {1, 2, 3, 4})), sum = b.tensor("sum", type),
                   y = b.tensor("y", type);
    b.op("RUN_MODEL", {x}, {sum}, Record("RunModelOptions").setText("location", "add.tflite"));
    b.op("NEG", {sum}, {y});
    b.outputs({y});
    WindowFixture fixture;
    const Bytes callee = fileBytes(additionModel());
    put(fixture, "add.tflite", callee);
    const QString zipped =
        put(fixture, "all.zip", writeZip({{"p/add.tflite", callee}, {"p/m.circle", fileBytes(b.model())}}));
    for (const QString& path : {fixture.write(b.model(), "m.circle"), zipped + "#p/m.circle"}) {
      Document& document = fixture.open(path);
      DebugSession& session = *DebugSession::of(&document);
      const auto operatorAfter = [&](const DebugSession::Task& task) {
        session.move(task);
        fixture.settle();
        return session.run()->pause.stack.size() == 1 ? session.run()->pause.stack[0].op.id.value : -1;
      };
      QCOMPARE(operatorAfter([](Debugger& debugger, const Progress&) { debugger.step(); }), 1);
      QCOMPARE(document.computedValue({SubgraphId(0), sum})->number(3), 44);
      QCOMPARE(operatorAfter([](Debugger& debugger, const Progress&) { debugger.stepBack(); }), 0);
      operatorAfter([](Debugger& debugger, const Progress&) { debugger.resume(); });
      QCOMPARE(document.computedValue({SubgraphId(0), y})->number(0), -11);
    }
  }
};

FLATLENS_TEST_SUITE(BundlesTest)

}  // namespace flatlens::test

#include "bundles_test.moc"
