#include "tests/support/operator_cases.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include "core/formats/model_file.h"
#include "core/runtime/entry_point.h"
#include "core/runtime/machine.h"
#include "core/samples/tensor_values.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// Runs every packed case, saved and opened again, on both sets of kernels.
class OperatorCasesTest : public QObject {
  Q_OBJECT

  struct Trial {
    std::string signature;
    int invocations;
    std::string inputs;
    std::string outputs;
  };

  static std::vector<Trial> trialsOf(const QJsonObject& facts) {
    std::vector<Trial> trials{{"", 1, ".in.npz", ".out.npz"}};
    if (facts["stateful"].toBool()) trials.push_back({"", 3, ".in.npz", ".out3.npz"});
    for (const auto& value : facts["signatures"].toArray()) {
      const std::string key = value.toString().toStdString();
      trials.push_back({key, 1, "." + key + ".in.npz", "." + key + ".out.npz"});
    }
    return trials;
  }

  /// Where computed floats are quantized on the way, a change in the last bit flips a whole step.
  static double toleranceOf(const QJsonObject& facts) {
    const bool hybrid = facts["traits"].toArray().contains("hybrid");
    return hybrid && (facts["operators"].toInt() > 1 || facts["stateful"].toBool()) ? 2e-2 : 1e-4;
  }

  static void runCase(const CaseArchive& archive, const QJsonObject& facts, KernelSet kernels) {
    const std::string stem = facts["file"].toString().chopped(strlen(".tflite")).toStdString();
    const ModelPtr model = parseModelFile(fileBytes(*archive.model(stem))).model;
    for (const Trial& trial : trialsOf(facts)) {
      const SubgraphId entry = findEntryPoint(*model, trial.signature).subgraph;
      std::vector<ArrayPtr> inputs = archive.arrays(stem + trial.inputs);
      for (size_t i = 0; i < inputs.size(); ++i)
        inputs[i] =
            share(valueFromArray(*inputs[i], (*model)[TensorRef{entry, model->subgraphs[entry].inputs.at(i)}]).value);
      Machine machine(model, {.kernels = kernels});
      for (int round = 0; round < trial.invocations; ++round) machine.invoke(entry, inputs);
      const std::vector<ArrayPtr>& outputs = machine.state().outputs;
      const std::vector<ArrayPtr> expected = archive.arrays(stem + trial.outputs);
      require(outputs.size() == expected.size(), "{} outputs, expected {}", outputs.size(), expected.size());
      for (size_t i = 0; i < outputs.size(); ++i) {
        const std::string fault = mismatch(*outputs[i], *expected[i], toleranceOf(facts));
        require(fault.empty(), "{}, output {}: {}", trial.outputs, i, fault);
      }
    }
  }

 private slots:
  void giveLiteRtsOutputs_data() {
    QTest::addColumn<QString>("archiveName");
    QTest::addColumn<bool>("fast");
    for (const char* name : {"operator_cases.zip", "litert_cases.zip"})
      for (const bool fast : {false, true}) QTest::addRow("%s %s", name, fast ? "fast" : "reference") << name << fast;
  }

  void giveLiteRtsOutputs() {
    QFETCH(QString, archiveName);
    QFETCH(bool, fast);
    const CaseArchive archive(archiveName.toStdString());
    const QJsonArray cases =
        QJsonDocument::fromJson(QByteArray::fromStdString(std::string(archive.file("manifest.json").text()))).array();
    QVERIFY(!cases.empty());
    QStringList failures;
    for (const auto& facts : cases) {
      const QString error =
          errorOf([&] { runCase(archive, facts.toObject(), fast ? KernelSet::Fast : KernelSet::Reference); });
      if (error != "(no error)") failures << facts.toObject()["file"].toString() + ": " + error;
    }
    for (const QString& failure : failures) qWarning("%s", qPrintable(failure));
    QCOMPARE(failures.size(), 0);
  }

  /// UINT8 shows the order of rounding only at rare ties; floats go through the same arithmetic and show it everywhere.
  void bilinearResizingRoundsAsTheReferenceDoes() {
    const CaseArchive archive("operator_cases.zip");
    for (const char* variant : {"", "_aligncorners", "_halfpixel", "_halfpixel_shrink", "_runtime"}) {
      const std::string stem = std::string("spatial/RESIZE_BILINEAR_f32") + variant;
      Machine machine(archive.model(stem));
      QVERIFY2(
          *machine.invoke(SubgraphId(0), archive.arrays(stem + ".in.npz"))[0] == *archive.arrays(stem + ".out.npz")[0],
          variant);
    }
  }
};

FLATLENS_TEST_SUITE(OperatorCasesTest)

}  // namespace flatlens::test

#include "operator_cases_test.moc"
