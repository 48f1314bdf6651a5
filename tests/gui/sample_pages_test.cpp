#include "tests/gui_support/window_fixture.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"
#include "views/debug/debug_session.h"

namespace flatlens::test {

class SamplePagesTest : public QObject {
  Q_OBJECT

  static QString sample(const std::string& name) {
    return QString::fromStdString(sourcePath("resources/samples/" + name));
  }

 private slots:
  void aDroppedFolderIsScoredAndASampleOpensInTheDebugger() {
    WindowFixture fixture;
    // The picture cannot be of all three classes.
    for (const QString name : {"1", "2", "3"}) {
      QVERIFY(QDir().mkpath(fixture.pathOf("set/" + name)));
      QVERIFY(QFile::copy(sample("digit.png"), fixture.pathOf("set/" + name + "/digit.png")));
    }
    Document& document = fixture.open(sample("digits_int8.tflite"));
    fixture.drop({fixture.pathOf("set")});
    fixture.settle();
    QCOMPARE(fixture.find<QLabel>("evaluationHeadline").text(),
             "3 samples on reference, with the answers of the sub-folders.");
    auto& gallery = fixture.find<QListView>("gallery");
    QCOMPARE(gallery.model()->rowCount(), 3);
    fixture.find<QComboBox>("galleryFilter").setCurrentIndex(2);
    QCOMPARE(gallery.model()->rowCount(), 0);

    auto& matrix = fixture.find<QTableView>("confusionMatrix");
    const QModelIndex filled = [&] {
      int column = 0;
      while (!matrix.model()->index(1, column).data().isValid()) ++column;
      return matrix.model()->index(1, column);
    }();
    QTest::mouseClick(matrix.viewport(), Qt::LeftButton, {}, matrix.visualRect(filled).center());
    QCOMPARE(gallery.model()->rowCount(), 1);
    emit gallery.activated(gallery.model()->index(0, 0));
    fixture.settle();
    QCOMPARE(fixture.window().currentDocument(), &document);
    QVERIFY(DebugSession::of(&document)->inputs().sources.begin()->second.path.ends_with("digit.png"));
    QVERIFY(DebugSession::of(&document)->run()->state.frames.empty());
  }

  void theTargetPickerEndsTheRunAndIsRemembered() {
    WindowFixture fixture;
    const Document& document = fixture.open(sample("digits_int8.tflite"));
    fixture.drop({sample("digit.png")});
    fixture.settle();
    QVERIFY(DebugSession::of(&document)->run());
    fixture.find<QComboBox>("targetPicker").setCurrentText("litert");
    QVERIFY(!DebugSession::of(&document)->run());
    fixture.restart();
    QCOMPARE(fixture.window().target().name, "litert");
  }
};

FLATLENS_TEST_SUITE(SamplePagesTest)

}  // namespace flatlens::test

#include "sample_pages_test.moc"
