#include <filesystem>
#include <fstream>

#include <QTemporaryDir>

#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/formats/model_file.h"
#include "core/runtime/machine.h"
#include "core/tools/diff/comparison.h"
#include "tests/support/bundles.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

namespace fs = std::filesystem;

class MappedFilesTest : public QObject {
  Q_OBJECT

  std::optional<QTemporaryDir> folder_;
  std::string at(const QString& name) const { return folder_->filePath(name).toStdString(); }

  /// Its weights lie in a file that a hole makes large enough to be mapped.
  ModelFile openLarge(const QString& name) const {
    writeFile(at(name + ".tflite"), fileBytes(additionWithWeightsIn(name.toStdString())));
    writeFile(at(name), additionWeights());
    fs::resize_file(at(name), limits::largestFileReadWhole + 1);
    return openModelFile(at(name + ".tflite"));
  }

  static bool addsRightly(const ModelFile& file) {
    return *Machine(file.model).invoke(SubgraphId(0), {share(Array::of<float>({4}, {1, 2, 3, 4}))}).at(0) ==
           Array::of<float>({4}, {11, 22, 33, 44});
  }

 private slots:
  void init() { folder_.emplace(); }

  void aFileThatIsWrittenOverGivesNoResult_data() {
    QTest::addColumn<QString>("how");
    for (const char* how : {"cut", "rewritten", "rewritten with its old time"}) QTest::newRow(how) << QString(how);
  }

  void aFileThatIsWrittenOverGivesNoResult() {
    QFETCH(QString, how);
    const ModelFile file = openLarge("w"), other = openLarge("other");
    QVERIFY(addsRightly(file));
    const auto time = fs::last_write_time(at("w"));
    QTest::qSleep(20);  // past the clock tick of file times
    if (how == "cut") {
      fs::resize_file(at("w"), 0);
      QCOMPARE(file.model->storedData((*file.model)[TensorRef{SubgraphId(0), TensorId(1)}]).load<float>(0), 0);
    } else {
      std::fstream(at("w")) << "other weights";
    }
    if (how.endsWith("time")) fs::last_write_time(at("w"), time);
    VERIFY_FAILS_WITH(addsRightly(file), "another program changed");
    const Both<ComparedModel> sides{ComparedModel{file.model}, ComparedModel{other.model}};
    VERIFY_FAILS_WITH(std::make_shared<Comparison>(sides), "another program changed");
    VERIFY_FAILS_WITH(saveModel(at("m.cc"), *file.model, file), "another program changed");
    QVERIFY(!fs::exists(at("m.cc")) && addsRightly(other));
  }

  void aChangeInTheMiddleOfAWriteLeavesNoFile() {
    const ModelFile file = openLarge("w");
    const Bytes content = readFile(at("w"));
    const Progress cutting{.listener = [&](double) { fs::resize_file(at("w"), 0); }};
    VERIFY_FAILS_WITH(writeFile(at("copy"), {&content, 1}, cutting), "another program changed");
    QCOMPARE(QDir(folder_->path()).entryList(QDir::Files | QDir::Hidden), (QStringList{"w", "w.tflite"}));
  }

  void aFileThatIsMovedOrReplacedStillRuns() {
    const ModelFile moved = openLarge("a"), replaced = openLarge("b");
    QTest::qSleep(20);
    fs::rename(at("a"), at("c"));
    writeFile(at("b"), Bytes::copyOf("other weights"));
    QVERIFY(addsRightly(moved) && addsRightly(replaced));
  }
};

FLATLENS_TEST_SUITE(MappedFilesTest)

}  // namespace flatlens::test

#include "mapped_files_test.moc"
