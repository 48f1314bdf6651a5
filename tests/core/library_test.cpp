#include <QTemporaryDir>

#include "core/api/flatlens.h"
#include "core/base/files.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// The installed header. install_test.sh builds a program against it.
class LibraryTest : public QObject {
  Q_OBJECT

  using Reals = std::vector<double>;
  using Texts = std::vector<std::string>;

  QTemporaryDir folder_;

  std::string path(const char* name) const { return folder_.filePath(name).toStdString(); }

  api::Model opened(ModelBuilder& builder) const {
    writeFile(path("model.tflite"), fileBytes(builder.model()));
    return api::Model::open(path("model.tflite"));
  }

  /// sum = x + (1, -2), where each stands for 0.5 * (stored - 3).
  api::Model adder() const {
    const Quantization halves{.scales = {0.5}, .zeroPoints = {3}};
    ModelBuilder builder;
    const TensorId x = builder.input("x", {ElementType::Int8, {2}}, halves);
    const TensorId offset = builder.constant("offset", Array::of<int8_t>({2}, {5, -1}), halves);
    const TensorId sum = builder.tensor("sum", {ElementType::Int8, {2}}, halves);
    builder.op("ADD", {x, offset}, {sum}, Record("AddOptions"));
    builder.outputs({sum});
    return opened(builder);
  }

 private slots:
  void takesThePixelRangeThatAModelLacks() {
    ModelBuilder builder;
    builder.outputs({builder.input("x", {ElementType::Float32, {1, 112, 112, 1}})});
    const api::Interpreter interpreter(opened(builder));
    const std::string picture = sourcePath("resources/samples/digit.png");
    VERIFY_FAILS_WITH(interpreter.readInput(0, picture), "what range its pixels have");
    QCOMPARE(interpreter.readInput(0, picture, {{127.5}, {127.5}}).reals().at(0), -1);
  }

  void describesTheGraph() {
    const api::Model model = adder();
    QCOMPARE(model.format(), "tflite");
    const api::SubgraphInfo graph = model.subgraphs().at(0);
    QCOMPARE(graph.outputs, Texts{"t:0:2"});
    QCOMPARE(graph.tensors.at(1).name, "offset");
    QVERIFY(graph.tensors.at(1).isConstant && !graph.tensors.at(0).isConstant);
    QCOMPARE(graph.operators.at(0).type, "ADD");
    QCOMPARE(graph.operators.at(0).inputs, (Texts{"t:0:0", "t:0:1"}));
    QCOMPARE(graph.operators.at(0).options.at("fused_activation_function"), "NONE");
    QCOMPARE(model.tensor("sum").zeroPoints, std::vector<int64_t>{3});
    QCOMPARE(model.constant("offset").reals(), (Reals{1, -2}));
    VERIFY_FAILS_WITH(model.constant("x"), "is not a constant");
    VERIFY_FAILS_WITH(api::Model::open(path("absent")), "cannot read");
  }

  void checkFindsAnError() {
    QVERIFY(std::ranges::none_of(adder().check(), &api::Problem::isError));
    ModelBuilder builder;
    const TensorId constant = builder.constant("short", Array::of<float>({1}, {1}));
    builder.subgraph().tensors.edit(constant).shape = {2};
    builder.outputs({constant});
    QVERIFY(std::ranges::any_of(opened(builder).check(), [](const api::Problem& problem) {
      return problem.isError && problem.code == "buffer-too-short" && problem.where == "t:0:0";
    }));
  }

  void runsOnRealsBytesAndFiles() {
    api::Interpreter interpreter(adder());
    QCOMPARE(interpreter.inputs().at(0).name, "x");
    QCOMPARE(interpreter.outputs().at(0).name, "sum");
    const int8_t stored[] = {8, 4};
    writeFile(path("x.csv"), Bytes::copyOf("2.5,0.5\n"));
    for (const api::Value& x : {api::Value::ofReals({2}, Reals{2.5, 0.5}), interpreter.readInput(0, path("x.csv")),
                                api::Value::ofBytes("INT8", {2}, std::as_bytes(std::span(stored)))}) {
      const api::Value sum = interpreter.invoke({x}).at(0);
      QCOMPARE(sum.type(), "INT8");
      QCOMPARE(sum.reals(), (Reals{3.5, -1.5}));
      QCOMPARE(static_cast<int>(sum.bytes()[0]), 10);
    }
  }

  void refusesWhatDoesNotFit() {
    api::Interpreter interpreter(adder());
    const std::byte three[3] = {};
    VERIFY_FAILS_WITH(interpreter.invoke({}), "takes 1 input, not 0");
    VERIFY_FAILS_WITH(interpreter.invoke({api::Value::ofReals({1}, Reals{1})}), "expected INT8[2]");
    VERIFY_FAILS_WITH(interpreter.readInput(1, "x.csv"), "there is no input 1");
    VERIFY_FAILS_WITH(api::Interpreter(adder(), "absent"), "absent");
    VERIFY_FAILS_WITH(api::Value::ofBytes("INT8", {2}, three), "takes 2 bytes, not 3");
    VERIFY_FAILS_WITH(api::Value::ofStrings({2}, Texts{"a"}), "the shape needs 2");
    VERIFY_FAILS_WITH(api::Value::ofStrings({1}, Texts{"a"}).reals(), "STRING");
    QCOMPARE(api::Value::ofStrings({2}, Texts{"a", "bc"}).strings(), (Texts{"a", "bc"}));
  }

  void anEditLeavesTheOriginal() {
    const api::Model model = adder();
    model.edited("set-option op:0 fused_activation_function RELU\r\nrename-tensor sum y\r\n").save(path("relu.tflite"));
    const api::Model saved = api::Model::open(path("relu.tflite"));
    QCOMPARE(saved.tensor("t:2").name, "y");
    QCOMPARE(api::Interpreter(saved).invoke({api::Value::ofReals({2}, Reals{1, 1})}).at(0).reals(), (Reals{2, 0}));
    model.save(path("same.tflite"));
    QVERIFY(readFile(path("same.tflite")) == readFile(path("model.tflite")));
    VERIFY_FAILS_WITH((void)model.edited("rename-tensor absent y"), "absent");
  }

  void anEditThatCausesAnErrorIsRefused() {
    const api::Model digits = api::Model::open(sourcePath("resources/samples/digits_float.tflite"));
    VERIFY_FAILS_WITH((void)digits.edited("set-option op:0 stride_w 0"), "the edits cause an error");
  }
};

FLATLENS_TEST_SUITE(LibraryTest)

}  // namespace flatlens::test

#include "library_test.moc"
