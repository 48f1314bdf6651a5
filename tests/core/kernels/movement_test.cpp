#include <numeric>

#include <flatbuffers/flexbuffers.h>

#include "core/runtime/machine.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {
namespace {

Array blank(Shape shape) { return Array::zeros({ElementType::Float32, std::move(shape)}); }
Array wholes(const std::vector<int32_t>& values) { return Array::of({toDimension(std::ssize(values))}, values); }
Array wholes(Shape shape, const std::vector<int32_t>& values) { return Array::of(std::move(shape), values); }
Array whole(int32_t value) { return wholes({}, {value}); }
Array texts(const std::vector<std::string>& values) {
  return Array::ofStrings({toDimension(std::ssize(values))}, values);
}
Record withField(std::string_view table, std::string_view field, int64_t value) {
  return Record(table).setInteger(field, value);
}

/// One operator whose operands all are inputs of the model.
struct LoneOperator {
  std::string type;
  std::vector<Array> inputs;
  Record options;
  std::vector<ElementType> outputs{ElementType::Float32};
  Bytes customOptions;

  ModelPtr model() const {
    ModelBuilder builder;
    std::vector<TensorId> operands;
    std::vector<TensorId> results;
    operands.reserve(inputs.size());
    results.reserve(outputs.size());
    for (const Array& input : inputs) operands.push_back(builder.input("in", input.arrayType()));
    for (const ElementType output : outputs) results.push_back(builder.tensor("out", {output, {}}));
    const OperatorId id = builder.op(type, operands, results, options);
    builder.subgraph().operators.edit(id).customOptions = customOptions;
    builder.outputs(results);
    return builder.build();
  }

  Array run() const {
    std::vector<ArrayPtr> values;
    std::ranges::transform(inputs, std::back_inserter(values), share);
    return *Machine(model()).invoke(SubgraphId(0), values)[0];
  }

  /// What the rule gives when only the values of `known` inputs are there.
  Shape shapeKnowing(const std::set<int>& known) const {
    const ModelPtr built = model();
    std::vector<Operand> operands;
    operands.reserve(inputs.size());
    for (int i = 0; i < std::ssize(inputs); ++i)
      operands.push_back({&(*built)[TensorRef{SubgraphId(0), TensorId(i)}], &inputs[i].arrayType(),
                          known.contains(i) ? &inputs[i] : nullptr, known.contains(i)});
    return inferOutputs({*built, {SubgraphId(0), OperatorId(0)}, opSpec(type), operands})[0].shape;
  }
};

}  // namespace

class MovementTest : public QObject {
  Q_OBJECT

  static void refuses(const char* text, const LoneOperator& op) { VERIFY_FAILS_WITH(op.run(), text); }

 private slots:
  void refusesShapesThatDoNotFit() {
    refuses("cannot take the shape [4,-1]", {"RESHAPE", {blank({2, 3}), wholes({4, -1})}});
    refuses("more than one -1", {"RESHAPE", {blank({2, 3}), wholes({-1, -1})}});
    refuses("names axis 1 twice", {"TRANSPOSE", {blank({2, 3}), wholes({1, -1})}});
    refuses("cannot be joined", {"CONCATENATION", {blank({2, 3}), blank({2, 4})}});
    refuses("cannot be joined", {"CONCATENATION", {blank({2, 3}), blank({2})}});
    refuses("is INT32 but", {"CONCATENATION", {blank({1}), wholes({1})}});
    refuses("values_count is 3", {"PACK", {blank({2}), blank({2})}, withField("PackOptions", "values_count", 3)});
    refuses("does not split into the sizes [5]",
            {"SPLIT_V", {blank({4}), wholes({5}), whole(0)}, withField("SplitVOptions", "num_splits", 1)});
    refuses("cannot be stretched", {"BROADCAST_TO", {blank({2, 3}), wholes({1, 3})}});
    refuses("must not be negative", {"PAD", {blank({2}), wholes({1, 2}, {-1, 0})}});
    refuses("too short to mirror 2", {"MIRROR_PAD", {blank({2}), wholes({1, 2}, {2, 0})}, Record("MirrorPadOptions")});
    refuses("does not divide", {"SPACE_TO_BATCH_ND", {blank({1, 3, 1}), wholes({2}), wholes({1, 2}, {0, 0})}});
    refuses("cannot be cropped", {"BATCH_TO_SPACE_ND", {blank({2, 1, 1}), wholes({2}), wholes({1, 2}, {2, 1})}});
    refuses("block_size", {"DEPTH_TO_SPACE", {blank({1, 1, 1, 4})}});
    refuses("power of two", {"RFFT2D", {blank({2, 2}), wholes({2, 3})}});
    refuses("slice_sizes has 0 numbers",
            {"STABLEHLO_GATHER",
             {blank({3}), wholes({0})},
             Record("StablehloGatherOptions").setIntegers("start_index_map", {0}).setIntegers("offset_dims", {0})});
  }

