#include <QDialogButtonBox>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>
#include <QToolButton>
#include <QTreeWidget>

#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/model/constants.h"
#include "core/model/references.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/bundles.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"
#include "views/document/plain_text.h"
#include "views/edit/edit_form.h"
#include "views/edit/editor_parts.h"

namespace flatlens::test {

class EditorTest : public QObject {
  Q_OBJECT

  /// sum = x + bias; flat = RESHAPE(sum, sizes); y = RELU(flat).
  static Model chain() {
    const ArrayType square{ElementType::Float32, {1, 2, 2}}, row{ElementType::Float32, {1, 4}};
    ModelBuilder b;
    const TensorId x = b.input("x", square), sum = b.tensor("sum", square), flat = b.tensor("flat", row),
                   y = b.tensor("y", row);
    b.op("ADD", {x, b.constant("bias", Array::of<float>({2, 2}, {1, 2, 3, 4}))}, {sum});
    b.op("RESHAPE", {sum, b.constant("sizes", Array::of<int32_t>({2}, {1, 4}))}, {flat});
    b.op("RELU", {flat}, {y});
    b.outputs({y});
    return b.model();
  }

  static TensorRef tensor(const Document& document, const char* name) { return resolveTensor(*document.model(), name); }
  static OperatorRef op(int id) { return {SubgraphId(0), OperatorId(id)}; }
  static QString types(const Document& document) {
    const Subgraph& main = document.model()->subgraphs[SubgraphId(0)];
    QStringList names;
    for (const OperatorId id : main.order) names.append(toQt(main.operators[id].type()));
    return names.join(' ');
  }

  static void choose(WindowFixture& fixture, Document& document, const EntityRef& entity, const QString& text) {
    document.select({entity});
    QMenu menu;
    for (const auto& contribute : fixture.window().hooks().contextMenus) contribute(menu, document, entity);
    const QList<QAction*> actions = menu.findChildren<QAction*>();
    const auto found =
        std::ranges::find_if(actions, [&](const QAction* action) { return action->text().startsWith(text); });
    require(found != actions.end(), "the menu has no '{}'", text.toStdString());
    (*found)->trigger();
    fixture.settle();
  }

