#include "core/model/connections.h"
#include "core/model/constants.h"
#include "core/model/graph_nodes.h"
#include "core/model/references.h"
#include "core/schema/flexbuffer.h"
#include "tests/support/graph_text.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class GraphDefReadingTest : public QObject {
  Q_OBJECT

  using Names = std::vector<std::string>;

  static const Subgraph& graphOf(const ModelPtr& model, int index = 0) { return model->subgraphs[SubgraphId(index)]; }

  static Names namesOf(const Subgraph& graph, const std::vector<TensorId>& tensors) {
    Names names;
    for (const TensorId id : tensors) names.push_back(graph.tensors[id].name);
    return names;
  }

  static Names orderOf(const Subgraph& graph) {
    Names names;
    for (const OperatorId id : graph.order) names.emplace_back(nodeName(graph, graph.operators[id]));
    return names;
  }

  static Array valueOf(const Shape& shape, std::string_view values, std::string_view type) {
    const ModelPtr model = readGraph(constant("c", shape, values, type));
    return decodeConstant(*model, (*model)[resolveTensor(*model, "c")]);
  }

  /// A protobuf field that holds a string or a message.
  static std::string field(int number, const std::string& content) {
    std::string bytes(1, static_cast<char>(number << 3 | 2));
    size_t length = content.size();
    for (; length >= 128; length >>= 7) bytes += static_cast<char>(length | 128);
    return bytes + static_cast<char>(length) + content;
  }

  static ModelPtr parse(const std::string& bytes) { return parseModelFile(Bytes::copyOf(bytes)).model; }

 private slots:
  void linksNodesThatComeInAnyOrder() {
    const ModelPtr model = readGraph(node("sum", "AddV2", "parts:1 parts:0 ^wait") + node("wait", "NoOp", "^x") +
                                     node("parts", "Unpack", "x", attr("num", "i: 3") + attr("T", "type: DT_INT32")) +
                                     placeholder("x", {3, -1}, "DT_INT32"));
    const Subgraph& graph = graphOf(model);
    QVERIFY(model->format->name == "graphdef");
    QCOMPARE(orderOf(graph), (Names{"x", "parts", "wait", "sum"}));
    QCOMPARE(graph.operators[OperatorId(0)].type(), "AddV2");
    QCOMPARE(namesOf(graph, graph.operators[OperatorId(0)].inputs), (Names{"parts:1", "parts", "^wait"}));
    QCOMPARE(namesOf(graph, graph.operators[OperatorId(2)].outputs), (Names{"parts", "parts:1", "parts:2"}));
    QCOMPARE((*model)[resolveTensor(*model, "parts:2")].type, ElementType::Int32);
    QCOMPARE(namesOf(graph, graph.inputs), Names{"x"});
    QCOMPARE(namesOf(graph, graph.outputs), Names{"sum"});
    QCOMPARE(graph.tensors[graph.inputs[0]].shapeSignature, (Shape{3, -1}));
  }

  void cutsALoopAfterNextIteration() {
    const ModelPtr model = readGraph(node("next", "NextIteration", "switch:1") + node("switch", "Switch", "merge go") +
                                     node("merge", "Merge", "enter next") + node("go", "LoopCond", "merge") +
                                     node("enter", "Enter", "x") + placeholder("x", {}, "DT_BOOL"));
    QCOMPARE(orderOf(graphOf(model)), (Names{"x", "enter", "merge", "go", "switch", "next"}));
  }

  void keepsAttributes() {
    const ModelPtr model = readGraph(node("n", "Novel", "",
                                          "device: '/gpu:0'" + attr("strides", "list { i: [1, 2] }") +
                                              attr("epsilon", "f: 0.5") + attr("U", "type: DT_HALF")));
    const Operator& op = graphOf(model).operators[OperatorId(0)];
    QCOMPARE(verifiedFlexRoot(op.customOptions)->ToString(),
             R"({ U: "DT_HALF", device: "/gpu:0", epsilon: 0.5, strides: [ 1, 2 ] })");
    QCOMPARE(typeName(graphOf(model).tensors[op.outputs[0]].type), "UNKNOWN");
  }

  void readsEveryFormOfConstant() {
    QVERIFY(valueOf({4}, "float_val: [1, 2]", "DT_FLOAT") == Array::of<float>({4}, {1, 2, 2, 2}));
    QVERIFY(valueOf({2}, "", "DT_INT64") == Array::of<int64_t>({2}, {0, 0}));
    QVERIFY(valueOf({2}, "int_val: [-1, 2, 3]", "DT_INT8") == Array::of<int8_t>({2}, {-1, 2}));
    QVERIFY(valueOf({2}, R"(int_val: 9 tensor_content: '\001\000\002\001')", "DT_INT16") ==
            Array::of<int16_t>({2}, {1, 258}));
    QCOMPARE(valueOf({}, "half_val: 15360", "DT_HALF").number(0), 1.0);
    QCOMPARE(valueOf({2}, "scomplex_val: [1, 2]", "DT_COMPLEX64").elementText(1), "1+2i");
    QVERIFY(valueOf({2}, "string_val: 'ab'", "DT_STRING") == Array::ofStrings({2}, Names{"ab", "ab"}));
    QVERIFY(valueOf({2}, R"(tensor_content: '\001\002abc')", "DT_STRING") == Array::ofStrings({2}, Names{"a", "bc"}));
  }

  void makesSubgraphsOfFunctions() {
    const ModelPtr model =
        readGraph(placeholder("x", {4}) +
                  node("call", "PartitionedCall", "x",
                       attr("f", "func { name: 'best' }") + attr("Tout", "list { type: DT_INT32 }")) +
                  R"(library { function {
        signature { name: 'best' input_arg { name: 'a' type: DT_FLOAT } output_arg { name: 'r' type: DT_INT32 } }
        node_def { name: 'top' op: 'TopKV2' input: ['a', 'a'] experimental_debug_info { original_node_names: 'n' } }
        ret { key: 'r' value: 'top:indices:0' } } })");
    const Subgraph& function = graphOf(model, 1);
    QCOMPARE(function.name, "best");
    QCOMPARE(namesOf(function, function.inputs), Names{"a"});
    QCOMPARE(namesOf(function, function.outputs), Names{"top:1"});
    QCOMPARE(calledSubgraphs(graphOf(model).operators[OperatorId(1)]).at(0).subgraph, SubgraphId(1));
  }

  void takesTheEndsOfASavedModelFromItsSignature() {
    const ModelPtr model = parse("saved_model_schema_version: 1 meta_graphs { graph_def {" + placeholder("x", {1}) +
                                 placeholder("file", {}) + node("y", "Neg", "x") + node("z", "Abs", "y") + R"(}
        signature_def { key: 'serving_default' value {
          inputs { key: 'in' value { name: 'x:0' } } outputs { key: 'out' value { name: 'y:0' } } } } })");
    QCOMPARE(namesOf(graphOf(model), graphOf(model).inputs), Names{"x"});
    QCOMPARE(namesOf(graphOf(model), graphOf(model).outputs), Names{"y"});
    QCOMPARE(model->signatures.at(0).outputs.at(0).name, "out");
  }

  void readsTheBinaryForm() {
    const std::string graph = field(1, field(1, "node") + field(2, "Placeholder")) +
                              field(1, field(1, "y") + field(2, "Neg") + field(3, "node"));
    QCOMPARE(orderOf(graphOf(parse(graph))), (Names{"node", "y"}));
    QCOMPARE(orderOf(graphOf(parse("\x08\x01" + field(2, field(2, graph))))), (Names{"node", "y"}));
    VERIFY_FAILS_WITH(parse(graph.substr(0, graph.size() - 2)), "cut short");
  }

  void readsTextAsEditorsSaveIt() {
    QCOMPARE(orderOf(graphOf(parse("\xef\xbb\xbf# caf\xc3\xa9\r\n\r\nnode: <\r\n name: 'a' op: 'NoOp' >\r\n"))),
             Names{"a"});
  }

  void opensAGraphThatLacksANode() {
    const ModelPtr model = readGraph(node("y", "Neg", "gone:1"));
    const Subgraph& graph = graphOf(model);
    QVERIFY(!Connections(graph).producer(resolveTensor(*model, "gone:1").id));
  }

  void namesWhatIsWrong() {
    VERIFY_FAILS_WITH(parse("version: 2\njobs: none\n"),
                      "not a TFLite or Circle or ExecuTorch model or a TensorFlow graph");
    VERIFY_FAILS_WITH(parse("\x89PNG\r\n\x1a\n...."),
                      "not a TFLite or Circle or ExecuTorch model or a TensorFlow graph");
    VERIFY_FAILS_WITH(parse("node {\n name: 'a' op: 'Neg'\n inptu: 'b' }"), "line 3");
    VERIFY_FAILS_WITH(readGraph(node("a", "NoOp") + node("a", "NoOp")), "two nodes are named 'a'");
    VERIFY_FAILS_WITH(valueOf({2}, "tensor_content: 'abc'", "DT_FLOAT"),
                      "node 'c': FLOAT32[2] needs 8 bytes but has 3");
    VERIFY_FAILS_WITH(valueOf({2}, R"(tensor_content: '\001\077abc')", "DT_STRING"), "too short");
  }

  void refusesWhatIsPastALimit() {
    VERIFY_FAILS_WITH(valueOf({100000, 100000}, "float_val: 1", "DT_FLOAT"), "past the limit of 1.0 GiB");
    VERIFY_FAILS_WITH(valueOf({100000000}, "string_val: 'a'", "DT_STRING"), "past the limit of 1.0 GiB");
    VERIFY_FAILS_WITH(readGraph(constant("a", {200000000}, "") + constant("b", {200000000}, "")), "node 'b'");
    VERIFY_FAILS_WITH(readGraph(node("a", "Novel") + node("b", "Neg", "a:2000000000")), "past the limit");
    VERIFY_FAILS_WITH(readGraph(node("a", "Unpack", "", attr("num", "i: 9000000000"))), "past the limit");

    std::string text, skipped, binary;
    for (int level = 0; level < 200; ++level) {
      text = attr("f", fmt::format("func {{ {} }}", text));
      skipped = fmt::format("args {{ {} }}", skipped);
      binary = field(2, field(10, field(2, binary)));
    }
    VERIFY_FAILS_WITH(readGraph(node("a", "NoOp", "", text)), "too deep");
    VERIFY_FAILS_WITH(readGraph(node("a", "NoOp", "", "experimental_type { " + skipped + "}")), "too deep");
    VERIFY_FAILS_WITH(parse(field(1, field(1, "a") + field(2, "NoOp") + field(5, binary))), "limit of 100 levels");
  }
};

FLATLENS_TEST_SUITE(GraphDefReadingTest)

}  // namespace flatlens::test

#include "graphdef_reading_test.moc"