  void refusesIndicesOutside() {
    refuses("index 2 is outside axis 0", {"GATHER", {blank({2, 3}), wholes({0, 2})}});
    refuses("index -1 is outside axis 0", {"GATHER", {blank({2, 3}), wholes({-1})}});
    refuses("index 3 is outside axis 1", {"GATHER_ND", {blank({2, 3}), wholes({0, 3})}});
    refuses("index 4 is outside axis 0", {"SCATTER_ND", {wholes({1, 1}, {4}), blank({1}), wholes({4})}});
    refuses("index 4 is outside axis 0", {"SPARSE_TO_DENSE", {wholes({4}), wholes({4}), blank({}), blank({})}});
    refuses("id 2 is outside", {"EMBEDDING_LOOKUP", {wholes({2}), blank({2, 3})}});
    refuses("size 2 from 2 does not fit", {"SLICE", {blank({3}), wholes({2}), wholes({2})}});
    refuses("stride 0 is zero", {"STRIDED_SLICE", {blank({3}), wholes({0}), wholes({2}), wholes({0})}});
    const std::vector<Array> pastTheEnd{blank({3}), wholes({3}), wholes({2}), wholes({1})};
    refuses("outside an axis", {"STRIDED_SLICE", pastTheEnd, withField("StridedSliceOptions", "shrink_axis_mask", 1)});
    refuses("does not fit in [3]", {"STRIDED_SLICE", pastTheEnd, withField("StridedSliceOptions", "offset", 1)});
    refuses("length 4 does not fit",
            {"REVERSE_SEQUENCE", {blank({1, 3}), wholes({4})}, withField("ReverseSequenceOptions", "seq_dim", 1)});
  }

  void refusesWhatIsTooLarge() {
    constexpr int32_t most = INT32_MAX;
    refuses("not a possible size", {"TILE", {blank({2}), wholes({most})}});
    refuses("not a possible size", {"PAD", {blank({2}), wholes({1, 2}, {most, most})}});
    refuses("too many elements", {"FILL", {wholes({most, most, most}), blank({})}});
    refuses("past the limit", {"FILL", {wholes({most, 8}), blank({})}});
    refuses("too many strings", {"FILL", {wholes({most}), texts({"a"})}, {}, {ElementType::String}});
    refuses("too many steps", {"RANGE", {whole(-most), whole(most), whole(1)}});
    refuses("do not lead", {"RANGE", {whole(0), whole(1), whole(0)}});
  }

  void passesOverHugeEmptyTensorsAtOnce() {
    const Array empty = blank({1 << 28, 1 << 27, 0});
    const Record lastAxis = withField("ConcatenationOptions", "axis", 2);
    QCOMPARE((LoneOperator{"CONCATENATION", {empty, empty}, lastAxis}.run()), empty);
    QCOMPARE((LoneOperator{"GATHER", {empty, wholes({})}, withField("GatherOptions", "axis", 2)}.run()), empty);
    QCOMPARE((LoneOperator{"REVERSE_V2", {empty, wholes({1})}}.run()), empty);
  }

  void asksOnlyForValuesThatDecideTheShape() {
    QCOMPARE((LoneOperator{"SLICE", {blank({9}), wholes({2}), wholes({4})}}.shapeKnowing({2})), Shape{4});
    QCOMPARE((LoneOperator{"GATHER", {blank({9, 2}), wholes({1, 2, 3})}}.shapeKnowing({})), (Shape{3, 2}));
    const LoneOperator row{"STRIDED_SLICE",
                           {blank({9, 2}), wholes({4}), wholes({5}), wholes({1})},
                           withField("StridedSliceOptions", "shrink_axis_mask", 1)};
    QCOMPARE(row.shapeKnowing({3}), Shape{2});
    const LoneOperator toTheEnd{"SLICE", {blank({9}), wholes({2}), wholes({-1})}};
    QVERIFY_THROWS_EXCEPTION(ValueNotKnown, toTheEnd.shapeKnowing({2}));
  }

