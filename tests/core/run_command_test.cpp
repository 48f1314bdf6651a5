#include <QJsonArray>
#include <QJsonDocument>
#include <QStringEncoder>
#include <QTemporaryDir>

#include "core/base/files.h"
#include "core/samples/npy.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// `info`, `run` and `debug` as a script would call them, on the samples.
class RunCommandTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  static QString sample(const std::string& name) {
    return QString::fromStdString(sourcePath("resources/samples/" + name));
  }

  QString written(const QString& name, std::string_view content) {
    writeFile(folder_.filePath(name).toStdString(), Bytes::copyOf(content));
    return folder_.filePath(name);
  }

  QString signal() { return written("signal.csv", "0,0,0,0,0,0,0,8\n"); }

  static QList<QJsonObject> answers(const ProgramResult& result) {
    QList<QJsonObject> objects;
    for (const QString& line : result.out.split('\n', Qt::SkipEmptyParts))
      objects << QJsonDocument::fromJson(line.toUtf8()).object();
    return objects;
  }

  ProgramResult debugSums(const QStringList& commands) {
    QStringList arguments{"debug", sample("running_sum_rnn.tflite"), "--input", signal(), "--json"};
    for (const QString& command : commands) arguments << "-e" << command;
    return runFlatlens(arguments);
  }

 private slots:
  void infoDescribesTheModel() {
    const QJsonObject info = runFlatlens({"info", sample("digits_int8.tflite"), "--json"}).json();
    QCOMPARE(info["format"], "tflite");
    QCOMPARE(info["op_counts"]["CONV_2D"], 3);
    QCOMPARE(info["subgraphs"][0]["inputs"][0]["shape"], (QJsonArray{1, 28, 28, 1}));
    QCOMPARE(info["files"][0]["name"], "labels.txt");
  }

  void bothClassifiersReadTheSamplePicture() {
    for (const char* model : {"digits_float.tflite", "digits_int8.tflite"}) {
      const ProgramResult result = runFlatlens({"run", sample(model), "--input", sample("digit.png"), "--json"});
      QCOMPARE(result.json()["outputs"][0]["top"][0]["label"], "seven");
      QVERIFY2(result.err.contains("resized from 112x112 to 28x28; grey; normalised"), qPrintable(result.err));
    }
  }

  void repeatKeepsTheState() {
    const QString out = folder_.filePath("out.npz");
    const ProgramResult result =
        runFlatlens({"run", sample("running_sum_rnn.tflite"), "-i", signal(), "--repeat", "2", "-o", out, "--json"});
    QCOMPARE(result.json()["invoke_ms"].toArray().size(), 2);
    const Array sums = parseNpz(readFile(out.toStdString())).at(0).array;
    QCOMPARE(sums.number(0), 16);
    QCOMPARE(sums.number(3), 8 + 8.0 / 256);
  }

  void aFailedRunIsTroubleAndWritesNothing() {
    const QString out = folder_.filePath("never.npz");
    const QList<std::pair<QStringList, QString>> cases{
        {{}, "the input signal (FLOAT32[8]) has no value"},
        {{"-i", written("short.csv", "1,2,3")}, "expected 8 values for FLOAT32[8] but found 3"},
        {{"-i", "other=" + signal()}, "there is no input named 'other'"},
        {{"--random", "1", "--max-iterations", "7"}, "limit of 7 loop rounds"},
        {{"--random", "1", "--signature", "x"}, "the model has serving_default"},
        {{"--random", "1", "--labels", written("labels.txt", "a\nb\n")}, "2 labels for 4 classes"},
        {{"--no-such-flag"}, "--no-such-flag"}};
    for (const auto& [arguments, message] : cases) {
      const ProgramResult result =
          runFlatlens(QStringList{"run", sample("running_sum_rnn.tflite"), "-o", out} + arguments);
      QCOMPARE(result.status, 2);
      QVERIFY2(result.err.contains(message), qPrintable(result.err));
      QVERIFY(!QFile::exists(out));
    }
  }

  void debugAnswersEachCommandWithOneObject() {
    const ProgramResult result = debugSums({"break MUL iteration 4", "continue", "back", "finish", "reverse-continue",
                                            "delete", "continue", "print sums", "state"});
    QCOMPARE(result.status, 0);
    const QList<QJsonObject> lines = answers(result);
    QCOMPARE(lines.size(), 9);
    QCOMPARE(lines[1]["status"], "paused");
    QCOMPARE(lines[1]["frames"][1]["subgraph"], 3);
    QCOMPARE(lines[1]["frames"][1]["iteration"], 4);
    QCOMPARE(lines[2]["step"].toInt(), lines[1]["step"].toInt() - 1);
    QCOMPARE(lines[6]["status"], "finished");
    QCOMPARE(lines[7]["values"], (QJsonArray{8, 8, 8, 8}));
    QCOMPARE(lines[8]["variables"][0]["value"]["values"], (QJsonArray{8, 8, 8, 8}));
  }

  void debugChangesValuesAndFeedsASequence() {
    const QString saved = folder_.filePath("signal.npy");
    const QList<QJsonObject> lines =
        answers(debugSums({"set signal 7 2", "save signal " + saved, "feed " + saved + " " + signal(), "continue",
                           "trace sums 0", "reset " + saved, "continue", "print sums"}));
    QCOMPARE(lines.at(3)["invocation"], 2);
    QCOMPARE(lines.at(4)["points"][2]["mean"], 2 + 2 + 8);
    QCOMPARE(lines.at(7)["values"][0], 2);
  }

  void debugReadsStandardInputPastAWrongCommand() {
    const ProgramResult result = runFlatlens({"debug", sample("digits_int8.tflite"), "--random", "1", "--json"},
                                             "\xef\xbb\xbfstep\r\n\r\n# a comment\r\nleap\r\nexplain t:12 0,1,1,2\r\n");
    const QList<QJsonObject> lines = answers(result);
    QCOMPARE(result.status, 2);
    QCOMPARE(lines.size(), 3);
    QVERIFY(lines[1]["error"].toString().contains("no command 'leap'"));
    QCOMPARE(lines[2]["terms"].toArray().size(), 9);
    QCOMPARE(lines[2]["result"], lines[2]["value"]);
  }

  void debugTakesStandardInputAsAnySystemSavesIt() {
    const QByteArray wide =
        QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(u"step\r\nstep\r\n");
    const QStringList arguments{"debug", sample("digits_int8.tflite"), "--random", "1", "--json"};
    for (const QByteArray& commands : {QByteArray("step\rstep\r"), wide})
      QCOMPARE(runFlatlens(arguments, commands).out, runFlatlens(arguments, "step\nstep\n").out);
  }

  void matchReadsEveryFileAndADifferenceIsAFinding() {
    QDir(folder_.path()).mkdir("device");
    const auto status = [&](const char* scores) {
      written("device/output_0.txt", scores);
      return runFlatlens({"debug", sample("digits_int8.tflite"), "-i", sample("digit.png"), "-e", "continue", "-e",
                          "match " + QDir().relativeFilePath(folder_.filePath("device"))})
          .status;
    };
    // The model is sure of its seven, and a score is (stored + 128) / 256.
    QCOMPARE(status("-128 -128 -128 -128 -128 -128 -128 127 -128 -128"), 0);
    QCOMPARE(status("0 0 0 0 0 0 0 0.996 0 0"), 0);
    QCOMPARE(status("-128 -128 -128 -128 -128 -128 -128 77 -128 -128"), 1);
    QCOMPARE(status("0 0 0 0 0 0 0 50.996 0 0"), 1);
    written("device/scores.bin", "0123456789");
    QCOMPARE(status("-128 -128 -128 -128 -128 -128 -128 127 -128 -128"), 2);
  }

  void traceListsEveryValue() {
    QStringList feed{"feed"};
    for (const QString file = signal(); feed.size() < 150;) feed << file;
    const QList<QJsonObject> lines = answers(debugSums({feed.join(' '), "continue", "trace t:3:0"}));
    QCOMPARE(lines.at(2)["points"].toArray().size(), 150 * 8);
  }

  void aDumpMatchesItsRunAndNoOther() {
    for (const QString& dump : {folder_.filePath("dump"), folder_.filePath("dump.npz")}) {
      QCOMPARE(runFlatlens({"run", sample("running_sum_rnn.tflite"), "-i", signal(), "--dump", dump}).status, 0);
      const QList<QJsonObject> lines = answers(debugSums({"match " + dump, "set signal 7 2", "match " + dump}));
      QCOMPARE(lines.at(0)["differing"], 0);
      QCOMPARE(lines.at(2)["difference"]["elements"],
               (QJsonArray{QJsonObject{{"index", 7}, {"actual", 2}, {"expected", 8}}}));
    }
  }
};

FLATLENS_TEST_SUITE(RunCommandTest)

}  // namespace flatlens::test

#include "run_command_test.moc"
