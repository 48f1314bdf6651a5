#include "core/formats/model_file.h"
#include "core/model/references.h"
#include "core/tools/edit/edit.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class ManyPortsTest : public QObject {
  Q_OBJECT

  static constexpr SubgraphId main{0};

  /// Three RELUs side by side, from inputs that are all called "x" to outputs that are all called "y".
  static Model sideBySide() {
    const ArrayType type{ElementType::Int8, {1}};
    const Quantization halves{{0.5F}, {0}};
    ModelBuilder builder;
    for (int i = 0; i < 3; ++i) {
      const TensorId x = builder.input("x", type, halves), y = builder.tensor("y", type, halves);
      builder.op("RELU", {x}, {y});
      builder.subgraph().outputs.push_back(y);
    }
    return *applyEdit(builder.model(), {{"add-signature", "s"}});
  }

  static QString notesOf(const Model& model, const Edit& edit) {
    QString notes;
    for (const std::vector<EditResult> results = performEdits(model, std::vector{edit});
         const EditNote& note : results.back().notes)
      notes += QString::fromStdString(note.text);
    return notes;
  }

 private slots:
  void floatPortsComeAndGo() {
    const Model original = sideBySide();
    const ModelPtr floating = applyEdit(original, {{"float-io"}});
    const Subgraph& subgraph = floating->subgraphs[main];
    QCOMPARE(subgraph.order.size(), 9);
    for (int i = 0; i < 3; ++i) {
      QCOMPARE(subgraph.operators[subgraph.order[i]].type(), "QUANTIZE");
      QCOMPARE(subgraph.tensors[subgraph.inputs[i]].type, ElementType::Float32);
      QVERIFY(floating->signatures[0].outputs[i].tensor == subgraph.outputs[i]);
    }
    for (const char* name : {"x_quantized", "x_quantized_1", "y_quantized_2"}) resolveTensor(*floating, name);
    const ModelPtr stripped = applyEdit(*floating, {{"strip-io"}});
    QVERIFY(stripped->subgraphs[main].order == original.subgraphs[main].order);
    QVERIFY(stripped->subgraphs[main].inputs == original.subgraphs[main].inputs);
    QVERIFY(stripped->subgraphs[main].outputs == original.subgraphs[main].outputs);
    QCOMPARE(stripped->subgraphs[main].tensors[TensorId(5)].name, "y");
  }

  void notesWhatMightSurprise() {
    Model model = sideBySide();
    QCOMPARE(notesOf(model, {{"rename-tensor", "t:1", "x"}}), "t:0:1 'x': t:0:0 has that name too");
    QCOMPARE(notesOf(model, {{"rename-tensor", "t:1", "z"}}), "");
    QVERIFY(notesOf(model, {{"move-output", "t:5", "0"}}).contains("signatures go by name"));
    model.edit(TensorRef{main, TensorId(0)}).shapeSignature = {-1};
    QVERIFY(notesOf(model, {{"resize-input", "t:0", "4"}}).contains("stays dynamic"));
    QCOMPARE(notesOf(model, {{"extract", "--from", "t:2"}}), "the part has 1 operator, 1 input and 1 output");
    const ModelPtr digits = openModelFile(sourcePath("resources/samples/digits_float.tflite")).model;
    VERIFY_FAILS_WITH(notesOf(*digits, {{"resize-input", "picture", "1,28,28,3"}}), "for 1 channels, not for 3");
  }
};

FLATLENS_TEST_SUITE(ManyPortsTest)

}  // namespace flatlens::test

#include "many_ports_test.moc"
