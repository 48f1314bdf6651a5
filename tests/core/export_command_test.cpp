#include <QDirIterator>
#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>
#include <QTemporaryDir>
#include <QXmlStreamReader>
#include <QtEndian>

#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/formats/model_file.h"
#include "core/model/references.h"
#include "tests/support/bundles.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class ExportCommandTest : public QObject {
  Q_OBJECT

  std::unique_ptr<QTemporaryDir> folder_;

  QString at(const QString& name) const { return folder_->filePath(name); }

  QString put(const QString& name, const Bytes& content) const {
    QDir().mkpath(QFileInfo(at(name)).path());
    writeFile(at(name).toStdString(), content);
    return at(name);
  }

  QByteArray contentOf(const QString& name) const {
    return QByteArray::fromStdString(std::string(readFile(at(name).toStdString()).text()));
  }

  QStringList written() const {
    QStringList names;
    for (QDirIterator file(at("out"), QDir::Files, QDirIterator::Subdirectories); file.hasNext();)
      names << QDir(at("out")).relativeFilePath(file.next());
    names.sort();
    return names;
  }

  ProgramResult exported(const QStringList& paths, const QString& formats, const QStringList& flags = {}) const {
    return runFlatlens(QStringList{"export"} + paths + QStringList{"--format", formats, "-o", at("out")} + flags);
  }

  ModelPtr modelAt(const QString& name) const { return openModelFile(at(name).toStdString()).model; }

  static constexpr auto allFormats = "svg,png,pdf,html,dot,layout,json,csv,npz,tflite,circle,cc";

  /// Operator 0 converts a constant for operator 1.
  static Bytes smallModel(const std::string& inputName = "x", int subgraphs = 1) {
    const ArrayType type{ElementType::Float32, {1, 4}};
    ModelBuilder builder;
    for (int subgraph = 0; subgraph < subgraphs; ++subgraph) {
      if (subgraph > 0) builder.beginSubgraph("other");
      const TensorId x = builder.input(inputName, type), wide = builder.tensor("wide", type),
                     y = builder.tensor("y", type);
      builder.op("DEQUANTIZE", {builder.constant("half", Array::zeros({ElementType::Float16, {1, 4}}))}, {wide});
      builder.op("ADD", {x, wide}, {y});
      builder.outputs({y});
    }
    return fileBytes(builder.model());
  }

 private slots:
  void init() { folder_ = std::make_unique<QTemporaryDir>(); }

  void writesEachFormatTheSameEveryTime() {
    const QString model = put("m.v1.tflite", smallModel("x", 2));
    const ProgramResult result = exported({model}, "svg,png,layout");
    QCOMPARE(result.status, 0);
    QCOMPARE(result.err, "");
    const QStringList names{"m.v1.layout.json", "m.v1.png", "m.v1.subgraph1.png", "m.v1.subgraph1.svg", "m.v1.svg"};
    QCOMPARE(written(), names);
    QVERIFY(contentOf("out/m.v1.png").startsWith("\x89PNG"));
    QDir().rename(at("out"), at("first"));
    exported({model}, "layout,png,svg");
    for (const QString& name : names) QCOMPARE(contentOf("out/" + name), contentOf("first/" + name));
  }

  void aBatchIsTheSameWithAnyNumberOfJobs() {
    for (int model = 1; model <= 4; ++model) put(QString("in/m%1.tflite").arg(model), smallModel("x", model));
    const ProgramResult first = exported({at("in")}, allFormats, {"--jobs", "1"});
    QCOMPARE(first.err, "");
    const QStringList names = written();
    // Fourteen files a model, two for each further subgraph, the index and the summary.
    QCOMPARE(names.size(), 4 * 14 + 6 * 2 + 2);
    QDir().rename(at("out"), at("first"));
    QCOMPARE(exported({at("in")}, allFormats, {"--jobs", "4"}).out, first.out);
    for (const QString& name : names)
      QVERIFY2(contentOf("out/" + name) == contentOf("first/" + name), qPrintable(name));
    QVERIFY(!contentOf("out/m1.pdf").contains("CreationDate"));
  }

  void resumesAnInterruptedBatch() {
    put("in/a.tflite", smallModel());
    put("in/b.tflite", smallModel("x", 2));
    exported({at("in")}, "svg,json");
    const QByteArray summary = contentOf("out/summary.csv"), drawing = contentOf("out/b.svg");
    for (const char* name : {"out/b.svg", "out/summary.csv", "out/index.html"}) QFile::remove(at(name));
    put("out/a.svg", Bytes::copyOf("kept"));
    const ProgramResult result = exported({at("in")}, "svg,json", {"--skip-existing"});
    QCOMPARE(result.status, 0);
    QCOMPARE(result.out.split('\n', Qt::SkipEmptyParts),
             (QStringList{at("out/b.svg"), at("out/b.subgraph1.svg"), at("out/index.html"), at("out/summary.csv")}));
    QCOMPARE(contentOf("out/a.svg"), "kept");
    QCOMPARE(contentOf("out/b.svg"), drawing);
    QCOMPARE(contentOf("out/summary.csv"), summary);
  }

  void numbersTheModelsOfABundle() {
    const Bytes broken = smallModel().slice(0, 40);
    put("in/b.task", writeZip({{"../../up.tflite", smallModel("first")},
                               {"labels.txt", Bytes::copyOf("cat")},
                               {"broken.tflite", broken},
                               {at("absolute.tflite").toStdString(), smallModel("third")}}));
    put("in/b.model2.tflite", smallModel("neighbour"));
    QCOMPARE(exported({at("in")}, "tflite").status, 1);
    QCOMPARE(written(),
             (QStringList{"b.model2.tflite", "b.model2.tflite.tflite", "b.tflite", "index.html", "summary.csv"}));
    QCOMPARE(contentOf("out/b.model2.tflite").toStdString(), smallModel("third").text());
    QVERIFY(contentOf("out/summary.csv").contains("\nb.task#../../up.tflite,b,tflite,"));
    QCOMPARE(QDir(at(".")).entryList(QDir::AllEntries | QDir::NoDotAndDotDot), (QStringList{"in", "out"}));
  }

  void takesInWeightsInsteadOfWritingWhereTheModelSays() {
    put("in/deep/planted.bin", additionWeights());
    const QString model = put("in/m.tflite", fileBytes(additionWithWeightsIn("deep/planted.bin")));
    const QString script = put("edits", Bytes::copyOf("set-description changed\n"));
    for (const QStringList& flags : {QStringList(), {"--script", script}}) {
      QCOMPARE(exported({model}, "tflite,circle,cc", flags).err, "");
      QCOMPARE(written(), (QStringList{"m.cc", "m.circle", "m.h", "m.tflite"}));
      for (const char* name : {"out/m.tflite", "out/m.circle", "out/m.cc"}) {
        const ModelPtr copy = modelAt(name);
        QCOMPARE(copy->storedData((*copy)[resolveTensor(*copy, "w")]).toVector<float>(),
                 (std::vector<float>{10, 20, 30, 40}));
      }
    }
  }

  void theIndexGivesWayToAModelOfItsName() {
    put("in/index.tflite", smallModel());
    put("in/summary.tflite", smallModel());
    QCOMPARE(exported({at("in")}, "html,csv").status, 0);
    QVERIFY(contentOf("out/index.html").contains("<title>index.tflite</title>"));
    QVERIFY(contentOf("out/_index.html").contains("href=\"summary.html\""));
    QVERIFY(contentOf("out/summary.csv").startsWith("id,") && contentOf("out/_summary.csv").startsWith("model,"));
  }

  void appliesAScriptToEveryModel() {
    put("in/a.tflite", smallModel());
    put("in/b.tflite", smallModel("other"));
    const QString script = put("edits", Bytes::copyOf("rename-tensor x pixels\n"));
    const ProgramResult result = exported({at("in")}, "tflite,circle,cc,svg", {"--script", script, "--no-index"});
    QCOMPARE(result.status, 1);
    QVERIFY2(result.err.contains("b.tflite: rename-tensor"), qPrintable(result.err));
    QCOMPARE(written(), (QStringList{"a.cc", "a.circle", "a.h", "a.svg", "a.tflite"}));
    for (const char* name : {"out/a.tflite", "out/a.circle", "out/a.cc"})
      QCOMPARE((*modelAt(name))[(TensorRef{SubgraphId(0), TensorId(0)})].name, "pixels");
    QCOMPARE(modelAt("out/a.circle")->format, Format::Circle);
    QVERIFY(contentOf("out/a.svg").contains(">pixels<"));
  }

  void refusesAScriptThatBreaksTheModel() {
    const QString model = put("m.tflite", smallModel());
    const QString script = put("edits", Bytes::copyOf("set-type x INT8\n"));
    const ProgramResult result = exported({model}, "tflite", {"--script", script});
    QCOMPARE(result.status, 2);
    QVERIFY2(result.err.contains("the script causes"), qPrintable(result.err));
    QVERIFY(written().isEmpty());
    QCOMPARE(exported({model}, "tflite", {"--script", script, "--force"}).status, 0);
  }

  void neverReplacesOrReadsBackItsOwnModels() {
    put("out/m.tflite", smallModel());
    const QString script = put("edits", Bytes::copyOf("set-description changed\n"));
    QVERIFY(exported({at("out")}, "tflite", {"--script", script}).err.contains("one of the inputs"));
    QCOMPARE(contentOf("out/m.tflite").toStdString(), smallModel().text());
    put("n.tflite", smallModel());
    QCOMPARE(exported({at(".")}, "circle", {"--no-index"}).status, 0);
    QCOMPARE(written(), (QStringList{"m.tflite", "n.circle"}));
  }

  void guardsItsModelsOnAnyPath() {
    put("in/m.tflite", smallModel());
    const auto errorOf = [&](const QString& model, const QString& format, const QString& folder) {
      return runFlatlens({"export", at(model), "--format", format, "-o", at(folder)}).err;
    };
    QVERIFY(errorOf("in/m.tflite", "tflite", "new/../in").contains("one of the inputs"));
    QCOMPARE(errorOf("in/m.tflite", "cc", "in"), "");
    QDir().rename(at("in/m.cc"), at("in/m.cpp"));
    QVERIFY(errorOf("in/m.cpp", "cc", "in").contains("one of the inputs"));
  }

  void aFailureKeepsTheFilesOfAnEarlierExport() {
    put("out/m.png", Bytes::copyOf("earlier"));
    QDir().mkpath(at("out/m.svg"));
    QCOMPARE(exported({put("m.tflite", smallModel())}, "svg,png,dot").status, 2);
    QCOMPARE(written(), QStringList{"m.png"});
  }

  void givesNoTwoModelsOneFile() {
    put("in/a.tflite", smallModel("x", 2));
    for (const char* name : {"in/a.circle", "in/a.tflite.subgraph1.tflite"}) put(name, smallModel());
    QStringList paths = exported({at("in")}, "svg").out.split('\n');
    QCOMPARE(paths.removeDuplicates(), 0);
    put("b.task", writeZip({{"one.tflite", smallModel()}, {"two.tflite", smallModel()}}));
    QByteArray zip = contentOf("b.task");
    put("b.task", Bytes::copyOf(zip.replace("two.tflite", "one.tflite").toStdString()));
    QVERIFY(exported({at("b.task")}, "svg").err.contains("the same name"));
  }

  void aFullStandardOutputIsAnError() {
    for (int model = 0; model < 200; ++model) put(QString("in/a_rather_long_name_%1.tflite").arg(model), smallModel());
    for (const QString& input : {at("in"), at("in/a_rather_long_name_0.tflite")}) {
      QProcess program;
      program.setStandardOutputFile("/dev/full");
      program.start(QString::fromStdString(buildPath("flatlens")),
                    {"export", input, "--format", "dot", "-o", at("out"), "--jobs", "4"});
      QVERIFY(program.waitForFinished(-1) && program.exitStatus() == QProcess::NormalExit);
      QCOMPARE(program.exitCode(), 2);
    }
  }

  void tilesAGraphThatIsTooBig() {
    const ArrayType type{ElementType::Float32, {1, 4}};
    ModelBuilder builder;
    TensorId last = builder.input("x", type);
    for (int op = 0; op < 700; ++op) {
      const TensorId next = builder.tensor("t", type);
      builder.op("RELU", {std::exchange(last, next)}, {next});
    }
    builder.outputs({last});
    const ProgramResult result = exported({put("m.tflite", fileBytes(builder.model()))}, "svg,png,pdf");
    QCOMPARE(result.status, 0);
    QVERIFY2(result.err.contains("too big for one picture") && result.err.contains("too big for one page"),
             qPrintable(result.err));
    QXmlStreamReader svg(contentOf("out/m.svg"));
    svg.readNextStartElement();
    const int height = svg.attributes().value("height").toInt();
    int tiledHeight = 0;
    for (const QString& name : written().filter("m.tile"))
      tiledHeight += qFromBigEndian<qint32>(contentOf("out/" + name).constData() + 20);
    QCOMPARE(tiledHeight, height);
    QCOMPARE(contentOf("out/m.pdf").count("/Type /Page\n"), height / 19200 + 1);
  }

  void listsFoldedOperatorsWithTheirConsumer() {
    exported({put("m.tflite", smallModel())}, "layout");
    const QJsonValue drawn = QJsonDocument::fromJson(contentOf("out/m.layout.json"))["subgraphs"][0];
    QCOMPARE(drawn["nodes"].toArray().size(), 3);
    QCOMPARE(drawn["nodes"][0]["operators"].toArray(), (QJsonArray{1, 0}));
    QCOMPARE(drawn["edges"].toArray().size(), 2);
  }

  void keepsNamesAsTextInSvg() {
    exported({put("m.tflite", smallModel("<b>&\x01\xff\xef\xbf\xbf"))}, "svg");
    QXmlStreamReader reader(contentOf("out/m.svg"));
    QStringList texts;
    while (!reader.atEnd())
      if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
        texts << reader.readElementText();
    QVERIFY2(!reader.hasError(), qPrintable(reader.errorString()));
    QVERIFY2(texts.join("").contains("<b>&\\x01\uFFFD\uFFFD") && texts.contains("ADD") && texts.contains("1×4"),
             qPrintable(texts.join('|')));
  }

  void mirrorsFoldersAndPartsClashingStems() {
    for (const char* name : {"in/a.tflite", "in/a.circle", "in/deep/a.tflite", "in/notes.txt", "more/a.tflite"})
      put(name, smallModel());
    QCOMPARE(exported({at("in"), at("more/a.tflite"), at("in/a.circle")}, "svg").status, 0);
    QCOMPARE(written(), (QStringList{"a.circle.svg", "a.tflite-2.svg", "a.tflite.svg", "deep/a.svg", "index.html",
                                     "summary.csv"}));
  }

  void goesOnPastABadFile() {
    put("in/good.tflite", smallModel());
    const QString bad = put("in/bad.tflite", Bytes::copyOf("no model"));
    QCOMPARE(exported({bad}, "svg").status, 2);
    QVERIFY(written().isEmpty());
    const ProgramResult result = exported({at("in")}, "svg");
    QCOMPARE(result.status, 1);
    QVERIFY(result.err.contains("bad.tflite"));
    QCOMPARE(written(), (QStringList{"good.svg", "index.html", "summary.csv"}));
    QVERIFY(contentOf("out/index.html").contains("bad.tflite: not a TFLite"));
  }

  void leavesNothingOfAModelThatFailsHalfway() {
    QDir().mkpath(at("out/m.png"));
    QCOMPARE(exported({put("m.tflite", smallModel())}, "svg,png").status, 2);
    QVERIFY(written().isEmpty());
  }

  void refusesBadUsage() {
    const ProgramResult unknown = exported({put("m.tflite", smallModel())}, "svg,gif");
    QCOMPARE(unknown.status, 2);
    QVERIFY(unknown.err.contains("'gif' is not a format"));
    QDir().mkpath(at("empty"));
    QVERIFY(exported({at("empty")}, "svg").err.contains("there is no model in"));
    QCOMPARE(exported({at("absent.tflite")}, "svg").status, 2);
  }
};

FLATLENS_TEST_SUITE(ExportCommandTest)

}  // namespace flatlens::test

#include "export_command_test.moc"
