#include "core/tools/check/validator.h"

#include <QJsonArray>
#include <QTemporaryDir>

#include "core/base/files.h"
#include "core/formats/flatbuffer/records.h"
#include "core/model/references.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/tools/edit/edit.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class ValidatorTest : public QObject {
  Q_OBJECT

  static constexpr SubgraphId main{0};

  /// t:0 x, t:1 bias, t:2 sum = x + bias, t:3 y = RELU(sum), t:4 = WHILE(y) over subgraphs 1 and 2.
  static Model validModel() {
    const ArrayType row{ElementType::Float32, {1, 4}};
    ModelBuilder b;
    const TensorId x = b.input("x", row);
    const TensorId bias = b.constant("bias", Array::of<float>({1, 4}, {1, 2, 3, 4}));
    const TensorId sum = b.tensor("sum", row), y = b.tensor("y", row), z = b.tensor("z", row);
    b.op("ADD", {x, bias}, {sum});
    b.op("RELU", {sum}, {y});
    b.op("WHILE", {y}, {z},
         Record("WhileOptions").setInteger("cond_subgraph_index", 1).setInteger("body_subgraph_index", 2));
    b.outputs({z});
    b.beginSubgraph("cond");
    b.input("c", row);
    b.outputs({b.constant("stop", Array::of<bool>({}, {false}))});
    b.beginSubgraph("body");
    const TensorId in = b.input("in", row), out = b.tensor("out", row);
    b.op("NEG", {in}, {out});
    b.outputs({out});
    return b.model();
  }

  static Tensor& tensor(Model& model, int id) { return model.edit(TensorRef{main, TensorId(id)}); }
  static Operator& op(Model& model, int id) { return model.edit(OperatorRef{main, OperatorId(id)}); }
  static QString briefly(const Problem& problem) {
    return QString::fromStdString(
        fmt::format("{} {} {}", severityName(problem.severity), problem.code, locationText(problem.where)));
  }
  static QStringList problemsOf(const Model& model) {
    QStringList lines;
    for (const Problem& problem : checkModel(model)) lines.append(briefly(problem));
    return lines;
  }

 private slots:
  void findsNothingInAValidModel() { QCOMPARE(problemsOf(validModel()), QStringList()); }

  void findsEachDefectAndItsFixMendsIt() {
    struct Case {
      const char* expected;
      bool fixable;
      void (*damage)(Model&);
    };
    const Case cases[] = {
        {"error cycle op:0:0", false, [](Model& m) { op(m, 0).inputs[0] = TensorId(3); }},
        {"error wrong-order op:0:1", true,
         [](Model& m) {
           m.subgraphs.edit(main).order = {OperatorId(1), OperatorId(0), OperatorId(2)};
         }},
        {"error dangling-tensor t:0:1", true, [](Model& m) { tensor(m, 1).buffer = {}; }},
        {"error written-twice t:0:2", false, [](Model& m) { op(m, 1).outputs[0] = TensorId(2); }},
        {"error written-twice t:0:2", true, [](Model& m) { tensor(m, 2).buffer = tensor(m, 1).buffer; }},
        {"error missing-tensor op:0:1", false, [](Model& m) { op(m, 1).inputs[0] = TensorId(99); }},
        {"error arity op:0:0", false, [](Model& m) { op(m, 0).inputs.pop_back(); }},
        {"error type-mismatch op:0:0", true, [](Model& m) { tensor(m, 2).type = ElementType::Int32; }},
        {"error operand-mismatch op:0:0", false,
         [](Model& m) {
           tensor(m, 0).shape = {1, 3};
         }},
        {"warning stale-shape t:0:2", true, [](Model& m) { tensor(m, 2).shape = {7}; }},
        {"error bad-shape t:0:0", false,
         [](Model& m) {
           tensor(m, 0).shape = {-5, 4};
         }},
        {"error buffer-too-short t:0:1", false,
         [](Model& m) {
           tensor(m, 1).shape = {2, 4};
         }},
        {"warning buffer-too-long t:0:1", false,
         [](Model& m) {
           tensor(m, 1).shape = {1, 1};
         }},
        {"error variable-with-data t:0:1", true, [](Model& m) { tensor(m, 1).isVariable = true; }},
        {"error quantization-count t:0:1", false,
         [](Model& m) {
           tensor(m, 1).quantization = {{1, 1, 1}, {0, 0, 0}, 1};
         }},
        {"error quantization-axis t:0:1", false,
         [](Model& m) {
           tensor(m, 1).quantization = {{1, 1}, {0, 0}, 2};
         }},
        {"error missing-subgraph op:0:2", false,
         [](Model& m) { op(m, 2).options.setInteger("body_subgraph_index", 9); }},
        {"error recursion op:0:2", false, [](Model& m) { op(m, 2).options.setInteger("body_subgraph_index", 0); }},
        {"error call-mismatch op:0:2", false, [](Model& m) { m.subgraphs.edit(SubgraphId(2)).outputs.clear(); }},
        {"error call-mismatch op:0:2", false,
         [](Model& m) { m.subgraphs.edit(SubgraphId(1)).outputs = {TensorId(0)}; }},
        {"error unknown-operator op:0:1", false, [](Model& m) { op(m, 1).code = makeOperatorCode("RMS_NORM"); }},
        {"warning dead-operator op:0:0", true, [](Model& m) { op(m, 1).inputs[0] = TensorId(0); }},
        {"warning unused-subgraph sg:3", true, [](Model& m) { m.subgraphs.add({}); }},
        {"error bad-signature model", true,
         [](Model& m) {
           m.signatures.push_back({"lost", SubgraphId(7)});
         }},
    };
    for (const Case& test : cases) {
      Model model = validModel();
      test.damage(model);
      const std::vector<Problem> problems = checkModel(model);
      const auto found = std::ranges::find(problems, QString(test.expected), briefly);
      QVERIFY2(found != problems.end(), qPrintable(test.expected + (" is not among " + problemsOf(model).join("; "))));
      QCOMPARE(!found->fix.empty(), test.fixable);
      if (test.fixable) QCOMPARE(problemsOf(*applyEdit(model, {found->fix})), QStringList());
    }
  }

  void findsExactlyTheCallsThatLeadBack() {
    // 1 to 3 form a ring, which 0 enters twice and which leaves for 5, as 4 does.
    const std::vector<std::vector<int>> callees{{1, 4, 2}, {2}, {5, 3}, {1}, {5}, {}};
    ModelBuilder b;
    for (size_t caller = 0; caller < callees.size(); ++caller) {
      if (caller > 0) b.beginSubgraph("");
      for (const int callee : callees[caller])
        b.op("CALL", {}, {}, Record("CallOptions").setInteger("subgraph", callee));
    }
    QCOMPARE(problemsOf(b.model()).filter("recursion"),
             (QStringList{"error recursion op:1:0", "error recursion op:2:1", "error recursion op:3:0"}));
  }

  void onlyWarnsOfSizesThatARunMayChange() {
    Model model = validModel();
    tensor(model, 0).shape = {1, 3};
    tensor(model, 0).shapeSignature = {1, -1};
    QCOMPARE(problemsOf(model), QStringList{"warning operand-mismatch op:0:0"});
  }

  void followsShapesThatTheModelComputes() {
    ModelBuilder b;
    const TensorId x = b.input("x", {ElementType::Float32, {2, 3}}),
                   like = b.input("like", {ElementType::Float32, {7}});
    const TensorId shape = b.tensor("shape", {ElementType::Int32, {1}}), y = b.tensor("y", {ElementType::Float32, {6}});
    b.op("SHAPE", {like}, {shape}, Record("ShapeOptions").setInteger("out_type", 2));
    b.op("RESHAPE", {x, shape}, {y});
    b.outputs({y});
    QCOMPARE(problemsOf(b.model()), QStringList{"error operand-mismatch op:0:1"});
  }

  void findsMisalignedDataOnlyInAFile() {
    const ModelFile file = parseModelFile(fileBytes(validModel()));
    QVERIFY(checkModel(*file.model, file).empty());
    const auto problemsAfter = [&](const std::string& lead) {
      const Bytes shifted = Bytes::copyOf(lead + std::string(file.bytes.text()));
      ModelFile moved = parseModelFile(shifted.from(lead.size()));
      if (!checkModel(*moved.model).empty()) throw Error("a model by itself has no alignment");
      moved.bytes = shifted;
      return checkModel(*moved.model, moved);
    };
    QVERIFY(problemsAfter("1234").empty());
    QCOMPARE(briefly(problemsAfter("12").at(0)), "warning misaligned-buffer t:0:1");
  }

  void acceptsCompressedTensorsAlsoAfterRenumbering() {
    ModelBuilder b;
    const ArrayType row{ElementType::Float32, {8}};
    b.constant("unused", Array::of<float>({1}, {9}));
    const TensorId packed = b.constant("packed", Array::of<uint8_t>({1}, {0x55})), sum = b.tensor("sum", row);
    b.subgraph().tensors.edit(packed).type = row.element;
    b.subgraph().tensors.edit(packed).shape = row.shape;
    b.op("ADD", {b.input("x", row), packed}, {sum});
    b.outputs({sum});
    const Bytes table = Bytes::copyOf(std::vector<float>{-1, 1});
    Record entry("compression.LutTensor");
    entry.setInteger("tensor", packed.value).setInteger("value_buffer", b.model().buffers.add({.data = table}).value);
    const Record root = Record("compression.Metadata")
                            .setTables("subgraphs", {Record("compression.Subgraph").setTables("lut_tensors", {entry})});
    b.model().metadata.push_back(
        {"COMPRESSION_METADATA", b.model().buffers.add({.data = buildFlatbuffer(root, nullptr)})});

    const ModelPtr saved = parseModelFile(fileBytes(*applyEdit(b.model(), {{"prune"}}))).model;
    QVERIFY(checkModel(*saved).empty());
    QCOMPARE(saved->buffers.size(), 4U);
    QVERIFY(saved->buffers[compressedTensors(*saved).at(resolveTensor(*saved, "packed"))].data == table);
  }

  void checkReportsInJsonWithItsStatus() {
    const QTemporaryDir folder;
    Model model = validModel();
    tensor(model, 1).shape = {2, 4};
    saveModel(folder.filePath("m.tflite").toStdString(), model);
    const ProgramResult result = runFlatlens({"check", folder.filePath("m.tflite"), "--json"});
    QCOMPARE(result.status, 1);
    const QJsonObject first = result.json()["problems"].toArray()[0].toObject();
    QCOMPARE(first["code"].toString() + ' ' + first["where"].toString(), "buffer-too-short t:0:1");
    QCOMPARE(runFlatlens({"check", QString::fromStdString(sourcePath("resources/samples/digits_int8.tflite"))}).status,
             0);
  }

  void theManualListsEveryVerb() {
    std::string manual;
    for (const char* page : {"docs/guide/editing.md", "docs/guide/adapting.md"})
      manual += readFile(sourcePath(page)).text();
    for (const EditVerb& verb : editVerbs())
      QVERIFY2(manual.find(fmt::format("`{}", verb.name)) != std::string::npos, std::string(verb.name).c_str());
  }
};

FLATLENS_TEST_SUITE(ValidatorTest)

}  // namespace flatlens::test

#include "validator_test.moc"
