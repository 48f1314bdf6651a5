#include <filesystem>

#include <QJsonArray>
#include <QTemporaryDir>

#include <sys/stat.h>

#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/flatbuffer/metadata_content.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/formats/model_file.h"
#include "core/tools/check/validator.h"
#include "core/tools/edit/edit.h"
#include "core/tools/edit/model_info.h"
#include "tests/support/bundles.h"
#include "tests/support/model_builder.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class ContainersTest : public QObject {
  Q_OBJECT

  std::optional<QTemporaryDir> folder_;
  static constexpr TensorRef weights{SubgraphId(0), TensorId(1)};

  static Bytes plain() { return fileBytes(additionModel()); }
  static Bytes text(std::string_view content) { return Bytes::copyOf(content); }
  std::string at(const QString& name) const { return folder_->filePath(name).toStdString(); }
  QString word(const QString& name) const { return folder_->filePath(name); }
  std::string contentOf(const QString& name) const { return std::string(readFile(at(name)).text()); }

  std::string put(const QString& name, const Bytes& content) const {
    std::filesystem::create_directories(std::filesystem::path(at(name)).parent_path());
    writeFile(at(name), content);
    return at(name);
  }

  static void renameAndSave(const std::string& from, const std::string& to) {
    const ModelFile file = openModelFile(from);
    saveModel(to, *applyEdit(*file.model, {{"rename-tensor", "t:0", "a_name_that_makes_the_file_longer"}}), file);
  }
  static bool isRenamed(const std::string& path) { return firstNameIn(path) == "a_name_that_makes_the_file_longer"; }

  static MetadataNode outlineOf(const char* name, const std::vector<int32_t>& words) {
    Model model = additionModel();
    setMetadata(model, name, Bytes::copyOf(words));
    return outlineMetadata(model, model.metadata.back());
  }

 private slots:
  void init() { folder_.emplace(); }

  void savesIntoABundleWithinABundle() {
    const Bytes inner = writeZip({{"b.tflite", plain()}, {"note", text("inner")}});
    const std::string path =
        put("b.task", writeZip({{"a.tflite", plain()}, {"in.task", inner}, {"labels", text("cat")}}));
    VERIFY_FAILS_WITH(openModelFile(path), "a.tflite, in.task/b.tflite");
    VERIFY_FAILS_WITH(openModelFile(path + "#labels"), "no model 'labels'");
    renameAndSave(path + "#in.task/b.tflite", path);
    QVERIFY(isRenamed(path + "#in.task/b.tflite"));
    const std::vector<ZipMember> members = readZip(readFile(path));
    QVERIFY(members.at(0).content == plain() && members.at(2).content == text("cat"));
    QVERIFY(readZip(members.at(1).content).at(1).content == text("inner"));
    const ModelFile reopened = openModelFile(path + "#in.task/b.tflite");
    QCOMPARE((reopened.bytes.data() - sourceOf(reopened).container.bytes.data()) % 16, 0);

    renameAndSave(path + "#a.tflite", at("copy.task"));
    QVERIFY(isRenamed(at("copy.task#a.tflite")) && !isRenamed(path + "#a.tflite"));
    VERIFY_FAILS_WITH(saveModel(at("new.task"), additionModel()), "a bundle that exists");
  }

  void refusesBundlesPastTheLimits() {
    Bytes nested = plain();
    for (int depth = 0; depth < 5; ++depth) nested = writeZip({{"in", nested}});
    VERIFY_FAILS_WITH(parseModelFile(nested), "limit of 4");
    const Bytes whole = writeZip({{"a.tflite", plain()}});
    VERIFY_FAILS_WITH(parseModelFile(whole.slice(0, whole.size() - 30)), "cut short");
  }

  void opensTheSectionsOfALiteRtLm() {
    const std::string path =
        put("m.litertlm", litertlmFile({{3, "embedder", plain()},
                                        {3, "decoder", fileBytes(additionWithWeightsIn("tflite_weights"))},
                                        {7, "decoder", additionWeights()}}));
    QVERIFY(openModelFile(path + "#embedder.tflite").bytes == plain());
    const ModelPtr decoder = openModelFile(path + "#decoder.tflite").model;
    QVERIFY(decoder->storedData((*decoder)[weights]) == additionWeights().from(4));
    renameAndSave(path + "#embedder.tflite", path);
    QVERIFY(isRenamed(path + "#embedder.tflite") && !isRenamed(path + "#decoder.tflite"));
  }

  void modelsOfALiteRtLmFindTheirWeightsOnceUnpacked() {
    const Bytes model = fileBytes(additionWithWeightsIn("tflite_weights"));
    const Bytes zeros = text(std::string(20, '\0'));
    const auto weightsOf = [](const std::string& path) {
      const ModelPtr opened = openModelFile(path).model;
      return opened->storedData((*opened)[weights]);
    };
    unpackMembers(readContainer(litertlmFile({{3, "", model}, {7, "", additionWeights()}})), {}, at("one"));
    QVERIFY(weightsOf(at("one/section_0.tflite")) == additionWeights().from(4));
    const std::string two = put(
        "two.litertlm", litertlmFile({{3, "a", model}, {7, "a", zeros}, {3, "a", model}, {7, "a", additionWeights()}}));
    QVERIFY(weightsOf(two + "#section_2_a.tflite") == additionWeights().from(4));
    unpackMembers(openContainer(two), {}, at("two"));
    QVERIFY(weightsOf(at("two/a/a.tflite")) == zeros.from(4));
    QVERIFY(weightsOf(at("two/section_2_a/section_2_a.tflite")) == additionWeights().from(4));
  }

  void textIsDecodedByItsMark() {
    using namespace std::string_view_literals;
    for (const std::string_view file : {"\xc3\xa9\r\na\r"sv, "\xef\xbb\xbf\xc3\xa9\na\n"sv,
                                        "\xff\xfe\xe9\0\r\0\n\0a\0\n\0"sv, "\xfe\xff\0\xe9\0\n\0a\0\n"sv})
      QCOMPARE(decodeText(text(file)), "é\na\n");
    const QString manySteps = QString("é€\r\n").repeated(700'000);
    QVERIFY(decodeText(text(manySteps.toStdString())) == QString(manySteps).remove('\r').toStdString());
    VERIFY_FAILS_WITH(parseModelFile(text("{version: 3, subgraphs: [],\ndescription: \"caf\xe9\"}")),
                      "line 2: a string");
    QCOMPARE(parseModelFile(text("{version: 3, // caf\xe9\nsubgraphs: [], description: \"é\"}")).model->description,
             "é");
  }

  void jsonKeepsEveryBitAndThePackedFiles() {
    Model model = additionModel();
    model.description = "quote \" é \xff\n";
    model.edit(weights).quantization = {{1.2e-8F, -0.0F, 1e-45F, 3.4028235e38F, INFINITY}, {INT64_MIN, INT64_MAX}};
    model.appendix.archive = writeZip({{"labels.txt", text("cat")}});
    const ModelFile file = parseModelFile(fileBytes(model));
    saveModel(at("m.json"), *file.model, file);
    QVERIFY(openModelFile(at("m.json")).bytes == file.bytes);
    QVERIFY(openModelFile(put("m.json", text("// edited\r\n" + contentOf("m.json")))).bytes == file.bytes);
    VERIFY_FAILS_WITH(parseModelFile(text("{version: 3,\n subgraphs: [{tensors: [{type: FLOAT33}]}]}")),
                      "line 2: type cannot be");
  }

  void jsonLosesItsPackedFilesInPlace() {
    Model model = additionModel();
    model.appendix.archive = writeZip({{"labels.txt", text("cat")}});
    saveModel(at("m.json"), model);
    const ModelFile file = openModelFile(at("m.json"));
    saveModel(at("m.json"), *applyEdit(*file.model, {{"remove-file", "labels.txt"}}), file);
    QVERIFY(openModelFile(at("m.json")).model->appendix.archive.empty());
  }

  void refusesWhatWouldNotBeTheModel() {
    VERIFY_FAILS_WITH(parseModelFile(text("{version: 3, subgraphs: [{}], buffers: [{}, {offset: 16, size: 4}]}")),
                      "not in the JSON");
    const std::string bundle = put("b.task", writeZip({{"a.tflite", plain()}}));
    VERIFY_FAILS_WITH(saveModel(bundle + "#a.tflite", ModelBuilder(Format::Circle).model()), "in another format");
    const std::string withWeights = put("w.task", writeZip({{"a/m.tflite", fileBytes(additionWithWeightsIn("w"))},
                                                            {"a/w", additionWeights()},
                                                            {"b/m.tflite", plain()}}));
    VERIFY_FAILS_WITH(renameAndSave(withWeights + "#a/m.tflite", withWeights + "#b/m.tflite"), "store-weights");
  }

  void writesOnlyRegularFilesAndAllOrNone() {
    QCOMPARE(mkfifo(at("pipe").c_str(), 0600), 0);
    const Bytes content = text("new");
    const std::vector<FileContent> files{{put("first", text("old")), {&content, 1}}, {at("pipe"), {&content, 1}}};
    VERIFY_FAILS_WITH(writeFiles(files), "a device or a pipe");
    QCOMPARE(contentOf("first"), "old");
    QVERIFY(std::filesystem::is_fifo(at("pipe")));
    writeFile(at("caf") + "\xe9", content);
    QCOMPARE(std::filesystem::file_size(at("caf") + "\xe9"), 3);
  }

  void externalWeightsFollowTheModel() {
    const std::string path = put("m.tflite", fileBytes(additionWithWeightsIn("parts/w.bin")));
    put("parts/w.bin", additionWeights());
    put("other/keep", text("x"));
    renameAndSave(path, at("other/m.tflite"));
    QVERIFY(readFile(at("other/parts/w.bin")) == additionWeights());
    for (const char* where : {"inline", "outside"}) {
      QCOMPARE(runFlatlens({"convert", word("other/m.tflite"), word("own.tflite"), "--weights", where}).status, 0);
      const ModelPtr own = parseModelFile(readFile(at("own.tflite"))).model;
      QVERIFY(own->storedData((*own)[weights]) == additionWeights().from(4));
      QCOMPARE(isAllInline(*own), where == std::string("inline"));
    }
    const ModelPtr copy = parseModelFile(selfContainedBytes(*openModelFile(path).model)).model;
    QVERIFY(copy->storedData((*copy)[weights]) == additionWeights().from(4));
  }

  void weightsOutsideTheFolderCountAsMissing() {
    const std::string secret = put("w.bin", additionWeights());
    put("in/keep", text("x"));
    std::filesystem::create_symlink(secret, at("in/link.bin"));
    for (const std::string& name : std::vector<std::string>{"../w.bin", secret, "link.bin", "absent.bin"}) {
      const ModelFile file = openModelFile(put("in/m.tflite", fileBytes(additionWithWeightsIn(name))));
      QCOMPARE(checkModel(*file.model, file).at(0).code, "missing-weights");
      const ProgramResult run = runFlatlens({"run", word("in/m.tflite"), "--random", "1"});
      QVERIFY2(run.status == 2 && run.err.contains(name.c_str()), qPrintable(run.err));
    }
  }

  void unpacksOnlyIntoTheFolder() {
    const auto unpack = [&](const std::string& second) {
      unpackMembers(readContainer(writeZip({{"a/labels", text("cat")}, {second, text("x")}})), {}, at("out"));
    };
    VERIFY_FAILS_WITH(unpack("../escaped"), "outside the folder");
    VERIFY_FAILS_WITH(unpack(at("escaped")), "outside the folder");
    QVERIFY(!QFile::exists(word("out")));
    put("out/mine", text("mine"));
    VERIFY_FAILS_WITH(unpack("mine"), "in the way");
    QVERIFY(!QFile::exists(word("out/a")));
    unpack("b");
    QCOMPARE(contentOf("out/a/labels"), "cat");
  }

  void decodesMetadataThatIsNoFlatbuffer() {
    QCOMPARE(outlineOf("OfflineMemoryAllocation", {1, 0, 3, -1, -1, 64}).children.at(2).value,
             "tensor: t:0:2; offset: 64");
    QCOMPARE(outlineOf("ONE_op_table", {1, 0, 2, 5, 6}).children.at(0).value, "operator: 0; sources: 5,6");
    QCOMPARE(outlineOf("ONE_source_table", {1, 5, 4, 0x646461}).children.at(0).value, "id: 5; name: add");
    QCOMPARE(outlineOf("ONE_execution_plan_table", {1, 7, 3, 2, 0, 16}).children.at(0).value,
             "id: 7; order: 2; offsets: 0,16");
    QCOMPARE(outlineOf("min_runtime_version", {0x302e32, 0, 0, 0}).value, "2.0");
    QCOMPARE(outlineOf("ONE_op_table", {INT32_MAX, 0}).value, "cannot be read: it ends too early");
  }

  void subcommandsTakeAMember() {
    Model packed = additionModel();
    packed.appendix.archive = writeZip({{"labels.txt", text("cat")}});
    put("b.task", writeZip({{"a.tflite", plain()}, {"dir/b.tflite", fileBytes(packed)}, {"note", text("x")}}));
    const QString member = word("b.task#dir/b.tflite");
    const QJsonArray members = runFlatlens({"info", word("b.task"), "--json"}).json()["members"].toArray();
    QVERIFY(members[1]["name"] == "dir/b.tflite" && members[1]["model"].toBool() && !members[2]["model"].toBool());
    QCOMPARE(runFlatlens({"info", member, "--json"}).json()["member"].toString(), "dir/b.tflite");
    QCOMPARE(runFlatlens({"unpack", member, "labels.txt"}).out, "cat");
    QCOMPARE(runFlatlens({"unpack", word("b.task"), "-o", word("out")}).status, 0);
    QVERIFY(readFile(at("out/a.tflite")) == plain());
    for (const QStringList& arguments : QList<QStringList>{{"check", member},
                                                           {"run", member, "--random", "1"},
                                                           {"debug", member, "--random", "1", "-e", "continue"},
                                                           {"convert", member, word("m.cc")},
                                                           {"convert", word("m.cc#g_m"), word("m.json")},
                                                           {"convert", word("m.json"), word("b.task#a.tflite")},
                                                           {"diff", member, word("b.task#a.tflite")},
                                                           {"export", member, "--format", "svg", "-o", word("out")}}) {
      const ProgramResult result = runFlatlens(arguments);
      QVERIFY2(result.status == 0, qPrintable(arguments.join(' ') + ": " + result.err));
    }
    QCOMPARE(runFlatlens({"unpack", word("b.task#a.tflite"), "labels.txt"}).out, "cat");
  }
};

FLATLENS_TEST_SUITE(ContainersTest)

}  // namespace flatlens::test

#include "containers_test.moc"
