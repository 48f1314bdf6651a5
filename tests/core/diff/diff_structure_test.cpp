#include <functional>
#include <utility>

#include "core/base/zip.h"
#include "core/tools/diff/drawing.h"
#include "core/tools/diff/report.h"
#include "diff_models.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class DiffStructureTest : public QObject {
  Q_OBJECT

  static inline const ArrayType pair{ElementType::Float32, {1, 2}};

  static QString changes(const Model& a, const Model& b) { return QString::fromStdString(changeList(*compared(a, b))); }

  /// Tensor 0 is the input; layer i has weights 2i + 1, all of one value, and output 2i + 2.
  static Model chain(const std::vector<float>& layers) {
    ModelBuilder builder;
    TensorId x = builder.input("x", pair);
    for (const float value : layers) {
      const TensorId weights = builder.constant("", Array::of({2, 2}, std::vector(4, value)));
      const TensorId y = builder.tensor("", pair);
      builder.op("FULLY_CONNECTED", {std::exchange(x, y), weights}, {y}, Record("FullyConnectedOptions"));
    }
    builder.outputs({x});
    return builder.model();
  }

  static Subgraph& mainGraph(Model& model) { return model.subgraphs.edit(SubgraphId(0)); }

 private slots:
  void weightsTellWhichOfEqualLayersIsNew() {
    QCOMPARE(changes(chain({1, 2, 3, 4, 5}), chain({1, 2, 9, 3, 4, 5})), "added - op:0:2, rewired op:0:2 op:0:3");
  }

  void swappedWeightsAreNoRewiring() {
    QCOMPARE(changes(chain({1, 2, 3, 4, 5, 6, 7}), chain({1, 6, 3, 4, 5, 2, 7})),
             "weights t:0:11 t:0:11, weights t:0:3 t:0:3");
  }

  void weightsAreComparedAsRealValues() {
    Model quantized = chain({1});
    Tensor& weights = mainGraph(quantized).tensors.edit(TensorId(1));
    weights.type = ElementType::Int8;
    weights.quantization = {{0.5F}, {1}};
    weights.buffer = quantized.buffers.add({.data = Bytes::copyOf(std::vector<int8_t>{3, 3, 3, 3})});
    QCOMPARE(changes(chain({1}), quantized), "quantization t:0:1 t:0:1, type t:0:1 t:0:1");

    quantized.buffers.edit(weights.buffer).data = Bytes::copyOf(std::vector<int8_t>{3, 4, 3, 0});
    const ComparisonPtr comparison = compared(chain({1}), quantized);
    const WeightChange change = *std::ranges::find(comparison->changes, ChangeKind::Weights, &Change::kind)->weights;
    QCOMPARE(change.changed, 2);
    QCOMPARE(change.largest, 1.5);
    QCOMPARE(change.mean, 0.5);
    QCOMPARE(comparison->totals[SideA].weightBytes, 16);
    QCOMPARE(*comparison->totals[SideB].multiplyAccumulates, 4);
  }

  void aFusedActivationKeepsItsReaders() {
    Model fused = chain({1, 2}), apart = fused;
    mainGraph(fused).operators.edit(OperatorId(0)).options.setInteger("fused_activation_function", 1);
    Subgraph& graph = mainGraph(apart);
    const TensorId activated = graph.tensors.add(graph.tensors[TensorId(2)]);
    graph.order.insert(
        graph.order.begin() + 1,
        graph.operators.add({.code = makeOperatorCode("RELU"), .inputs = {TensorId(2)}, .outputs = {activated}}));
    graph.operators.edit(OperatorId(1)).inputs[0] = activated;
    QCOMPARE(changes(apart, fused), "option op:0:0 op:0:0, removed op:0:2 -");
  }

  void aQuantizedTwinMatchesLayerForLayer() {
    const ComparisonPtr comparison = compared(sampleModel("digits_float.tflite"), sampleModel("digits_int8.tflite"));
    QCOMPARE(comparison->matchedOperators, comparison->totals[SideA].operators);
  }

  void layoutIsNoDifference() {
    const Model a = chain({1, 1});
    Model b = a;
    mainGraph(b).tensors.edit(TensorId(3)).buffer = mainGraph(b).tensors[TensorId(1)].buffer;
    b.buffers.edit(BufferId(1)).outside = true;
    mainGraph(b).operators.edit(OperatorId(0)).options.setInteger("keep_num_dims", 0);
    QCOMPARE(changes(a, b), "");
  }

  void whatASaveKeepsIsReported() {
    const Model a = chain({0});
    const std::vector<std::pair<QString, std::function<void(Model&)>>> cases{
        {"metadata - -", [](Model& m) { m.description = "other"; }},
        {"metadata - -",
         [](Model& m) {
           m.metadata.push_back({"note", m.buffers.add({.data = Bytes::copyOf("x")})});
         }},
        {"metadata - -",
         [](Model& m) {
           m.appendix.archive = writeZip({{"labels.txt", Bytes::copyOf("cat")}});
         }},
        {"metadata - -", [](Model& m) { m.buffers.add({.data = Bytes::copyOf("hidden")}); }},
        {"interface - -", [](Model& m) { m.signatures.push_back({.key = "serve", .subgraph = SubgraphId(0)}); }},
        {"interface - t:0:0", [](Model& m) { mainGraph(m).outputs.emplace_back(0); }},
        {"option op:0:0 op:0:0",
         [](Model& m) { mainGraph(m).operators.edit(OperatorId(0)).code = makeOperatorCode("FULLY_CONNECTED", 2); }},
        {"option op:0:0 op:0:0",
         [](Model& m) { mainGraph(m).operators.edit(OperatorId(0)).customOptions = Bytes::copyOf("x"); }},
        {"shape t:0:0 t:0:0",
         [](Model& m) {
           mainGraph(m).tensors.edit(TensorId(0)).shapeSignature = {-1, 2};
         }},
        {"weights t:0:1 t:0:1",
         [](Model& m) { m.buffers.edit(BufferId(1)).data = Bytes::copyOf(std::vector(4, -0.0F)); }},
        {"added - sg:1", [](Model& m) { m.subgraphs.add({}); }},
        {"metadata - t:0:3", [](Model& m) { mainGraph(m).tensors.add({}); }},
    };
    for (const auto& [expected, edit] : cases) {
      Model b = chain({0});
      edit(b);
      QCOMPARE(changes(a, b), expected);
    }
  }

  void aSignatureIsNamedOnItsSide() {
    Model named = chain({1});
    named.signatures.push_back({.key = "serve", .subgraph = SubgraphId(0)});
    QCOMPARE(changeText(compared(chain({1}), named)->changes.at(0)).c_str(), "signature: (none) → serve");
    QCOMPARE(changeText(compared(named, chain({1}))->changes.at(0)).c_str(), "signature: serve → (none)");
  }

  void orderCountsWhereItDecidesAValue() {
    ModelBuilder builder;
    const TensorId x = builder.input("x", pair), handle = builder.tensor("v", {ElementType::Resource, {}});
    const TensorId y = builder.tensor("y", pair);
    builder.op("VAR_HANDLE", {}, {handle});
    builder.op("ASSIGN_VARIABLE", {handle, x}, {});
    builder.op("READ_VARIABLE", {handle}, {y});
    builder.outputs({y});
    Model b = builder.model();
    std::swap(mainGraph(b).order[1], mainGraph(b).order[2]);
    QCOMPARE(changes(builder.model(), b), "rewired op:0:2 op:0:2");
  }

  void subgraphsMatchWhateverTheirNumbers() {
    const auto build = [](bool swapped) {
      ModelBuilder builder;
      const TensorId condition = builder.input("c", {ElementType::Bool, {}}), x = builder.input("x", pair);
      builder.outputs({builder.tensor("y", pair)});
      builder.op("IF", {condition, x}, builder.subgraph().outputs,
                 Record("IfOptions")
                     .setInteger("then_subgraph_index", 1 + swapped)
                     .setInteger("else_subgraph_index", 2 - swapped));
      for (const bool negates : {swapped, !swapped}) {
        builder.beginSubgraph("");
        const TensorId input = builder.input("x", pair);
        builder.outputs({builder.tensor("y", pair)});
        builder.op(negates ? "NEG" : "ABS", {input}, builder.subgraph().outputs);
      }
      return builder.model();
    };
    QCOMPARE(changes(build(false), build(true)), "");
  }

  void theDrawingHoldsBothSidesAndHidesTheRest() {
    const ComparisonPtr comparison = compared(chain({1, 2, 3, 4, 5, 6, 7, 8}), chain({1, 2, 3, 4, 5, 7, 8}));
    const DiffDrawing drawing(*comparison, {SubgraphId(0), SubgraphId(0)}, {.collapseUnchanged = true});
    using enum OperatorStatus;
    std::vector<OperatorStatus> statuses;
    const Subgraph& drawn = drawing.model()->subgraphs[drawing.subgraph()];
    statuses.reserve(drawn.order.size());
    for (const OperatorId id : drawn.order) statuses.push_back(drawing.operators()[id.value].status);
    QVERIFY(statuses == (std::vector{Same, Same, Removed, Changed, Same}));
    QCOMPARE(drawing.operators()[drawn.order[0].value].stretch.size(), 4U);
    QCOMPARE(drawn.order[3].value, 5);
    QVERIFY(drawn.operators[drawn.order[3]].inputs.back() == drawn.operators[drawn.order[2]].outputs[0]);
    const Both<EntityRef> removed{OperatorRef{SubgraphId(0), OperatorId(5)}, EntityRef()};
    QVERIFY(drawing.origin(drawing.drawn(removed)) == removed);
  }

  void theDrawingMarksInputsAndOutputs() {
    using enum OperatorStatus;
    using Statuses = std::map<TensorId, OperatorStatus>;
    const auto withOutputs = [](const std::vector<TensorId>& outputs) {
      Model model = chain({1, 2, 3});
      mainGraph(model).outputs = outputs;
      return model;
    };
    const auto ports = [](const Model& a, const Model& b, const DrawingOptions& options = {}) {
      return DiffDrawing(*compared(a, b), {SubgraphId(0), SubgraphId(0)}, options).ports();
    };
    const TensorId x(0), first(2), last(6);
    const Model one = withOutputs({last}), two = withOutputs({last, first}), swapped = withOutputs({first, last});
    QVERIFY(ports(one, two) == (Statuses{{x, Same}, {first, Added}, {last, Same}}));
    QVERIFY(ports(two, one, {.only = SideA}) == (Statuses{{x, Same}, {first, Removed}, {last, Same}}));
    QVERIFY(ports(two, swapped) == (Statuses{{x, Same}, {first, Changed}, {last, Changed}}));
    QVERIFY(ports(two, swapped, {.ignored = ChangeKinds().set(static_cast<size_t>(ChangeKind::Interface))}) ==
            (Statuses{{x, Same}, {first, Same}, {last, Same}}));
    Model resized = one;
    mainGraph(resized).tensors.edit(x).shape = {4, 2};
    QVERIFY(ports(one, resized) == (Statuses{{x, Changed}, {last, Same}}));
  }

  void aModelsTextStaysText() {
    Model b = chain({1});
    mainGraph(b).tensors.edit(TensorId(0)).name = "=cmd(\"a,b\")\x1b";
    const ComparisonPtr comparison = compared(chain({1}), b);
    QVERIFY(csvReport({*comparison}).find(",\"'=cmd(\"\"a,b\"\")") != std::string::npos);
    QVERIFY(textReport({*comparison}, 5).find('\x1b') == std::string::npos);
  }
};

FLATLENS_TEST_SUITE(DiffStructureTest)

}  // namespace flatlens::test

#include "diff_structure_test.moc"
