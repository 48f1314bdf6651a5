#include "core/ops/tflite/shape/reshape_sizes.h"
#include "core/tools/check/validator.h"
#include "core/tools/edit/edit.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class ResizeTest : public QObject {
  Q_OBJECT

  /// x, and then a RESHAPE to each shape in turn, whose outputs are named y0, y1 and so on.
  static ModelPtr reshapes(const Shape& input, const std::vector<Shape>& shapes) {
    ModelBuilder b;
    TensorId value = b.input("x", {ElementType::Float32, input});
    for (size_t i = 0; i < shapes.size(); ++i) {
      const TensorId sizes = b.constant("", Array::of<int32_t>({static_cast<int32_t>(shapes[i].size())}, shapes[i]));
      const TensorId result = b.tensor(fmt::format("y{}", i), {ElementType::Float32, {}});
      b.op("RESHAPE", {std::exchange(value, result), sizes}, {result});
    }
    b.outputs({value});
    return b.build();
  }

  static QString resized(const ModelPtr& model, const std::string& shape) {
    const ModelPtr edited = applyEdit(*model, {{"resize-input", "x", shape}});
    QStringList shapes;
    const Subgraph& main = edited->subgraphs[SubgraphId(0)];
    for (const OperatorId op : main.order)
      shapes.append(shapeText(main.tensors[main.operators[op].outputs[0]].shape).c_str());
    return checkModel(*edited).empty() ? shapes.join(' ') : "has problems";
  }

 private slots:
  void theBatchIsFoundAgainAfterItWasMerged() {
    QCOMPARE(resized(reshapes({1, 7, 7, 8}, {{49, 8}, {1, 49, 8}, {1, -1}}), "4,7,7,8"), "[196,8] [4,49,8] [4,392]");
    QCOMPARE(resized(reshapes({2, 6}, {{12}, {2, 2, 3}}), "5,6"), "[30] [5,2,3]");
  }

  void aResolutionGoesToTheAxesThatHeldIt() {
    QCOMPARE(resized(reshapes({1, 4, 4, 6}, {{1, 32, 3}, {1, 96}}), "1,8,4,6"), "[1,64,3] [1,192]");
    QCOMPARE(resized(reshapes({1, 4, 4, 6}, {{1, 4, 4, 2, 3}}), "2,5,7,6"), "[2,5,7,2,3]");
  }

  void aSizeThatIsSplitBlocks() {
    VERIFY_FAILS_WITH(resized(reshapes({1, 16, 3}, {{1, 4, 4, 3}}), "1,64,3"), "op:0:0 (RESHAPE) blocks the resize");
    QCOMPARE(resized(reshapes({1, 16, 3}, {{1, -1, 4, 3}}), "1,64,3"), "[1,16,4,3]");
    VERIFY_FAILS_WITH(resized(reshapes({4, 3}, {{2, 2, 3}}), "8,3"), "blocks the resize");
  }

  void aTimeMajorBatchStaysInside() {
    const auto merged = batchAfterReshape({5, 1, 8}, {.axis = 1}, 1, {5, 8}, SIZE_MAX);
    QVERIFY(merged && merged->axis == 0);
    const auto apart = batchAfterReshape({5, 3}, *merged, 1, {5, 1, 3}, SIZE_MAX);
    QVERIFY(apart && apart->axis == 1);
  }

  void aSharedShapeIsPatchedForOneReaderOnly() {
    ModelBuilder b;
    const TensorId sizes = b.constant("sizes", Array::of<int32_t>({2}, {1, 6}));
    for (const std::string name : {"x", "other"}) {
      const TensorId result = b.tensor(name + "_flat", {ElementType::Float32, {1, 6}});
      b.op("RESHAPE", {b.input(name, {ElementType::Float32, {1, 2, 3}}), sizes}, {result});
      b.subgraph().outputs.push_back(result);
    }
    QCOMPARE(resized(b.build(), "3,2,3"), "[3,6] [1,6]");
  }

  void theLastReaderOfASharedShapeKeepsIt() {
    ModelBuilder b;
    const TensorId x = b.input("x", {ElementType::Float32, {1, 2, 3}});
    const TensorId sizes = b.constant("sizes", Array::of<int32_t>({2}, {1, 6}));
    for (int reader = 0; reader < 3; ++reader)
      b.op("RESHAPE", {x, sizes}, {b.subgraph().outputs.emplace_back(b.tensor("", {ElementType::Float32, {1, 6}}))});
    QCOMPARE(resized(b.build(), "3,2,3"), "[3,6] [3,6] [3,6]");
    const ModelPtr edited = applyEdit(b.model(), {{"resize-input", "x", "3,2,3"}});
    const Subgraph& main = edited->subgraphs[SubgraphId(0)];
    QStringList names;
    for (const OperatorId op : main.order) names.append(main.tensors[main.operators[op].inputs[1]].name.c_str());
    QCOMPARE(names.join(' '), "sizes/for_op_0 sizes/for_op_1 sizes");
  }
};

FLATLENS_TEST_SUITE(ResizeTest)

}  // namespace flatlens::test

#include "resize_test.moc"
