#include <QDir>
#include <QRegularExpression>

#include "core/ops/op_spec.h"
#include "core/ops/tflite/layers/layer.h"
#include "tests/support/operator_cases.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// Walks the operators' entries, and fails on any gap.
class OperatorCatalogTest : public QObject {
  Q_OBJECT

  static QStringList typesWhere(const std::function<bool(const OpSpec&)>& hasGap) {
    QStringList types;
    for (const OpSpec& spec : allOpSpecs())
      if (hasGap(spec)) types << QString::fromUtf8(spec.type);
    return types;
  }

  static bool isOfTfLite(const OpSpec& spec) {
    const OperatorCodePtr code = makeOperatorCode(spec.type);
    return code->custom.empty() && code->builtin >= 0;
  }

  static std::set<std::string> packedTypes() {
    std::set<std::string> types;
    for (const char* name : {"operator_cases.zip", "litert_cases.zip"}) {
      const CaseArchive archive(name);
      for (const std::string& stem : archive.stems()) {
        const ModelPtr model = archive.model(stem);
        for (const SubgraphId id : model->subgraphs.ids())
          for (const OperatorId op : model->subgraphs[id].order)
            types.insert(model->subgraphs[id].operators[op].type());
      }
    }
    return types;
  }

  /// The tests that build what LiteRT cannot run as one operator, and compare it with its definition.
  static QString writtenCases() {
    QFileInfoList files = QDir(QString::fromStdString(sourcePath("tests/core/kernels"))).entryInfoList({"*_test.cpp"});
    for (const char* name : {"test_adapt.py", "test_circle.py", "test_sound.py", "test_targets.py"})
      files << QFileInfo(QString::fromStdString(sourcePath(std::string("tests/oracle/") + name)));
    QString text;
    for (const QFileInfo& info : files)
      if (QFile file(info.filePath()); file.open(QIODevice::ReadOnly)) text += file.readAll();
    return text;
  }

 private slots:
  void eachOperatorThatRunsHasACase() {
    const std::set<std::string> packed = packedTypes();
    const QString written = writtenCases();
    QCOMPARE(typesWhere([&](const OpSpec& spec) {
               if (!spec.runs() || packed.contains(std::string(spec.type))) return false;
               const QString name = QString::fromUtf8(spec.type).remove("CUSTOM:");
               const QRegularExpression builds("(Operator[({]|write[(][a-z]+, |b)\"(CUSTOM:)?" + name + "\"");
               return isOfTfLite(spec) || !written.contains(builds);
             }),
             QStringList());
  }

  void eachOperatorOfTheSchemaHasOneEntry() {
    for (const EnumValue& code : enumType("BuiltinOperator").values)
      if (code.name != "CUSTOM" && code.name != "PLACEHOLDER_FOR_GREATER_OP_CODES")
        QVERIFY2(std::ranges::count(allOpSpecs(), code.name, &OpSpec::type) == 1, code.name.c_str());
    QCOMPARE(typesWhere([](const OpSpec& spec) {
               return makeOperatorCode(spec.type)->type != spec.type || findOpSpec(spec.type) != &spec;
             }),
             QStringList());
  }

  void eachIsDescribed() {
    QCOMPARE(typesWhere([](const OpSpec& spec) { return !spec.help.ends_with('.'); }), QStringList());
    QCOMPARE(typesWhere([](const OpSpec& spec) { return !spec.options.empty() && !findTableType(spec.options); }),
             QStringList());
    QCOMPARE(
        typesWhere([](const OpSpec& spec) { return spec.dataInput > 0 && spec.dataInput >= std::ssize(spec.inputs); }),
        QStringList());
  }

  void eachKernelHasARuleAndTypes() {
    QCOMPARE(typesWhere([](const OpSpec& spec) {
               return spec.kernel.prepare && (!spec.rule || spec.kernel.types == TypeSet());
             }),
             QStringList());
    QCOMPARE(typesWhere(
                 [](const OpSpec& spec) { return (spec.category == Category::Control) != (spec.call != Call::None); }),
             QStringList());
  }

  void eachLayerThatRunsHasACost() {
    QCOMPARE(typesWhere([](const OpSpec& spec) {
               return spec.runs() && !spec.cost &&
                      (spec.category == Category::Layer || spec.category == Category::Recurrent);
             }),
             QStringList());
    QCOMPARE(typesWhere([](const OpSpec& spec) {
               return spec.formAs<LayerForm>() && spec.formAs<LayerForm>()->operands.input != spec.dataInput;
             }),
             QStringList());
  }

  void eachKernelOfTfLiteHasVersions() {
    QCOMPARE(typesWhere([](const OpSpec& spec) {
               return spec.kernel.prepare && isOfTfLite(spec) && (spec.versions.empty() || spec.versions[0].isNeeded);
             }),
             QStringList());
  }

  void whatUsesStateHasEffects() {
    QCOMPARE(typesWhere([](const OpSpec& spec) {
               const int uses =
                   spec.has(Trait::NamesState) + spec.has(Trait::ReadsState) + spec.has(Trait::WritesState);
               return spec.category == Category::State ? uses != 1 || !spec.hasEffects : uses != 0;
             }),
             QStringList());
  }
};

FLATLENS_TEST_SUITE(OperatorCatalogTest)

}  // namespace flatlens::test

#include "operator_catalog_test.moc"
