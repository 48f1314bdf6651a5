#include <QTemporaryDir>

#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/formats/model_file.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// The system kills a program at the very byte that passes its cap on a file's size, with no chance to tidy up.
class KilledSaveTest : public QObject {
  Q_OBJECT

 private slots:
  void leavesTheOldFileWhole_data() {
    QTest::addColumn<QString>("name");
    for (const char* name : {"model.tflite", "model.task", "model.cc", "model.json"})
      QTest::newRow(name) << QString(name);
  }

  void leavesTheOldFileWhole() {
    QFETCH(QString, name);
    const QTemporaryDir folder;
    const std::string path = folder.filePath(name).toStdString();
    const ModelFile sample = openModelFile(sourcePath("resources/samples/digits_float.tflite"));
    if (name.endsWith(".task"))
      writeFile(path, writeZip({{"model.tflite", sample.bytes}}));
    else
      saveModel(path, *sample.model, sample);
    const Bytes old = readFile(path);

    const QStringList edit{"edit", path.c_str(), "-e", "set-description changed", "-o", path.c_str()};
    for (const size_t written : {size_t{1}, old.size() / 2, old.size() * 9 / 10}) {
      QCOMPARE(runFlatlens(edit, {}, {.fileBytes = written}).status, -1);
      QVERIFY(readFile(path) == old);
    }
    QCOMPARE(runFlatlens(edit).status, 0);
    QCOMPARE(openModelFile(path).model->description, "changed");
  }
};

FLATLENS_TEST_SUITE(KilledSaveTest)

}  // namespace flatlens::test

#include "killed_save_test.moc"
