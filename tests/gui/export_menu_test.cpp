#include <QFileDialog>

#include "core/base/files.h"
#include "core/tools/export/export_formats.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class ExportMenuTest : public QObject {
  Q_OBJECT

  /// `item` is "model-svg", "selection-json" and so on.
  static void exportTo(WindowFixture& fixture, const QString& item, const QString& name) {
    QTimer timer;
    connect(&timer, &QTimer::timeout, [&] {
      auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
      if (!dialog) return;
      timer.stop();
      // A file that the dialog has selected would count before the typed name.
      for (QAbstractItemView* view : dialog->findChildren<QAbstractItemView*>()) view->clearSelection();
      dialog->findChild<QLineEdit*>()->setText(fixture.pathOf(name));
      static_cast<QDialog*>(dialog)->accept();
    });
    timer.start(5);
    fixture.find<QAction>(item).trigger();
  }

  static std::string contentOf(const WindowFixture& fixture, const QString& name) {
    return std::string(readFile(fixture.pathOf(name).toStdString()).text());
  }

 private slots:
  void theModelIsExportedAsTheCommandDoes() {
    WindowFixture fixture;
    fixture.open(loopModel());
    fixture.action("Draw Dark").trigger();
    for (const ExportFormat& format : exportFormats()) {
      const QString name = QString::fromUtf8(format.name), file = "model" + QString::fromUtf8(format.suffix);
      // The order of a PDF's fonts follows a hash that only the command fixes.
      if (name == "pdf") continue;
      QDir().mkpath(fixture.pathOf("window"));
      exportTo(fixture, "model-" + name, "window/" + file);
      runFlatlens({"export", fixture.pathOf("model.tflite"), "--format", name, "--dark", "-o", fixture.pathOf("cli")});
      QVERIFY2(contentOf(fixture, "window/" + file) == contentOf(fixture, "cli/" + file), qPrintable(file));
    }
    QCOMPARE(QDir(fixture.pathOf("window")).entryList(), QDir(fixture.pathOf("cli")).entryList());
  }

  void aSubgraphOrTheSelectionIsExportedAlone() {
    WindowFixture fixture;
    Document& document = fixture.open(loopModel());
    document.select({OperatorRef{SubgraphId(0), OperatorId(0)}});
    exportTo(fixture, "selection-svg", "part.svg");
    const std::string drawing = contentOf(fixture, "part.svg");
    QVERIFY(drawing.find(">ADD<") != std::string::npos && drawing.find("WHILE") == std::string::npos);

    document.showSubgraph(SubgraphId(2));
    exportTo(fixture, "subgraph-tflite", "body.tflite");
    const ModelPtr body = openModelFile(fixture.pathOf("body.tflite").toStdString()).model;
    QCOMPARE(body->subgraphs.size(), 1U);
    QCOMPARE(body->subgraphs[SubgraphId(0)].name, "body");
    exportTo(fixture, "subgraph-pdf", "body.pdf");
    QCOMPARE(QByteArray::fromStdString(contentOf(fixture, "body.pdf")).count("/Type /Page\n"), 1);
  }

  void replacesNoFileThatWasNotChosen() {
    WindowFixture fixture;
    fixture.open(loopModel());
    writeFile(fixture.pathOf("array.h").toStdString(), Bytes::copyOf("mine"));
    const BoxAnswers answers({"OK"});
    exportTo(fixture, "model-cc", "array.cc");
    QCOMPARE(answers.seen().size(), 1);
    QCOMPARE(contentOf(fixture, "array.h"), "mine");
    QVERIFY(!QFile::exists(fixture.pathOf("array.cc")));
  }
};

FLATLENS_TEST_SUITE(ExportMenuTest)

}  // namespace flatlens::test

#include "export_menu_test.moc"
