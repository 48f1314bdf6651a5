#include "views/convert/conversion_dialog.h"

#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTreeWidget>

#include "core/base/files.h"
#include "core/model/references.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/graph_text.h"
#include "tests/support/testing.h"
#include "views/convert/end_list.h"
#include "views/document/saving.h"

namespace flatlens::test {

class ConversionDialogTest : public QObject {
  Q_OBJECT

 private slots:
  void convertsOnceTheEndsLeaveOutWhatIsInTheWay() {
    WindowFixture fixture;
    fixture.open(loopModel());
    fixture.action("Convert to Circle").trigger();
    QCOMPARE(fixture.window().currentDocument()->title(), "model.circle");
    QCOMPARE(fixture.window().currentDocument()->model()->format, Format::Circle);
    writeFile(fixture.pathOf("graph.pbtxt").toStdString(),
              Bytes::copyOf(placeholder("x", {2}) + node("odd", "Novel", "x", attr("T", "type: DT_FLOAT")) +
                            node("y", "Tanh", "odd")));
    const Document& graph = fixture.open(fixture.pathOf("graph.pbtxt"));
    QVERIFY(fixture.action("Convert").isEnabled());

    ConversionDialog dialog(fixture.window(), graph);
    dialog.show();
    QTest::keyClick(&dialog, Qt::Key_Return);
    QVERIFY(dialog.isVisible());
    QVERIFY(dialog.findChild<QPlainTextEdit*>()->toPlainText().contains("Novel"));

    auto* inputs = dialog.findChild<EndList*>("inputs");
    inputs->add("odd");
    auto* rows = inputs->findChild<QTreeWidget*>();
    rows->topLevelItem(0)->setCheckState(0, Qt::Unchecked);
    qobject_cast<QLineEdit*>(rows->itemWidget(rows->topLevelItem(1), 2))->setText("-1, 3");
    dialog.findChild<QComboBox*>()->setCurrentText("Circle");
    dialog.accept();
    QVERIFY(!dialog.isVisible());

    Document& converted = *fixture.window().currentDocument();
    QCOMPARE(converted.title(), "graph.circle");
    QVERIFY(converted.isModified());
    QVERIFY(saveDocumentAs(fixture.window(), converted, fixture.pathOf("graph.circle")));
    const ModelPtr saved = openModelFile(fixture.pathOf("graph.circle").toStdString()).model;
    QCOMPARE(saved->format, Format::Circle);
    QCOMPARE(saved->subgraphs[SubgraphId(0)].inputs.size(), 1U);
    QCOMPARE((*saved)[resolveTensor(*saved, "y")].shapeSignature, (Shape{-1, 3}));
  }
};

FLATLENS_TEST_SUITE(ConversionDialogTest)

}  // namespace flatlens::test

#include "conversion_dialog_test.moc"
