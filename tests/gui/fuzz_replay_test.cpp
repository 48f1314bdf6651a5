#include <QDirIterator>

#include "core/base/files.h"
#include "tests/fuzz/targets/targets.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"

namespace flatlens {

/// Feeds each fuzz target the inputs that once broke it. Some of those faults show only under `./dev asan`.
class FuzzReplayTest : public QObject {
  Q_OBJECT

 private slots:
  void keptInputDoesNoHarm_data() {
    QTest::addColumn<QFileInfo>("file");
    for (QDirIterator files(test::sourcePath("tests/fuzz/kept").c_str(), QDir::Files); files.hasNext();) {
      const QFileInfo file = files.nextFileInfo();
      QTest::newRow(qPrintable(file.fileName())) << file;
    }
  }

  void keptInputDoesNoHarm() {
    QFETCH(QFileInfo, file);
    const fuzz::Target& target = fuzz::findTarget(file.fileName().section('-', 0, 0).toStdString());
    QVERIFY_THROWS_NO_EXCEPTION(target.run(readFile(file.filePath().toStdString())));
  }

  void commandsCannotLeaveTheirFolder() {
    const QTemporaryDir outside;
    const QString path = outside.filePath("value.npy");
    const std::string script = fmt::format("save t:0 {0}\nsave t:0 ../../../../../..{0}\n", path.toStdString());
    const Bytes model = readFile(test::sourcePath("resources/samples/digits_int8.tflite"));
    fuzz::findTarget("debug").feed(fuzz::ScriptInput{script, model}.bytes());
    QVERIFY(!QFile::exists(path));
  }
};

FLATLENS_TEST_SUITE(FuzzReplayTest)

}  // namespace flatlens

#include "fuzz_replay_test.moc"
