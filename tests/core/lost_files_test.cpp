#include <filesystem>

#include <QProcess>
#include <QTemporaryDir>

#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/formats/model_file.h"
#include "tests/support/bundles.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

namespace fs = std::filesystem;

/// Each test runs in a folder of its own.
class LostFilesTest : public QObject {
  Q_OBJECT

  std::optional<QTemporaryDir> folder_;
  const fs::path start_ = fs::current_path();
  static constexpr auto everyFormat = "svg,png,pdf,html,dot,layout,json,csv,npz,tflite,circle,cc";

  static void put(const std::string& path, std::string_view content) {
    fs::create_directories(fs::absolute(path).parent_path());
    writeFile(path, Bytes::copyOf(content));
  }
  static ProgramResult run(const QString& line) { return runFlatlens(QProcess::splitCommand(line)); }

  static std::map<std::string, std::string> everyFile() {
    std::map<std::string, std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator("."))
      if (entry.is_regular_file()) files[entry.path()] = readFile(entry.path()).text();
    return files;
  }

  static void verifyRefused(const QString& line, const char* cause) {
    const auto before = everyFile();
    const ProgramResult result = run(line);
    QVERIFY2(result.status == 2 && result.err.contains(cause), qPrintable(line + ": " + result.err));
    QVERIFY(everyFile() == before);
  }

 private slots:
  void init() {
    fs::current_path(folder_.emplace().path().toStdString());
    Model packed = additionModel();
    packed.appendix.archive = writeZip({{"labels.txt", Bytes::copyOf("cat")}});
    put("m.tflite", fileBytes(packed).text());
  }
  void cleanup() { fs::current_path(start_); }

  void inputsStay_data() {
    QTest::addColumn<QString>("line");
    for (const char* line : {
             "run m.tflite --random 1 -o m.tflite",
             "run m.tflite --random 1 -o ./sub/../m.tflite",
             "run m.tflite --random 1 -o soft",
             "run soft --random 1 -o hard",
             "run m.tflite --input x.txt -o x.txt",
             "run m.tflite --random 1 --labels labels.txt -o labels.txt",
             "run split.tflite --random 1 -o w.bin",
             "run b.task#m.tflite --random 1 -o b.task",
             "diff m.tflite split.tflite --html m.tflite",
             "diff m.tflite split.tflite --csv w.bin",
             "debug m.tflite --input x.txt -e \"save x x.txt\"",
             "debug m.tflite --random 1 -e \"save x m.tflite\"",
             "edit m.tflite --script fix.edits -o fix.edits",
             "edit m.tflite -e \"pack-file a labels.txt\" -o labels.txt",
             "edit split.tflite -e \"store-weights inline\" -o w.bin",
             "convert m.tflite m.tflite --to y",
             "export m.tflite --format tflite -o .",
         })
      QTest::newRow(line) << QString(line);
  }

  void inputsStay() {
    QFETCH(QString, line);
    put("split.tflite", fileBytes(additionWithWeightsIn("w.bin")).text());
    put("w.bin", additionWeights().text());
    put("b.task", writeZip({{"m.tflite", readFile("m.tflite")}}).text());
    put("x.txt", "1 2 3 4\n");
    put("labels.txt", "a\nb\nc\nd\n");
    put("fix.edits", "prune\n");
    fs::create_directory("sub");
    fs::create_symlink("m.tflite", "soft");
    fs::create_hard_link("m.tflite", "hard");
    verifyRefused(line, "one of the inputs");
  }

  void aSaveFromTheLibraryKeepsTheModelsOtherFiles() {
    put("split.tflite", fileBytes(additionWithWeightsIn("w.bin")).text());
    put("w.bin", additionWeights().text());
    VERIFY_FAILS_WITH(saveModel("w.bin", additionModel(), openModelFile("split.tflite")), "one of the inputs");
    QVERIFY(readFile("w.bin") == additionWeights());
  }

  void anEditReplacesItsOwnModelThroughALink() {
    fs::permissions("m.tflite", fs::perms(0640));
    fs::create_symlink("m.tflite", "soft.tflite");
    QCOMPARE(run("edit soft.tflite -e \"rename-tensor x z\" -o soft.tflite").status, 0);
    QVERIFY(fs::is_symlink("soft.tflite") && fs::status("m.tflite").permissions() == fs::perms(0640));
    QCOMPARE(firstNameIn("m.tflite"), "z");
  }

  void anExportReplacesNoOtherFile() {
    for (const QString suffix : {"svg", "png", "pdf", "html", "dot", "layout.json", "json", "csv", "tensors.csv", "npz",
                                 "tflite", "circle", "cc", "h"}) {
      put("out/m." + suffix.toStdString(), "mine");
      verifyRefused(QString("export m.tflite -o out --format ") + everyFormat, "in the way");
      fs::remove_all("out");
    }
    fs::create_directory("out");
    fs::copy_file(sourcePath("resources/samples/digit.png"), "out/m.png");
    for (const char* line : {"convert m.tflite out/m.json", "convert m.tflite out/m.circle",
                             "edit out/m.circle -e \"set-description mine\" -o out/m.circle",
                             "convert m.tflite out/m.cc", "run m.tflite --random 1 -o out/m.npz",
                             "diff m.tflite m.tflite --html out/m.html", "diff m.tflite m.tflite --csv out/m.csv"})
      QCOMPARE(run(line).status, 0);
    put("out/m.cc", std::string(readFile("out/m.cc").text()) + "void mine() {}\n");
    for (const QString format : {"png", "json", "circle", "cc", "npz", "html", "csv"})
      verifyRefused("export m.tflite -o out --format " + format, "in the way");
  }

  void theIndexReplacesNoOtherPage() {
    put("out/index.html", "<html>mine</html>");
    QCOMPARE(run("export . --format dot -o out").status, 1);
    QCOMPARE(readFile("out/index.html").text(), "<html>mine</html>");
  }

  void anExportReplacesAnEarlierOne_data() {
    QTest::addColumn<QString>("source");
    QTest::addColumn<bool>("copied");
    QTest::newRow("one model") << "in/m.tflite" << false;
    QTest::newRow("a batch, copied without its notes") << "in" << true;
  }

  void anExportReplacesAnEarlierOne() {
    QFETCH(QString, source);
    QFETCH(bool, copied);
    const QString line = QString("export %1 --format %2 -o ").arg(source, everyFormat);
    put("in/m.tflite", readFile("m.tflite").text());
    QCOMPARE(run(line + "out").status, 0);
    for (const auto& [path, content] : copied ? everyFile() : std::map<std::string, std::string>()) {
      const auto time = fs::last_write_time(path);
      put(path, content);
      fs::last_write_time(path, time);
    }
    put("in/m.tflite", readFile(sourcePath("resources/samples/digits_int8.tflite")).text());
    QCOMPARE(run(line + "out").err, "");
    QVERIFY(readFile("out/m.tflite") == readFile("in/m.tflite"));
    QCOMPARE(run("edit out/m.tflite -e \"set-description mine\" -o out/m.tflite").status, 0);
    verifyRefused(line + "out", "in the way");
  }

  void aDumpReplacesOnlyAnEarlierOne() {
    put("dump/2.npy", "mine");
    verifyRefused("run m.tflite --random 1 --dump dump", "in the way");
    fs::remove("dump/2.npy");
    for (const QString seed : {"1", "2"}) QCOMPARE(run("run m.tflite --dump dump --random " + seed).status, 0);
    verifyRefused("run m.tflite --input dump/0.npy --dump dump", "one of the inputs");
  }

  void companionsReplaceNoOtherFile() {
    put("a.task", writeZip({{"m.tflite", readFile("m.tflite")}}).text());
    put("other.task", writeZip({{"other.tflite", readFile("m.tflite")}}).text());
    put("split.tflite", fileBytes(additionWithWeightsIn("w.bin")).text());
    put("w.bin", additionWeights().text());
    for (const char* name : {"notes.zip", "n.json.files.zip", "code.cc", "n.h", "sub/w.bin"}) put(name, "mine");
    for (const char* line :
         {"edit a.task -e prune -o other.task", "edit a.task -e prune -o notes.zip", "convert m.tflite n.json",
          "convert m.tflite code.cc", "convert m.tflite n.cc", "convert split.tflite sub/split.tflite"})
      verifyRefused(line, "in the way");
    for (const QString name : {"y1", "y2"}) {
      QCOMPARE(run("edit a.task -o copy.task -e \"rename-tensor x " + name + '"').status, 0);
      QCOMPARE(run("edit copy.task -o again.json -e \"pack-file " + name + " n.h\"").status, 0);
      QCOMPARE(firstNameIn("again.json"), name.toStdString());
    }
  }
};

FLATLENS_TEST_SUITE(LostFilesTest)

}  // namespace flatlens::test

#include "lost_files_test.moc"
