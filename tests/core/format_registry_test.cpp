#include <filesystem>

#include <QTemporaryDir>

#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/formats/model_file.h"
#include "core/ops/op_spec.h"
#include "core/tools/check/validator.h"
#include "core/tools/convert/conversion.h"
#include "core/tools/edit/edit.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class FormatRegistryTest : public QObject {
  Q_OBJECT

  /// A format that cannot be written needs a line here.
  static ModelFile sampleOf(const Format* format) {
    if (format->name == "graphdef") return openModelFile(sourcePath("resources/samples/two_heads.pbtxt"));
    if (format->name == "executorch")
      for (const ZipMember& member : readZip(readFile(sourcePath("tests/data/executorch.zip"))))
        if (member.name == "network_xnnpack.pte") return parseModelFile(member.content);
    const ModelPtr digits = openModelFile(sourcePath("resources/samples/digits_float.tflite")).model;
    return parseModelFile(joinedBytes(serializeModel(*convertModel(digits, {}, format))));
  }

  static std::string listed(FileUse use) { return fmt::format("{}", fmt::join(extensionsFor(use), " ")); }

 private slots:
  void everyEntryIsWhole() {
    const std::string manual = decodeText(readFile(sourcePath("docs/reference/files.md")));
    std::set<std::string_view> names;
    for (const Format* format : allFormats()) {
      QVERIFY(!format->name.empty() && !format->title.empty() && !format->noun.empty() && format->read);
      QVERIFY(names.insert(format->name).second);
      QVERIFY(!format->extensions.empty());
      QVERIFY(!format->identifier || std::strlen(format->identifier) == 4);
      QVERIFY2(format->write || !format->dialect.canBeEdited, "edits could not be saved");
      for (const std::string_view extension : format->extensions)
        QCOMPARE(formatByName(fmt::format("folder/m{}", extension)), format);
    }
    for (const Wrapper& wrapper : allWrappers())
      QCOMPARE(packagingForName(fmt::format("m{}", wrapper.extensions.at(0))), wrapper.packaging);
    for (const std::string_view extension : extensionsFor(FileUse::Open)) {
      QVERIFY2(names.insert(extension).second, extension.data());
      QVERIFY2(manual.find(fmt::format("`{}`", extension)) != std::string::npos, extension.data());
    }
  }

  void everyFormatDoesWhatItSays() {
    for (const Format* format : allFormats()) {
      const ModelFile file = sampleOf(format);
      const Model& model = *file.model;
      QCOMPARE(model.format, format);
      QCOMPARE(formatByIdentifier(file.bytes.text()), format->identifier ? format : nullptr);
      const Subgraph& graph = model.subgraphs[model.mainSubgraph()];
      for (const OperatorId op : graph.order) QVERIFY(!opSpec(graph.operators[op]).type.empty());
      const Edit edit{{"set-description", "new"}};
      if (format->dialect.canBeEdited)
        QVERIFY(format->read(joinedBytes(format->write(*applyEdit(model, edit)))).value().description == "new");
      else
        VERIFY_FAILS_WITH(applyEdit(model, edit), format->patch ? "only set-values" : "cannot be edited");
      const ModelPtr runnable = runnableModel(file.model);
      QCOMPARE(runnable == file.model, format->dialect.runs);
      QCOMPARE(countErrors(checkModel(*runnable)), 0);
    }
  }

  void listsWhatTheManualDoes() {
    QVERIFY(listed(FileUse::Search) == ".tflite .circle .pte .pb .pbtxt .task .litertlm");
    QVERIFY(listed(FileUse::Convert) == ".tflite .circle .cc .cpp .c .h .json");
  }

  void refusesANameThatWouldLie() {
    const QTemporaryDir folder;
    for (const Format* format : allFormats()) {
      const ModelFile file = sampleOf(format);
      for (const Format* named : allFormats()) {
        const std::string path =
            fmt::format("{}/{}{}", folder.path().toStdString(), format->name, named->extensions[0]);
        if (named == format)
          saveModel(path, *file.model, file);
        else
          VERIFY_FAILS_WITH(saveModel(path, *file.model, file), "convert");
        QCOMPARE(std::filesystem::exists(path), named == format);
      }
    }
    const QString source = folder.filePath("tflite.tflite"), target = folder.filePath("m.CIRCLE");
    const ProgramResult refusal = runFlatlens({"edit", source, "-e", "prune", "-o", target});
    QVERIFY2(refusal.status != 0 && refusal.err.contains("`convert`"), qPrintable(refusal.err));
    QVERIFY(!QFile::exists(target));
  }

  void savesAMisnamedFileOntoItself() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("m.circle").toStdString();
    writeFile(path, sampleOf(Format::TfLite).bytes);
    const ModelFile file = openModelFile(path);
    saveModel(path, *applyEdit(*file.model, {{"set-description", "new"}}), file);
    QVERIFY(openModelFile(path).model->description == "new");
  }
};

FLATLENS_TEST_SUITE(FormatRegistryTest)

}  // namespace flatlens::test

#include "format_registry_test.moc"
