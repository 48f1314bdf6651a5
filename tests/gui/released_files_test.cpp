#include <QDockWidget>
#include <QSettings>

#include "core/base/files.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/model_file.h"
#include "core/tools/check/validator.h"
#include "core/tools/diff/report.h"
#include "core/tools/edit/model_info.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"
#include "views/debug/debug_session.h"
#include "views/document/model_paths.h"
#include "views/edit/editor_parts.h"
#include "views/theme/theme.h"
#include "views/welcome/appearance.h"

namespace flatlens::test {

/// Expected values are what was typed into the released program: see tests/data/released/README.md.
class ReleasedFilesTest : public QObject {
  Q_OBJECT

  /// Copies a file, with the fixture's folder in place of the one that it was written in.
  static QString place(const WindowFixture& fixture, const QString& name, QString target = {}) {
    QByteArray content = QByteArray::fromStdString(
        std::string(readFile(sourcePath("tests/data/released/" + name.toStdString())).text()));
    content.replace("/tmp/flatlens/", QFileInfo(fixture.pathOf("any")).path().toUtf8() + '/');
    if (target.isEmpty()) target = fixture.pathOf(name);
    QDir().mkpath(QFileInfo(target).path());
    writeFile(target.toStdString(), Bytes::copyOf(content.toStdString()));
    return target;
  }

  static const Tensor& firstInput(const Model& model) {
    const Subgraph& graph = model.subgraphs[model.mainSubgraph()];
    return graph.tensors[graph.inputs.front()];
  }

  static void verifyTheEightEdits(const Model& model) {
    const Subgraph& graph = model.subgraphs[model.mainSubgraph()];
    QStringList types;
    for (const OperatorId id : graph.order) types << QString::fromStdString(graph.operators[id].type());
    QCOMPARE(types.join(' '), "TANH CONV_2D DEPTHWISE_CONV_2D CONV_2D ADD MAX_POOL_2D CONV_2D RESHAPE FULLY_CONNECTED");
    QCOMPARE(firstInput(model).name, "grey pixels");
    QCOMPARE(model.description, "Digits, without the softmax");
    QCOMPARE(graph.operators[graph.order[1]].options.enumName("fused_activation_function"), "RELU6");
    QCOMPARE(readModelInfo(model).text("author"), "flatlens");
    QCOMPARE(model.signatures.at(0).key, "classify");
    const Container packed = packedFilesOf(model);
    QCOMPARE(memberNamed(packed, "card.txt").read().text(), "Trained on 60,000 digits.\n");
    QVERIFY(memberNamed(packed, "labels.txt").read().text().starts_with("zero\none\n"));
    QVERIFY(model.unknownContent.empty());
  }

  static void recoverAtStart(WindowFixture& fixture, const QString& edits) {
    const BoxAnswers answers({"Recover"});
    fixture.restart();
    QTRY_COMPARE(answers.seen().size(), 1);
    QVERIFY2(answers.seen().front().contains(edits), qPrintable(answers.seen().front()));
    fixture.settle();
  }

 private slots:
  void cleanup() { applyTheme(Theme::Light); }

  void aSavedModelHasItsEdits() {
    WindowFixture fixture;
    const Document& document = fixture.open(place(fixture, "edited.tflite"));
    verifyTheEightEdits(*document.model());
    QCOMPARE(countErrors(checkModel(*document.model(), document.file())), 0U);
  }

  void aScriptMakesTheModelThatWasSavedWithIt() {
    WindowFixture fixture;
    place(fixture, "card.txt");
    Document& document = fixture.open(place(fixture, "digits_float.tflite"));
    QVERIFY(replayEditScript(document, place(fixture, "history.edits")));
    QCOMPARE(document.history().steps().size(), 8U);
    verifyTheEightEdits(*document.model());
    const Comparison comparison({openComparedModel(place(fixture, "edited.tflite").toStdString()),
                                 openComparedModel(fixture.write(*document.model()).toStdString())});
    QVERIFY2(comparison.changes.empty(), textReport({comparison}, SIZE_MAX).c_str());
  }

  void theSettingsAllHold() {
    WindowFixture fixture;
    fixture.window().close();
    QSettings().clear();
    const QSettings released(place(fixture, "flatlens.conf"), QSettings::IniFormat);
    for (const QString& key : released.allKeys()) QSettings().setValue(key, released.value(key));
    applyStoredTheme();
    gui::MainWindow window;
    window.show();
    QVERIFY(isDarkPalette(QApplication::palette()));
    QCOMPARE(recentModels(), (QStringList{fixture.pathOf("bare.tflite"), fixture.pathOf("edited.tflite"),
                                          fixture.pathOf("digits_float.tflite")}));
    QCOMPARE(storedDebugOptions().historyBytes, uint64_t{256} << 20);
    QCOMPARE(storedDebugOptions().run.kernels, KernelSet::Reference);
    std::map<QString, bool> checked;
    for (const QAction* action : window.menu(MenuId::View).actions()) checked[action->iconText()] = action->isChecked();
    QVERIFY(checked.at("Legend") && !checked.at("Minimap") && !checked.at("Fold Constants"));

    window.openFile(place(fixture, "edited.tflite"));
    QTRY_VERIFY(window.currentGraphView());
    QVERIFY(!window.currentGraphView()->constantsFolded());
    QVERIFY(window.findChild<QDockWidget*>("history")->isVisible());
    QVERIFY(!window.findChild<QDockWidget*>("problems")->isVisible());
  }

  void aRecoveryRecordReplaysOnItsFile() {
    WindowFixture fixture;
    const QString path = place(fixture, "digits_int8.tflite");
    const QString record = place(fixture, "recovery/from_file.json", recoveryFolder() + "/a.json");
    recoverAtStart(fixture, "3 edits");
    const Document* document = fixture.window().currentDocument();
    QVERIFY(document && document->path() == path && document->isModified() && !QFile::exists(record));
    QCOMPARE(document->history().steps().size(), 3U);
    QCOMPARE(firstInput(*document->history().steps().front().result).name, "unsaved");
    QCOMPARE(document->model()->description, "Left by a kill");
    QCOMPARE(firstInput(*document->model()).type, ElementType::Float32);
  }

  void aRecoveryRecordReplaysOnItsCopy() {
    WindowFixture fixture;
    const QString path = place(fixture, "saved.tflite");
    place(fixture, "recovery/from_copy.json", recoveryFolder() + "/b.json");
    place(fixture, "recovery/from_copy.model", recoveryFolder() + "/b.model");
    recoverAtStart(fixture, "2 edits");
    const Document* document = fixture.window().currentDocument();
    QVERIFY(document && document->path() == path && document->isModified());
    QCOMPARE(firstInput(*document->file().model).name, "picture");
    QCOMPARE(firstInput(*document->model()).name, "saved");
    QCOMPARE(document->model()->description, "Left by a kill");
  }
};

FLATLENS_TEST_SUITE(ReleasedFilesTest)

}  // namespace flatlens::test

#include "released_files_test.moc"
