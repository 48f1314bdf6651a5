#include <random>

#include "core/formats/model_file.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"
#include "views/export/scene_page.h"
#include "views/graph/graph_painter.h"
#include "views/graph/tool_tips.h"

namespace flatlens::test {

class GraphSceneTest : public QObject {
  Q_OBJECT

  static QString rowsOf(const Scene& scene, int op) {
    QStringList rows;
    for (const CardRow& row : scene.card(scene.nodeOf(OperatorId(op))).rows)
      rows << QString::fromStdString(row.label + ": " + row.value);
    return rows.join("; ");
  }

  /// 0 DEQUANTIZE, 1 CONV_2D, 2 RESHAPE, 3 CAST.
  static ModelPtr convolution() {
    ModelBuilder builder;
    const TensorId image = builder.input("image", {ElementType::Float32, {1, 8, 8, 3}});
    const TensorId filter = builder.tensor("filter", {ElementType::Float32, {5, 2, 2, 3}});
    const TensorId features = builder.tensor("features", {ElementType::Float32, {1, 4, 4, 5}});
    const TensorId flat = builder.tensor("flat", {ElementType::Float32, {1, 80}});
    const TensorId whole = builder.tensor("whole", {ElementType::Int32, {1, 80}});
    builder.subgraph().tensors.edit(flat).shapeSignature = {-1, 80};
    builder.op("DEQUANTIZE", {builder.constant("stored", Array::zeros({ElementType::Float16, {5, 2, 2, 3}}))},
               {filter});
    Record options("Conv2DOptions");
    options.setInteger("stride_h", 2).setInteger("stride_w", 2).setInteger("fused_activation_function", 3);
    builder.op("CONV_2D", {image, filter, TensorId()}, {features}, options);
    builder.op("RESHAPE", {features, builder.constant("shape", Array::of<int32_t>({2}, {-1, 80}))}, {flat});
    builder.op("CAST", {flat}, {whole});
    builder.outputs({whole});
    return builder.build();
  }

 private slots:
  void writesCardsAndLabels() {
    const ScenePtr scene = buildScene(convolution(), SubgraphId(0));
    QCOMPARE(rowsOf(*scene, 1), "filter: 5×2×2×3 float16; stride: 2×2");
    QCOMPARE(scene->card(scene->nodeOf(OperatorId(1))).footer, "RELU6");
    QCOMPARE(rowsOf(*scene, 2), "shape: [-1, 80]");
    QCOMPARE(edgeLabel(scene->flow, TensorId(0)), "float32 1×8×8×3");
    QCOMPARE(edgeLabel(scene->flow, TensorId(3)), "?×80");
    QCOMPARE(edgeLabel(scene->flow, TensorId(4)), "int32 1×80");
  }

  void foldsConstantChainsOnRequest() {
    const ScenePtr folded = buildScene(convolution(), SubgraphId(0));
    QCOMPARE(folded->nodeOf(OperatorId(0)), folded->nodeOf(OperatorId(1)));
    const ScenePtr unfolded = buildScene(convolution(), SubgraphId(0), {.foldConstants = false});
    QCOMPARE(unfolded->nodeCount(), folded->nodeCount() + 1);
    QCOMPARE(unfolded->edgeCount, folded->edgeCount + 1);
  }

  void foldsTheConstantsOfTensorFlowGraphs() {
    const ModelFile file = parseModelFile(Bytes::copyOf(
        "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } } "
        "node { name: 'w' op: 'Const' attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'value' value { "
        "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 3 } } float_val: 1 } } } } "
        "node { name: 'w/read' op: 'Identity' input: 'w' attr { key: 'T' value { type: DT_FLOAT } } } "
        "node { name: 'y' op: 'Mul' input: 'x' input: 'w/read' attr { key: 'T' value { type: DT_FLOAT } } } "));
    const ScenePtr scene = buildScene(file.model, SubgraphId(0));
    QCOMPARE(scene->nodeCount(), 3);  // x, the product and the output
    QCOMPARE(rowsOf(*scene, 0), "name: x");
    QVERIFY2(rowsOf(*scene, 3).endsWith(": 3 values"), qPrintable(rowsOf(*scene, 3)));
  }

  void sumsNumbersIntoCards() {
    const ScenePtr scene = buildScene(convolution(), SubgraphId(0));
    const auto valueOfConvolution = [&](const Colouring& colouring) {
      return colourNodes(*scene, colouring, GraphTheme::of(false)).values[scene->nodeOf(OperatorId(1))];
    };
    QCOMPARE(valueOfConvolution({ColourMode::WeightBytes}), 5 * 2 * 2 * 3 * 2);
    QCOMPARE(valueOfConvolution({ColourMode::MultiplyAccumulates}), 4 * 4 * 5 * 2 * 2 * 3);
    QCOMPARE(valueOfConvolution(
                 {ColourMode::Supplied, nullptr, "Time", {{OperatorId(0), 2}, {OperatorId(1), 5}, {OperatorId(9), 1}}}),
             7);
  }

