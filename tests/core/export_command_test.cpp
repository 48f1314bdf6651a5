#include <QDirIterator>
#include <QJsonArray>
#include <QJsonDocument>
#include <QTemporaryDir>
#include <QXmlStreamReader>

#include "core/base/files.h"
#include "tests/support/model_builder.h"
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

  ProgramResult exported(const QStringList& paths, const QString& formats) const {
    return runFlatlens(QStringList{"export"} + paths + QStringList{"--format", formats, "-o", at("out")});
  }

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
    QCOMPARE(written(), (QStringList{"a.circle.svg", "a.tflite-2.svg", "a.tflite.svg", "deep/a.svg"}));
  }

  void goesOnPastABadFile() {
    put("in/good.tflite", smallModel());
    const QString bad = put("in/bad.tflite", Bytes::copyOf("no model"));
    QCOMPARE(exported({bad}, "svg").status, 2);
    QVERIFY(written().isEmpty());
    const ProgramResult result = exported({at("in")}, "svg");
    QCOMPARE(result.status, 1);
    QVERIFY(result.err.contains("bad.tflite"));
    QCOMPARE(written(), QStringList{"good.svg"});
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
