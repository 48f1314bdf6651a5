#include <cmath>
#include <utility>

#include <QJsonArray>
#include <QTemporaryDir>

#include "core/base/files.h"
#include "core/samples/npy.h"
#include "core/tools/diff/numeric_comparison.h"
#include "diff_models.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class DiffNumbersTest : public QObject {
  Q_OBJECT

  /// Multiplies two numbers by each of the factors in turn.
  static Model scaling(const std::vector<std::vector<float>>& factors) {
    const ArrayType type{ElementType::Float32, {1, 2}};
    ModelBuilder builder;
    TensorId x = builder.input("x", type);
    for (const std::vector<float>& factor : factors) {
      const TensorId constant = builder.constant("", Array::of({2}, factor)), y = builder.tensor("", type);
      builder.op("MUL", {std::exchange(x, y), constant}, {y});
    }
    builder.outputs({x});
    return builder.model();
  }

  static NumericComparison numbers(const Model& a, const Model& b, const InputRequest& request) {
    const ComparisonPtr comparison = compared(a, b);
    return compareNumbers(*comparison, PairedInputs(comparison, {}, request), {});
  }

  std::string file(const QString& name, const Bytes& content) const {
    QDir(folder_.path()).mkpath(QFileInfo(name).path());
    std::string path = folder_.filePath(name).toStdString();
    writeFile(path, content);
    return path;
  }

  QTemporaryDir folder_;

 private slots:
  void localErrorIsolatesTheLayer() {
    const NumericComparison result = numbers(scaling({{1, 1}, {2, 2}, {3, 3}}), scaling({{1, 1}, {2, 2.25}, {3, 3}}),
                                             {.files = {file("x.txt", Bytes::copyOf("3 4"))}});
    // (6, 8) became (6, 9), and then (18, 24) became (18, 27).
    QCOMPARE(result.tensors.size(), 4U);
    QCOMPARE(result.tensors[2].local.sqnr(), 20.0);
    QCOMPARE(result.tensors[2].local.cosine(), 108 / (10 * std::sqrt(117.0)));
    QCOMPARE(result.tensors[3].accumulated.largest, 3.0);
    QCOMPARE(result.tensors[3].local.count, 2);
    QCOMPARE(result.ranking, std::vector<size_t>{2});
    QCOMPARE(result.firstDivergence, std::optional<size_t>(2));
  }

  void theNearestFloatToAQuantizedValueIsNoError() {
    ModelBuilder builder;
    const TensorRef real{SubgraphId(0), builder.tensor("", {ElementType::Float32, {1}})};
    const TensorRef quantized{SubgraphId(0), builder.tensor("", {ElementType::Int8, {1}}, {{0.1F}, {0}})};
    const Model& model = builder.model();
    ErrorStats stats;
    stats.add({model, real, Array::of<float>({1}, {0.1F * 77})}, {model, quantized, Array::of<int8_t>({1}, {77})},
              model[quantized]);
    QCOMPARE(stats.differing, 0);
  }

  void anInsertedOperatorIsBlamedItself() {
    const NumericComparison result =
        numbers(scaling({{2, 2}, {3, 3}}), scaling({{2, 2}, {5, 5}, {3, 3}}), {.randomSeed = 1});
    QCOMPARE(result.ranking.size(), 1U);
    QCOMPARE(result.tensors[result.ranking[0]].producer.value, 1);
  }

  void aFolderGivesOneSampleForEachFile() {
    file("set/1.txt", Bytes::copyOf("1 5"));
    file("set/2.txt", Bytes::copyOf("3 2"));
    file("set/3.txt", Bytes::copyOf("5 1"));
    const NumericComparison result =
        numbers(scaling({{1, 1}}), scaling({{1, 2}}), {.files = {folder_.filePath("set").toStdString()}});
    QCOMPARE(result.samples, 3);
    QCOMPARE(result.agreements.at(0).agreeing, 2);
  }

  void saturationAndNanAreCounted() {
    ModelBuilder builder;
    const TensorRef real{SubgraphId(0), builder.tensor("", {ElementType::Float32, {4}})};
    const TensorRef narrow{SubgraphId(0), builder.tensor("", {ElementType::Int8, {4}}, {{1}, {-128}})};
    const Model& model = builder.model();
    const RealValues b(model, narrow, Array::of({4}, std::vector<int8_t>{-128, -128, 127, 127}));
    ErrorStats stats;
    stats.add({model, real, Array::of({4}, std::vector<float>{0, -3, 255, 300})}, b, model[narrow]);
    QCOMPARE(stats.saturation(), 0.5);
    stats.add({model, real, Array::of({4}, std::vector<float>{NAN, 0, 0, 0})}, b, model[narrow]);
    QVERIFY(std::isinf(stats.sqnr()) && stats.sqnr() < 0);
  }

  void saturationIsCountedWhereFloatsMissTheEndsOfTheRange() {
    ModelBuilder builder;
    const TensorRef real{SubgraphId(0), builder.tensor("", {ElementType::Float32, {2}})};
    for (int steps = 1; steps < 50; ++steps) {
      const TensorRef narrow{SubgraphId(0), builder.tensor("", {ElementType::Int8, {2}}, {{0.013F * steps}, {-100}})};
      const Model& model = builder.model();
      ErrorStats stats;
      stats.add({model, real, Array::of({2}, std::vector<float>{-1000, 1000})},
                {model, narrow, Array::of({2}, std::vector<int8_t>{-128, 127})}, model[narrow]);
      QCOMPARE(stats.saturation(), 1.0);
    }
  }

  void channelsThatAreScaledApartAreNoError() {
    const std::string path = folder_.filePath("equalized.tflite").toStdString(),
                      pictures = sourcePath("resources/samples/digits");
    QCOMPARE(runFlatlens({"quantize", QString::fromStdString(sourcePath("resources/samples/digits_float.tflite")),
                          "--input", QString::fromStdString(pictures), "-o", QString::fromStdString(path)})
                 .status,
             0);
    const Both<Model> models{sampleModel("digits_float.tflite"), *openComparedModel(path).model};
    for (const Side side : bothSides) {
      const NumericComparison result = numbers(models[side], models[opposite(side)], {.files = {pictures}});
      QVERIFY(result.rescaledTensors > 0 && !result.firstDivergence);
      // Eight bits give some 48 dB to values that fill their range.
      QVERIFY(result.tensors[result.ranking.at(0)].local.sqnr() > 30);
    }
  }

  void aFactorThatNothingUndoesIsAnError() {
    const Model original = sampleModel("digits_float.tflite"), quantized = sampleModel("digits_int8.tflite");
    const InputRequest picture{.files = {sourcePath("resources/samples/digit.png")}};
    QCOMPARE(numbers(original, quantized, picture).rescaledTensors, 0U);
    int layers = 0;
    for (const OperatorId op : quantized.subgraphs[SubgraphId(0)].order) {
      const OperatorRef layer{SubgraphId(0), op};
      if (!quantized[layer].type().ends_with("CONV_2D")) continue;
      Model damaged = quantized;
      for (const TensorId constant : std::span(quantized[layer].inputs).subspan(1))
        for (int channel = 0; float& scale : damaged.edit(TensorRef{SubgraphId(0), constant}).quantization.scales)
          scale /= static_cast<float>(1 + channel++ % 3);
      const NumericComparison result = numbers(original, damaged, picture);
      QCOMPARE(result.rescaledTensors, 0U);
      QCOMPARE(result.tensors[result.ranking.at(0)].op(), layer);
      ++layers;
    }
    QCOMPARE(layers, 4);
  }

  void aDamagedQuantizedLayerRanksFirst() {
    const Model original = sampleModel("digits_float.tflite");
    Model damaged = sampleModel("digits_int8.tflite");
    Subgraph& graph = damaged.subgraphs.edit(SubgraphId(0));
    const OperatorId layer =
        *std::ranges::find_if(graph.order, [&](OperatorId id) { return graph.operators[id].type() == "CONV_2D"; });
    graph.tensors.edit(graph.operators[layer].inputs[1]).quantization.scales[0] *= 40;
    const NumericComparison result = numbers(original, damaged, {.files = {sourcePath("resources/samples/digit.png")}});
    QCOMPARE(result.tensors[result.ranking.at(0)].producer.value, layer.value);
  }

  void aWrongInputScaleCannotHide() {
    Model narrow = sampleModel("digits_int8.tflite");
    const TensorRef input{SubgraphId(0), narrow.subgraphs[SubgraphId(0)].inputs[0]};
    narrow.edit(input).quantization.scales[0] /= 10;
    Model real = sampleModel("digits_float.tflite");
    const ComparisonPtr stated = compared(real, narrow);
    narrow.metadata.clear();
    real.metadata.clear();
    const Array stored = Array::of({1, 28, 28, 1}, std::vector<int8_t>(784, 127));
    const std::string bin = file("stored.bin", stored.bytes()), picture = sourcePath("resources/samples/digit.png");
    const std::string text = file("stored.txt", Bytes::copyOf(QByteArray("127 ").repeated(784).toStdString()));
    const auto load = [](const ComparisonPtr& both, const InputRequest& request, SampleOptions options = {}) {
      std::vector<std::string> notes;
      return PairedInputs(both, {}, request, options).load(0, notes);
    };
    for (const ComparisonPtr& both : {compared(real, narrow), compared(narrow, real)}) {
      for (const std::string& path :
           {bin, text, file("stored.npy", writeNpy(stored)), file("stored.npz", writeNpz({{"input_0", stored}}))})
        VERIFY_FAILS_WITH(load(both, {.files = {path}, .options = {.textIsStored = true}}), "would go unseen");
      VERIFY_FAILS_WITH(load(both, {.files = {picture}}), "what range its pixels have");
      VERIFY_FAILS_WITH(load(both, {.randomSeed = 0}, {.givesVerdict = true}), "would go unseen");
    }
    QCOMPARE(
        static_cast<float>(load(compared(real, narrow), {.files = {bin}}, {.trustsScale = true})[SideA][0]->number(0)),
        0.1F);

    // The float model gets pixels up to 1, though the other holds no more than 0.1.
    for (const InputRequest& request : {InputRequest{.files = {picture}}, InputRequest{.randomSeed = 0}}) {
      const ArrayPtr pixels = load(stated, request, {.givesVerdict = true})[SideA][0];
      QVERIFY(std::ranges::max(pixels->values<float>()) > 0.9 && std::ranges::min(pixels->values<float>()) >= 0);
    }
    // Stored values mean what they do to A: -103 is 25 steps there, and 250 of a tenth of the size.
    const std::string dim = file("dim.bin", Bytes::copyOf(std::vector<int8_t>(784, -103)));
    QCOMPARE(load(compared(sampleModel("digits_int8.tflite"), narrow), {.files = {dim}})[SideB][0]->number(0),
             250 - 128);
  }

  void theExitStatusCanGateAJob() {
    const QString a = QString::fromStdString(file("a.tflite", fileBytes(scaling({{2, 2}}))));
    const QString b = QString::fromStdString(file("b.tflite", fileBytes(scaling({{2.25, 2.25}}))));
    QCOMPARE(runFlatlens({"diff", a, a, "--run"}).status, 0);
    QCOMPARE(runFlatlens({"diff", a, b}).status, 1);
    QCOMPARE(runFlatlens({"diff", a, b, "--ignore", "name,weights"}).status, 0);
    // An error of an eighth is 18.06 dB.
    QCOMPARE(runFlatlens({"diff", a, b, "--ignore", "all", "--min-sqnr", "18"}).status, 0);
    QCOMPARE(runFlatlens({"diff", a, b, "--ignore", "all", "--min-sqnr", "18.1"}).status, 1);
    QCOMPARE(runFlatlens({"diff", a, b, "--ignore", "all", "--max-error", "0"}).status, 1);
    QCOMPARE(runFlatlens({"diff", a, b, "--ignore", "colour"}).status, 2);
    QCOMPARE(runFlatlens({"diff", a, folder_.filePath("missing")}).status, 2);
    const QJsonObject json = runFlatlens({"diff", a, b, "--run", "--json"}).json();
    QCOMPARE(json["worst"].toString(), "op:0:0");
    QCOMPARE(json["changes"][0]["kind"].toString(), "weights");
  }
};

FLATLENS_TEST_SUITE(DiffNumbersTest)

}  // namespace flatlens::test

#include "diff_numbers_test.moc"