  void anOpenEndIsNoOffset() {
    const Record options = withField("StridedSliceOptions", "offset", 1).setInteger("end_mask", 1);
    const LoneOperator rest{
        "STRIDED_SLICE", {wholes({5, 6, 7, 8}), wholes({1}), wholes({0}), wholes({1})}, options, {ElementType::Int32}};
    QCOMPARE(rest.run(), wholes({6, 7, 8}));
  }

  void transposesAndPadsAcrossTheEdgesOfTiles() {
    for (const int32_t height : {3, 16, 38, 70})
      for (const int32_t width : {2, 16, 33, 68}) {
        std::vector<int32_t> numbers(size_t{2} * height * width);
        std::iota(numbers.begin(), numbers.end(), 1);
        const Array input = wholes({2, height, width}, numbers);
        std::vector<int32_t> turned(numbers.size()), padded(size_t{2} * (height + 2) * (width + 1));
        for (int32_t i = 0; i < std::ssize(numbers); ++i) {
          const int32_t plane = i / width / height, y = i / width % height, x = i % width;
          turned[(plane * width + x) * height + y] = padded[(plane * (height + 2) + y + 1) * (width + 1) + x] = i + 1;
        }
        const auto run = [&](const char* type, const Array& how) {
          return LoneOperator{type, {input, how}, {}, {ElementType::Int32}}.run();
        };
        QVERIFY(run("TRANSPOSE", wholes({0, 2, 1})) == wholes({2, width, height}, turned));
        QVERIFY(run("PAD", wholes({3, 2}, {0, 0, 1, 1, 0, 1})) == wholes({2, height + 2, width + 1}, padded));
      }
  }

  void reshapeSharesItsBytes() {
    const LoneOperator reshape{"RESHAPE", {blank({2, 3}), wholes({6})}};
    QVERIFY(reshape.run().bytes().data() == reshape.inputs[0].bytes().data());
  }

  void unseededRandomNumbersRepeatFromRunToRun() {
    const LoneOperator draw{"RANDOM_UNIFORM", {wholes({8})}};
    Machine machine(draw.model());
    const Array first = *machine.invoke(SubgraphId(0), {share(draw.inputs[0])})[0];
    QCOMPARE(first, draw.run());
    QVERIFY(*machine.invoke(SubgraphId(0), {share(draw.inputs[0])})[0] != first);
  }

  /// The example in TensorFlow's documentation of `to_hash_bucket_fast`.
  void hashesStringsIntoBuckets() {
    const auto withNodeDef = [](const std::string& nodeDef) {
      flexbuffers::Builder builder;
      builder.Vector([&] {
        builder.String("StringToHashBucketFast");
        builder.String(nodeDef);
      });
      builder.Finish();
      return LoneOperator{"CUSTOM:FlexStringToHashBucketFast",
                          {texts({"Hello", "TensorFlow", "2.x"})},
                          {},
                          {ElementType::Int64},
                          Bytes::copyOf(builder.GetBuffer())};
    };
    const std::string threeBuckets = "\x2a\x11\x0a\x0bnum_buckets\x12\x02\x18\x03";
    QCOMPARE(withNodeDef(threeBuckets).run().integers(), (std::vector<int64_t>{0, 2, 2}));
    refuses("damaged", withNodeDef(threeBuckets.substr(0, 9)));
    refuses("num_buckets is missing", withNodeDef(""));
  }

  void refusesDamagedDetectionOptions() {
    const std::vector<Array> inputs{blank({1, 2, 4}), blank({1, 2, 3}), blank({2, 4})};
    const std::vector<ElementType> outputs(4, ElementType::Float32);
    refuses("not a FlexBuffer map",
            {"CUSTOM:TFLite_Detection_PostProcess", inputs, {}, outputs, Bytes::copyOf("junk")});
  }
};

FLATLENS_TEST_SUITE(MovementTest)

}  // namespace flatlens::test

#include "movement_test.moc"
