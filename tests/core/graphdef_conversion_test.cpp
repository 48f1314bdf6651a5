#include <QTemporaryDir>

#include "core/base/files.h"
#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/runtime/machine.h"
#include "core/samples/input_set.h"
#include "core/tools/convert/conversion.h"
#include "tests/support/graph_text.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class GraphDefConversionTest : public QObject {
  Q_OBJECT

  using Names = std::vector<std::string>;

  static ModelPtr convert(const std::string& text, const ConversionEnds& ends = {}) {
    return convertGraphDef(*readGraph(text), ends);
  }

  static const Subgraph& mainOf(const ModelPtr& model) { return model->subgraphs[SubgraphId(0)]; }

  static Names typesOf(const ModelPtr& model) {
    Names types;
    for (const OperatorId id : mainOf(model).order) types.push_back(mainOf(model).operators[id].type());
    return types;
  }

  static const Tensor& tensorOf(const ModelPtr& model, std::string_view name) {
    return (*model)[resolveTensor(*model, name)];
  }

  static Array resultOf(const ModelPtr& model, const std::vector<Array>& inputs) {
    std::vector<ArrayPtr> shared;
    std::ranges::transform(inputs, std::back_inserter(shared), share);
    return *Machine(model).invoke(SubgraphId(0), shared).at(0);
  }

  static std::string integer(std::string_view name, int value) {
    return constant(name, {}, fmt::format("int_val: {}", value), "DT_INT32");
  }

  /// relu((x * [2, 3] - [1, 0]) / sqrt([4, 1]) * [1, -1] + [0, 5]), on one input channel.
  static std::string normalizedConvolution() {
    return placeholder("x", {-1, 1, 2, 1}) + constant("w", {1, 1, 1, 2}, "float_val: [2, 3]") +
           node("w/read", "Identity", "w") +
           node("conv", "Conv2D", "x w/read", attr("padding", "s: 'SAME'") + attr("strides", "list { i: [1,1,1,1] }")) +
           constant("scale", {2}, "float_val: [1, -1]") + constant("offset", {2}, "float_val: [0, 5]") +
           constant("mean", {2}, "float_val: [1, 0]") + constant("variance", {2}, "float_val: [4, 1]") +
           node("norm", "FusedBatchNormV3", "conv scale offset mean variance",
                attr("epsilon", "f: 0") + attr("is_training", "b: false")) +
           node("relu", "Relu", "norm");
  }

  static std::string call(std::string_view name, std::string_view function, std::string_view input) {
    return fmt::format("node_def {{ name: '{}' op: '{}' input: '{}' }}", name, function, input);
  }

  static std::string function(std::string_view name, const std::string& nodes) {
    return fmt::format(
        "function {{ signature {{ name: '{}' input_arg {{ name: 'a' type: DT_FLOAT }} "
        "output_arg {{ name: 'r' type: DT_FLOAT }} }} {} ret {{ key: 'r' value: 'last:r:0' }} }}",
        name, nodes);
  }

 private slots:
  void aDecodedSoundKeepsItsShapeAndGetsARate() {
    const ModelPtr model = convert(
        placeholder("file", {}, "DT_STRING") +
            node("wav", "DecodeWav", "file", attr("desired_samples", "i: 640") + attr("desired_channels", "i: 1")) +
            node("power", "AudioSpectrogram", "wav", attr("window_size", "i: 320") + attr("stride", "i: 160")) +
            node("mfcc", "Mfcc", "power wav:1"),
        {.from = {"wav", "wav:1"}});
    QCOMPARE(tensorOf(model, "wav").shape, (Shape{640, 1}));
    QVERIFY(tensorOf(model, "wav:1").hasRank);
    const InputSet inputs = gatherInputs(*model, findEntryPoint(*model), {.randomSeed = 0});
    QCOMPARE(inputs.values.at(1)->number(0), 16'000);
    QCOMPARE(Machine(model).invoke(SubgraphId(0), inputs.values).at(0)->shape(), (Shape{1, 3, 13}));
  }

  void foldsBatchNormAndFusesTheActivation() {
    const ModelPtr model = convert(normalizedConvolution());
    QCOMPARE(typesOf(model), Names{"CONV_2D"});
    QCOMPARE(mainOf(model).operators[OperatorId(0)].options.enumName("fused_activation_function"), "RELU");
    QCOMPARE(tensorOf(model, "relu").shapeSignature, (Shape{-1, 1, 2, 2}));
    QVERIFY(decodeConstant(*model, tensorOf(model, "w")) == Array::of<float>({2, 1, 1, 1}, {1, -3}));
    QVERIFY(resultOf(model, {Array::of<float>({1, 1, 2, 1}, {1, 2})}) ==
            Array::of<float>({1, 1, 2, 2}, {0.5, 2, 1.5, 0}));
  }

  void doesNotFuseAwayAnOutput() {
    const ModelPtr model = convert(normalizedConvolution(), {.to = {"conv:0", "relu"}});
    QCOMPARE(typesOf(model), (Names{"CONV_2D", "MUL", "ADD"}));
    QVERIFY(resultOf(model, {Array::of<float>({1, 1, 2, 1}, {1, 2})}) == Array::of<float>({1, 1, 2, 2}, {2, 3, 4, 6}));
  }

  void foldsAShapeOnlyWhenItIsFixed() {
    const std::string graph = placeholder("x", {-1, 3}) + node("shape", "Shape", "x") +
                              constant("one", {}, "float_val: 1") + node("ones", "Fill", "shape one") +
                              node("y", "Mul", "x ones");
    const ModelPtr dynamic = convert(graph);
    QCOMPARE(typesOf(dynamic), (Names{"SHAPE", "FILL", "MUL"}));
    QCOMPARE(tensorOf(dynamic, "ones").shapeSignature, (Shape{-1, 3}));
    const ModelPtr fixed = convert(graph, {.shapes = {"x=2,3"}});
    QCOMPARE(typesOf(fixed), Names{"MUL"});
    QCOMPARE(tensorOf(fixed, "y").shape, (Shape{2, 3}));
  }

  void keepsAnUnknownRank() {
    const ModelPtr model =
        convert(node("x", "Placeholder", "", attr("dtype", "type: DT_FLOAT")) + node("y", "Neg", "x"));
    QVERIFY(!tensorOf(model, "x").hasRank);
    QVERIFY(resultOf(model, {Array::of<float>({1, 2}, {1, -2})}) == Array::of<float>({1, 2}, {-1, 2}));
  }

  void leavesAHugeFillToTheRun() {
    const ModelPtr model = convert(constant("shape", {2}, "int_val: 20000", "DT_INT32") +
                                   constant("one", {}, "float_val: 1") + node("ones", "Fill", "shape one"));
    QCOMPARE(typesOf(model), Names{"FILL"});
  }

  void makesOneIfOfTheMergesOfACondition() {
    const ModelPtr model = convert(placeholder("x", {1}) + placeholder("p", {}, "DT_BOOL") +
                                   node("s", "Switch", "x p") + node("n", "Neg", "s:1") + node("a", "Merge", "s n") +
                                   node("q", "Square", "s:1") + node("b", "Merge", "q s") + node("y", "Sub", "a b"));
    QCOMPARE(typesOf(model), (Names{"IF", "SUB"}));
    QCOMPARE(resultOf(model, {Array::of<float>({1}, {3}), Array::of<bool>({}, {true})}).number(0), -12.0);
    QCOMPARE(resultOf(model, {Array::of<float>({1}, {3}), Array::of<bool>({}, {false})}).number(0), 0.0);
    VERIFY_FAILS_WITH(convert(placeholder("x", {1}) + placeholder("p", {}, "DT_BOOL") + node("s", "Switch", "x p") +
                              node("n", "Neg", "s:1")),
                      "'n' exists only inside a branch");
  }

  void makesAWhileOfAFrame() {
    const std::string frame = attr("frame_name", "s: 'f'");
    const std::string graph =
        placeholder("x", {}, "DT_INT32") + integer("limit", 100) + node("enter", "Enter", "x", frame) +
        node("bound", "Enter", "limit", frame + attr("is_constant", "b: true")) + node("merge", "Merge", "enter next") +
        node("less", "Less", "merge bound") + node("loop/go", "LoopCond", "less") +
        node("gate", "Switch", "merge loop/go") + node("twice", "Add", "gate:1 gate:1") +
        node("next", "NextIteration", "twice") + node("exit", "Exit", "gate") + node("y", "Identity", "exit");
    const ModelPtr model = convert(graph);
    QCOMPARE(typesOf(model), Names{"WHILE"});
    QCOMPARE(resultOf(model, {Array::of<int32_t>({}, {7})}).number(0), 112.0);
    QCOMPARE(resolveTensor(*model, "twice").subgraph, SubgraphId(2));
    VERIFY_FAILS_WITH(convert(graph, {.to = {"twice"}}), "a chosen input or output lies inside it");
  }

  void listsEveryNodeInTheWay() {
    const std::string graph = placeholder("x", {2}) + node("first", "Novel", "x") + node("second", "Novel", "first") +
                              constant("shape", {2}, "int_val: [-1, 2]", "DT_INT32") +
                              node("rows", "Reshape", "second shape") + node("v", "VariableV2") +
                              node("sum", "Add", "rows v") + node("pool", "MaxPool", "sum", attr("padding", "s: 'X'"));
    QCOMPARE(errorOf([&] { convert(graph); }),
             "4 nodes cannot be converted; other inputs and outputs may leave them out:\n"
             "  MaxPool: the padding 'X' is not supported\n    pool\n"
             "  Novel: flatlens cannot convert this type of node\n    first\n    second\n"
             "  VariableV2: the graph is not frozen, so the values of its variables are not in the file\n    v");
    QCOMPARE(tensorOf(convert(graph, {{"rows"}, {"rows"}}), "rows").shapeSignature, (Shape{-1, 2}));
  }

  void refusesEndsAndGraphsThatMakeNoSense() {
    const std::string graph =
        placeholder("a", {2}) + placeholder("b", {3}) + node("y", "Add", "a b") + node("n", "NoOp");
    VERIFY_FAILS_WITH(convert(graph), "Add: ");
    VERIFY_FAILS_WITH(convert(graph, {.from = {"a"}}), "is not one of the chosen inputs\n    b");
    VERIFY_FAILS_WITH(convert(graph, {.from = {"a", "a:0"}}), "twice");
    VERIFY_FAILS_WITH(convert(graph, {.to = {"y:1"}}), "no node or output named 'y:1'");
    VERIFY_FAILS_WITH(convert(graph, {.to = {"n"}}), "node 'n' has no outputs");
    VERIFY_FAILS_WITH(convert(graph, {.shapes = {"y=2"}}), "is not an input");
    VERIFY_FAILS_WITH(convert(graph, {.shapes = {"a=2x3"}}), "a=2x3: ");
    VERIFY_FAILS_WITH(convert(node("y", "Neg", "gone")), "reads 'gone' but has no such node");
    VERIFY_FAILS_WITH(convert(node("a", "Neg", "b") + node("b", "Neg", "a"), {.to = {"a"}}), "depends on itself");
    VERIFY_FAILS_WITH(convert(placeholder("x", {2}, "DT_DOUBLE") + node("y", "Neg", "x")), "no NEG for FLOAT64");
  }

  void refusesWhatIsPastALimit() {
    const std::string start = placeholder("x", {1}) + node("y", "f0", "x");
    const auto library = [](const std::string& functions) { return "library {" + functions + "}"; };
    VERIFY_FAILS_WITH(convert(start + library(function("f0", call("last", "f0", "a")))), "'f0' calls itself");
    std::string doubling = function("f40", call("last", "Neg", "a"));
    for (int i = 0; i < 40; ++i) {
      const std::string next = fmt::format("f{}", i + 1);
      doubling += function(fmt::format("f{}", i), call("first", next, "a") + call("last", next, "first:r:0"));
    }
    VERIFY_FAILS_WITH(convert(start + library(doubling)), "past the limit of 1000000 nodes");

    std::string nested = placeholder("s0", {1}) + placeholder("p", {}, "DT_BOOL");
    for (int i = 0; i < 70; ++i) nested += node(fmt::format("s{}", i + 1), "Switch", fmt::format("s{} p", i));
    VERIFY_FAILS_WITH(convert(nested, {.to = {"s70"}}), "nest past the limit of 64");
  }

  void convertsAGraphDeeperThanTheStack() {
    std::string graph = placeholder("n0", {1});
    for (int i = 0; i < 30000; ++i) graph += node(fmt::format("n{}", i + 1), "Identity", fmt::format("n{}", i));
    QCOMPARE(resultOf(convert(graph), {Array::of<float>({1}, {4})}).number(0), 4.0);
  }

  void convertsAndRunsFromTheCommandLine() {
    const QTemporaryDir folder;
    const QString graph = folder.filePath("graph.pbtxt");
    writeFile(graph.toStdString(), Bytes::copyOf(normalizedConvolution()));
    QCOMPARE(
        runFlatlens({"convert", graph, folder.filePath("a.circle"), "--from=conv", "--shape", "conv=1,1,1,2"}).status,
        0);
    const ModelPtr model = openModelFile(folder.filePath("a.circle").toStdString()).model;
    QCOMPARE(model->format, Format::Circle);
    QCOMPARE(tensorOf(model, "relu").shape, (Shape{1, 1, 1, 2}));
    QVERIFY(runFlatlens({"convert", graph, folder.filePath("a.onnx")}).err.contains("use one of .tflite, .circle"));
    QCOMPARE(runFlatlens({"convert", graph, folder.filePath("b.tflite"), "--to", "absent"}).status, 2);
    QVERIFY(!QFile::exists(folder.filePath("b.tflite")));

    const QString input = folder.filePath("x.csv");
    writeFile(input.toStdString(), Bytes::copyOf(std::string("1,2")));
    const ProgramResult fetched =
        runFlatlens({"run", graph, "--shape=x=1,1,2,1", "-i", input, "--fetch=norm", "--json"});
    QVERIFY2(fetched.out.contains("[0.5,2,1.5,-1]"), qPrintable(fetched.out + fetched.err));
    QCOMPARE(runFlatlens({"debug", graph, "--random=1", "-e", "step", "--json"}).json()["status"].toString(),
             "finished");
  }
};

FLATLENS_TEST_SUITE(GraphDefConversionTest)

}  // namespace flatlens::test

#include "graphdef_conversion_test.moc"