  static void type(QLineEdit& line, const QString& text) {
    line.selectAll();
    QTest::keyClicks(&line, text);
  }
  static QLineEdit& field(WindowFixture& fixture, const QString& label) {
    return *fixture.find<EditForm>().findChild<QLineEdit*>(label);
  }
  static QPushButton& okButton(QDialog& dialog) {
    return *dialog.findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok);
  }
  static void confirm(QDialog& dialog) {
    QTest::mouseClick(&okButton(dialog), Qt::LeftButton);
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  }
  static bool previews(WindowFixture& fixture, const QString& text) {
    return !fixture.find<QListWidget>("outcome").findItems(text, Qt::MatchContains).isEmpty();
  }
  static void click(QTreeWidget& list, int row) {
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {},
                      list.visualItemRect(list.topLevelItem(row)).topLeft() + QPoint(60, 5));
  }

  /// Leaves the recovery files behind as a crash would, and starts again.
  static void crashAndRestart(WindowFixture& fixture, const QString& answer) {
    const QDir folder(recoveryFolder());
    QTRY_COMPARE(folder.entryList({"*.json"}).size(), 1);
    QTest::qWait(300);
    std::map<QString, Bytes> left;
    for (const QFileInfo& file : folder.entryInfoList({"*.json", "*.model"}))
      left[file.filePath()] = readFile(file.filePath().toStdString());
    {
      const BoxAnswers closing({"Discard"});
      fixture.window().closeDocument(*fixture.window().currentDocument());
    }
    QVERIFY(folder.entryList(QDir::Files).isEmpty());
    for (const auto& [path, content] : left) writeFile(path.toStdString(), content);
    const BoxAnswers starting({answer});
    fixture.restart();
    QTRY_COMPARE(starting.seen().size(), 1);
    fixture.settle();
  }

 private slots:
  void insertsFromThePaletteOntoAnEdge() {
    WindowFixture fixture;
    Document& document = fixture.open(chain());
    choose(fixture, document, tensor(document, "sum"), "Insert Operator");
    auto& palette = fixture.find<QDialog>("operatorPalette");
    type(*palette.findChild<QLineEdit*>(), "hard sw");
    confirm(palette);
    QCOMPARE(types(document), "ADD HARD_SWISH RESHAPE RELU");
    QCOMPARE((*document.model())[std::get<OperatorRef>(document.selected())].type(), "HARD_SWISH");
    choose(fixture, document, document.selected(), "Bypass");
    QCOMPARE(types(document), "ADD RESHAPE RELU");
  }

  void recoversEditsToAMemberWithItsWeights() {
    WindowFixture fixture;
    const QString path = fixture.pathOf("b.task");
    writeFile(path.toStdString(), writeZip({{"a.tflite", fileBytes(chain())},
                                            {"b.tflite", fileBytes(additionWithWeightsIn("w"))},
                                            {"w", additionWeights()}}));
    Document& document = fixture.open(path + "#b.tflite");
    document.apply({{"rename-tensor", "x", "saved"}});
    fixture.action("Save").trigger();
    document.apply({{"rename-tensor", "saved", "unsaved"}});
    crashAndRestart(fixture, "Recover");
    const Document& recovered = *fixture.window().currentDocument();
    QVERIFY(recovered.model()->isConstant((*recovered.model())[tensor(recovered, "w")]));
    fixture.action("Save").trigger();
    QCOMPARE(firstNameIn(path.toStdString() + "#b.tflite"), "unsaved");
  }

  void aProblemLeadsToItsNodeAndIsFixedByAClick() {
    WindowFixture fixture;
    Document& document = fixture.open(chain());
    choose(fixture, document, op(0), "Delete");
    auto& list = *fixture.panel("problems").findChild<QTreeWidget*>();
    QTRY_COMPARE(list.topLevelItem(0)->text(1), "dangling-tensor");
    QCOMPARE(fixture.find<QToolButton>("problemSummary").text(), "1 error");
    QCOMPARE(document.marks(SubgraphId(0)).tensorProblems.at(tensor(document, "sum").id), MarkSeverity::Error);
    click(list, 0);
    QVERIFY(document.selected() == EntityRef(tensor(document, "sum")));
    {
      const BoxAnswers answers({"Cancel"});
      fixture.action("Save").trigger();
      QVERIFY(answers.seen().value(0).contains("1 new error") && document.isModified());
    }
    QTest::mouseClick(list.itemWidget(list.topLevelItem(0), 2), Qt::LeftButton);
    QTRY_COMPARE(fixture.find<QToolButton>("problemSummary").text(), "No problems");
    QVERIFY(document.marks(SubgraphId(0)).tensorProblems.empty());
  }

  void previewsAResizeAndNamesWhatBlocksIt() {
    WindowFixture fixture;
    Document& document = fixture.open(chain());
    fixture.action("Resize Inputs").trigger();
    type(field(fixture, "x"), "1,3,3");
    QTRY_VERIFY(previews(fixture, "op:0:0 (ADD) blocks"));
    QVERIFY(!okButton(fixture.find<EditForm>()).isEnabled());
    type(field(fixture, "x"), "(5x2, ?)");
    QTRY_VERIFY(previews(fixture, "[1,4] becomes [5,4]"));
    QVERIFY(!document.isModified());
    confirm(fixture.find<EditForm>());
    QCOMPARE((*document.model())[tensor(document, "y")].shape, (Shape{5, 4}));
  }

  void editsATensorByFormAndByCell() {
    WindowFixture fixture;
    Document& document = fixture.open(chain());
    const TensorRef bias = tensor(document, "bias");
    const InspectedElement cell{bias, 2};
    const auto editor = std::ranges::find_if(fixture.window().hooks().elementEditors,
                                             [&](const ElementEditor& e) { return e.accepts(document, cell); });
    editor->commit(document, cell, "-0.5");
    VERIFY_FAILS_WITH(editor->commit(document, cell, "1,5"), "one number");
    choose(fixture, document, bias, "Type and Shape");
    type(field(fixture, "Shape"), "1,2,2");
    confirm(fixture.find<EditForm>());
    QVERIFY(decodeConstant(*document.model(), (*document.model())[bias]) ==
            Array::of<float>({1, 2, 2}, {1, 2, -0.5, 4}));
  }

  void copiesBetweenModelsAndRewires() {
    WindowFixture fixture;
    Document& source = fixture.open(chain());
    choose(fixture, source, op(0), "Copy Operator");
    Document& target = fixture.open(chain(), "other.tflite");
    choose(fixture, target, tensor(target, "sum"), "Paste");
    QCOMPARE(types(target), "ADD RESHAPE RELU ADD");
    const Operator pasted = (*target.model())[std::get<OperatorRef>(target.selected())];
    QCOMPARE(pasted.inputs[0], tensor(target, "sum").id);

    emit fixture.window().currentGraphView()->rewireRequested({{SubgraphId(0), pasted.outputs[0]}, op(1)});
    fixture.find<QMenu>("rewireMenu").actions()[0]->trigger();
    QCOMPARE(types(target), "ADD ADD RESHAPE RELU");
  }

  void extractsIntoANewDocument() {
    WindowFixture fixture;
    Document& document = fixture.open(chain());
    choose(fixture, document, tensor(document, "sum"), "Extract From Here");
    confirm(fixture.find<EditForm>());
    QCOMPARE(types(*fixture.window().currentDocument()), "RESHAPE RELU");
    QVERIFY(fixture.window().currentDocument()->isModified() && !document.isModified());
  }

  void packsAFileAndDescribesTheModel() {
    WindowFixture fixture;
    Document& document = fixture.open(chain());
    writeFile(fixture.pathOf("labels.txt").toStdString(), Bytes::copyOf("cat\n"));
    fixture.action("Packed Files").trigger();
    field(fixture, "Add or replace").setText(fixture.pathOf("labels.txt"));
    confirm(fixture.find<EditForm>());
    QVERIFY(document.model()->appendix.archive.text().find("labels.txtcat\n") != std::string_view::npos);
    fixture.action("Model Metadata").trigger();
    type(field(fixture, "Author"), "a model");
    confirm(fixture.find<EditForm>());
    QVERIFY(document.model()->findMetadata("TFLITE_METADATA")->text().find("a model") != std::string_view::npos);
  }

  void travelsThroughTheHistoryAndReplaysIt() {
    WindowFixture fixture;
    Document& document = fixture.open(chain());
    QWidget& panel = fixture.panel("history");
    for (const char* line : {"insert-op ABS sum", "bypass op:2"}) {
      type(*panel.findChild<QLineEdit*>(), line);
      QTest::keyClick(panel.findChild<QLineEdit*>(), Qt::Key_Return);
    }
    fixture.settle();
    QCOMPARE(types(document), "ADD ABS RESHAPE");
    click(*panel.findChild<QTreeWidget*>(), 1);
    QCOMPARE(types(document), "ADD ABS RESHAPE RELU");
    saveEditScript(document, fixture.pathOf("a.edits"));
    Document& next = fixture.open(chain(), "next.tflite");
    QVERIFY(replayEditScript(next, fixture.pathOf("a.edits")));
    QCOMPARE(types(next), "ADD ABS RESHAPE RELU");

    writeFile(fixture.pathOf("b.edits").toStdString(), Bytes::copyOf("bypass op:2\nbypass op:99\n"));
    const BoxAnswers answers({"OK"});
    QVERIFY(!replayEditScript(next, fixture.pathOf("b.edits")));
    QCOMPARE(types(next), "ADD ABS RESHAPE RELU");
  }

  void offersUnsavedEditsBackAfterACrash() {
    WindowFixture fixture;
    fixture.open(chain()).apply({{"bypass", "op:2"}});
    crashAndRestart(fixture, "Recover");
    Document& recovered = *fixture.window().currentDocument();
    QCOMPARE(types(recovered), "ADD RESHAPE");

    // After a save, the file no longer holds the model that the history starts from.
    fixture.action("Save").trigger();
    recovered.apply({{"insert-op", "ABS", "sum"}});
    crashAndRestart(fixture, "Recover");
    QCOMPARE(types(*fixture.window().currentDocument()), "ADD ABS RESHAPE");
    QCOMPARE(fixture.window().currentDocument()->path(), fixture.pathOf("model.tflite"));

    crashAndRestart(fixture, "Discard");
    QVERIFY(fixture.window().documents().empty());
    QVERIFY(QDir(recoveryFolder()).entryList(QDir::Files).isEmpty());
  }

  void theWindowStaysAliveWhileEditsArePerformed() {
    WindowFixture fixture;
    Document& document = fixture.open(chain());
    bool ranMeanwhile = false;
    QMetaObject::invokeMethod(
        &document, [&] { ranMeanwhile = !document.isModified(); }, Qt::QueuedConnection);
    QVERIFY(applyAll(document, {Edit{{"bypass", "op:2"}}}));
    QVERIFY(ranMeanwhile);
    QCOMPARE(types(document), "ADD RESHAPE");
  }
};

FLATLENS_TEST_SUITE(EditorTest)

}  // namespace flatlens::test

#include "editor_test.moc"
