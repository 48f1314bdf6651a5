#include "core/base/files.h"

#include <QDialog>
#include <QFile>
#include <QTabBar>

#include "tests/gui_support/window_fixture.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"
#include "views/document/model_paths.h"
#include "views/document/saving.h"

namespace flatlens::test {

class FilesTest : public QObject {
  Q_OBJECT

  static QString inputNameIn(const QString& path) {
    return QString::fromStdString(
        (*openModelFile(path.toStdString()).model)[TensorRef{SubgraphId(0), TensorId(0)}].name);
  }
  static Edit renaming() { return {{"rename-tensor", "x", "pixels"}}; }

 private slots:
  void editsUndoesRedoesAndSaves() {
    WindowFixture fixture;
    Document& document = fixture.open(loopModel());
    const Bytes original = readFile(document.path().toStdString());
    QVERIFY(!fixture.action("Undo").isEnabled());
    QVERIFY(document.apply(renaming()));
    QCOMPARE(fixture.window().windowTitle(), "model.tflite * — flatlens");
    fixture.action("Undo").trigger();
    QVERIFY(!document.isModified());
    fixture.action("Redo").trigger();
    fixture.action("Save").trigger();
    QVERIFY(!document.isModified());
    QCOMPARE(inputNameIn(document.path()), "pixels");

    fixture.action("Undo").trigger();
    QVERIFY(document.isModified());
    fixture.action("Save").trigger();
    QVERIFY(readFile(document.path().toStdString()) == original);
  }

  void aModelWaitsForAnOpenDialog() {
    WindowFixture fixture;
    Document& first = fixture.open(loopModel());
    QDialog dialog(&fixture.window());
    dialog.open();
    fixture.window().openFile(fixture.write(loopModel(), "second.tflite"));
    fixture.settle();
    QCOMPARE(fixture.window().currentDocument(), &first);
    dialog.reject();
    QTRY_COMPARE(fixture.window().currentDocument()->title(), "second.tflite");
  }

  void theFirstModelShowsItsSubgraphTabs() {
    WindowFixture fixture;
    fixture.open(loopModel());
    fixture.settle();
    QVERIFY(fixture.find<QTabBar>("subgraphTabs").height() > 0);
  }

  void showsWhyAnEditWasRefused() {
    WindowFixture fixture;
    Document& document = fixture.open(loopModel());
    const BoxAnswers answers({"OK"});
    QVERIFY(!document.apply({{"rename-tensor", "absent", "y"}}));
    QVERIFY(answers.seen().value(0).contains("no tensor named 'absent'"));
    QVERIFY(!document.isModified());
  }

  void asksBeforeClosingWithEdits() {
    WindowFixture fixture;
    Document& document = fixture.open(loopModel());
    const QString path = document.path();
    document.apply(renaming());
    const BoxAnswers answers({"Cancel", "Cancel", "Discard", "Save"});
    QVERIFY(!fixture.window().close());
    QVERIFY(!fixture.window().closeDocument(document));
    QVERIFY(fixture.window().closeDocument(document));
    QCOMPARE(inputNameIn(path), "x");

    fixture.open(path).apply(renaming());
    fixture.action("Close").trigger();
    QVERIFY(fixture.window().documents().empty());
    QCOMPARE(inputNameIn(path), "pixels");
  }

  void keepsTheEditsWhenASaveFailsOrIsVetoed() {
    WindowFixture fixture;
    Document& document = fixture.open(loopModel());
    document.apply(renaming());
    const BoxAnswers answers({"OK"});
    QVERIFY(!saveDocumentAs(fixture.window(), document, fixture.pathOf("absent/model.tflite")));
    QVERIFY(answers.seen().value(0).contains("absent/model.tflite"));
    fixture.window().hooks().saveGuards.emplace_back([](Document&) { return false; });
    QVERIFY(!saveDocument(fixture.window(), document));
    QVERIFY(document.isModified());
    QCOMPARE(inputNameIn(document.path()), "x");
  }

  void asksBeforeDroppingNewerContent() {
    WindowFixture fixture;
    Model model = loopModel();
    model.unknownContent = {"field 40 of the model"};
    const QString path = fixture.pathOf("newer.tflite");
    Document& document =
        fixture.window().addDocument(std::make_unique<Document>(ModelFile{std::make_shared<Model>(model)}, path));
    document.apply(renaming());
    const BoxAnswers answers({"Cancel", "Save Without It"});
    QVERIFY(!saveDocument(fixture.window(), document));
    QVERIFY(!QFile::exists(path));
    QVERIFY(answers.seen().value(0).contains("field 40 of the model"));
    QVERIFY(saveDocument(fixture.window(), document));
    QCOMPARE(inputNameIn(path), "pixels");
  }

  void opensEachDroppedModelOnceAndHandsOnOtherFiles() {
    WindowFixture fixture;
    QStringList handed;
    auto& takers = fixture.window().hooks().fileDrops;
    takers.insert(takers.begin(), [&](const QStringList& paths) {
      handed = paths;
      return true;
    });
    fixture.window().hooks().modelDrops.clear();
    const QString first = fixture.write(loopModel(), "a.tflite");
    const QString second = fixture.write(loopModel(), "b.bin");
    fixture.drop({first, second, fixture.pathOf("cat.png")});
    QCOMPARE(fixture.window().documents().size(), 2);
    QCOMPARE(handed, {fixture.pathOf("cat.png")});
    QCOMPARE(fixture.open(first).path(), first);
    QCOMPARE(fixture.window().documents().size(), 2);
    QVERIFY(recentModels().contains(first) && recentModels().contains(second));
  }

  void namesWhatIsWrongWithAFile() {
    WindowFixture fixture;
    writeFile(fixture.pathOf("empty.tflite").toStdString(), Bytes());
    const BoxAnswers answers({"OK"});
    fixture.window().openFile(fixture.pathOf("empty.tflite"));
    QTRY_VERIFY(answers.seen().value(0).contains("the file is empty"));
    QVERIFY(fixture.window().documents().empty());
  }

  void modelsOpenedTogetherKeepTheirOrder() {
    WindowFixture fixture;
    ModelBuilder slow;
    for (int i = 0; i < 20'000; ++i) slow.tensor(std::to_string(i), {ElementType::Float32, {1}});
    const QStringList paths{fixture.write(slow.model(), "slow.tflite"), fixture.pathOf("absent.tflite"),
                            fixture.write(loopModel(), "b.tflite"), fixture.write(loopModel(), "a.tflite")};
    const BoxAnswers answers({"OK"});
    for (const QString& path : paths) fixture.window().openFile(path);
    fixture.settle();
    QStringList titles;
    for (const Document* document : fixture.window().documents()) titles.append(document->title());
    QCOMPARE(titles.join(' '), "slow.tflite b.tflite a.tflite");
    QVERIFY(answers.seen().value(0).contains("absent.tflite"));
  }
};

FLATLENS_TEST_SUITE(FilesTest)

}  // namespace flatlens::test

#include "files_test.moc"
