#include "core/ops/op_spec.h"
#include "core/ops/tflite/layers/layer.h"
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

 private slots:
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