  void fadesWhatIsOutOfTheFlow() {
    const ScenePtr scene = buildScene(convolution(), SubgraphId(0));
    const auto fadedOperators = [&](const EntityRef& selected, Flow flow) {
      const Emphasis emphasis(*scene, {&selected, 1}, {}, flow, {});
      QString ids;
      for (int op = 1; op < 4; ++op)
        if (emphasis.ofNode(scene->nodeOf(OperatorId(op))) & Emphasis::OutOfFlow) ids += QString::number(op);
      return ids;
    };
    const OperatorRef reshape{SubgraphId(0), OperatorId(2)};
    QCOMPARE(fadedOperators(reshape, Flow::Upstream), "3");
    QCOMPARE(fadedOperators(reshape, Flow::Downstream), "1");
    QCOMPARE(fadedOperators(TensorRef{SubgraphId(0), TensorId(2)}, Flow::Upstream), "23");
    QCOMPARE(fadedOperators(OperatorRef{SubgraphId(1), OperatorId(2)}, Flow::Upstream), "");
  }

  void hidesManyInputsInCollapsedGroups() {
    ModelBuilder builder;
    TensorId x = builder.input("x", {});
    for (int layer = 0; layer < 20; ++layer) {
      const TensorId sum = builder.tensor(fmt::format("l{}/sum", layer), {});
      builder.op("ADD", {x, builder.input("cache", {})}, {sum});
      x = builder.tensor(fmt::format("l{}/abs", layer), {});
      builder.op("ABS", {sum}, {x});
    }
    const ScenePtr scene = buildScene(builder.build(), SubgraphId(0), {.collapsed = GroupPaths{"l0"}});
    QCOMPARE(rowsOf(*scene, 0), "operators: 2; model inputs: 1");
    QCOMPARE(scene->nodeCount(), 1 + 19 * 2 + 20);
  }

  void measuresAndShortensText() {
    const QString text = "DEPTHWISE_CONV_2D 1×96×96";
    const double drawn = QFontMetricsF(graphFont(TextStyle::Title)).horizontalAdvance(text);
    QVERIFY(std::abs(textWidth(text.toStdString(), TextStyle::Title) - drawn) < 1);
    const std::string cut = elidedToWidth(QString(500, u'é').append("/end").toStdString(), TextStyle::Body, 100);
    QVERIFY(textWidth(cut, TextStyle::Body) <= 100 && cut.ends_with("/end") && cut.starts_with("é"));
    QVERIFY(!QString::fromStdString(cut).contains(QChar::ReplacementCharacter));
  }

  void drawsDamagedModels() {
    std::mt19937 random(7);
    const std::array types{"ADD", "DEQUANTIZE", "CONV_2D", "WHILE", "CUSTOM:<odd>", "FULLY_CONNECTED"};
    for (int round = 0; round < 150; ++round) {
      ModelBuilder builder;
      for (int index = 0; index < 12; ++index) {
        const std::string name = fmt::format("g{}/t", random() % 3);
        const TensorId id = index < 4 ? builder.constant(name, Array::of<int32_t>({1}, {3})) : builder.tensor(name, {});
        builder.subgraph().tensors.edit(id).shape.assign(random() % 3, static_cast<int>(random() % 5) - 2);
      }
      const auto someTensors = [&](unsigned most) {
        std::vector<TensorId> ids(random() % (most + 1));
        for (TensorId& id : ids) id = TensorId(static_cast<int>(random() % 17) - 3);
        return ids;
      };
      for (unsigned count = random() % 10; count > 0; --count) {
        Record options = random() % 4 == 0 ? Record("WhileOptions").setInteger("body_subgraph_index", 5) : Record();
        std::vector<TensorId> inputs = someTensors(3);
        builder.op(types[random() % types.size()], std::move(inputs), someTensors(2), std::move(options));
      }
      builder.subgraph().inputs = someTensors(3);
      builder.outputs(someTensors(3));
      const ScenePtr scene =
          buildScene(builder.build(), SubgraphId(0), {.collapsed = round % 2 == 0 ? GroupPaths() : GroupPaths{"g1"}});
      for (const OperatorId op : builder.subgraph().order) QVERIFY(!scene->rect(scene->nodeOf(op)).isEmpty());
      for (int box = 0; box < std::ssize(scene->layout.boxes); ++box) {
        const SceneHit hit = hitTest(*scene, scene->rect(box).center(), 1);
        QCOMPARE(hit.box, box);
        QVERIFY(!toolTipAt(*scene, hit).contains("<odd>"));
      }
      for (const ColourMode mode : {ColourMode::Type, ColourMode::WeightBytes, ColourMode::MultiplyAccumulates})
        QCOMPARE(colourNodes(*scene, {mode}, GraphTheme::of(true)).colours.size(), scene->nodes.size());
      QVERIFY(ScenePage(scene, false).svgElement().ends_with("</svg>\n"));
    }
  }
};

FLATLENS_TEST_SUITE(GraphSceneTest)

}  // namespace flatlens::test

#include "graph_scene_test.moc"
