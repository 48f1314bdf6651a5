#include "core/ops/cost.h"
#include "core/ops/kernel.h"
#include "core/runtime/machine.h"
#include "random_operators.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class LayerKernelsTest : public QObject {
  Q_OBJECT

  using enum ElementType;
  using FloatList = std::vector<float>;

  static Array zeros(Shape shape, ElementType type = Float32) { return Array::zeros({type, std::move(shape)}); }
  static Record strided(std::string_view table, int stride = 1) {
    return Record(table).setInteger("stride_h", stride).setInteger("stride_w", stride);
  }
  static SingleOperator conv(const Array& input, const Array& filter,
                             const Record& options = strided("Conv2DOptions")) {
    return SingleOperator("CONV_2D", options).input(input).input(filter);
  }
  static FloatList floatsOf(const Array& array) { return array.bytes().toVector<float>(); }
  static int64_t costOf(const SingleOperator& op) {
    int64_t cost = 0;
    op.withSetup([&](const KernelSetup& setup) { cost = multiplyAccumulates(setup, {setup.outputArrayType()}); });
    return cost;
  }

 private slots:
  void explanationsEndInTheOutput_data() {
    QTest::addColumn<QString>("type");
    for (const char* type : {"CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "CONV_3D", "CONV_3D_TRANSPOSE",
                             "FULLY_CONNECTED", "BATCH_MATMUL", "AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"})
      QTest::newRow(type) << type;
  }

  void explanationsEndInTheOutput() {
    QFETCH(QString, type);
    for (unsigned seed = 0; seed < 60; ++seed) {
      RandomOperators random(seed);
      const SingleOperator op = random.next(type.toStdString());
      const Array output =
          op.run([](const KernelSetup& setup) { return prepareKernel(setup, KernelSet::Fast); }).front();
      op.withSetup([&](const KernelSetup& setup) {
        for (int draw = 0; draw < 5; ++draw) {
          const int64_t element = random.between(0, static_cast<int32_t>(output.size()) - 1);
          const Explanation explanation = explainElement(setup, element);
          const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
          QVERIFY2(same(explanation.result(), output.number(element)), op.text().c_str());
          for (const Explanation::Term& term : explanation.terms)
            for (const Explanation::Element& used : term.elements)
              QVERIFY(same(used.value, setup.value(used.input).number(used.index)));
        }
      });
    }
  }

  void explainsEachRoundingOfAQuantizedProduct() {
    SingleOperator op("FULLY_CONNECTED");
    op.input(Array::of<int8_t>({1, 2}, {4, -6}), {{0.5F}, {1}})
        .input(Array::of<int8_t>({1, 2}, {5, 3}), {{0.25F}, {0}});
    op.input(Array::of<int32_t>({1}, {17})).output(Int8, {{1}, {126}});
    op.withSetup([](const KernelSetup& setup) {
      const Explanation explanation = explainElement(setup, 0);
      QCOMPARE(explanation.terms.size(), 2U);
      QCOMPARE(explanation.terms[0].contribution, 15);
      QCOMPARE(explanation.terms[1].contribution, -21);
      std::string stages;
      for (const Explanation::Stage& stage : explanation.stages)
        stages += fmt::format("{} {}; ", stage.name, stage.value);
      // 11 / 8 would round to 1, but 11 / 2 rounds to 6 first.
      QCOMPARE(stages, "accumulator -6; bias 11; multiplier 6; shift 2; zero point 128; clamp 127; ");
    });
  }

  void refusesOperandsThatDoNotFit() {
    const Array image = zeros({1, 4, 4, 3});
    const Array filter = zeros({2, 3, 3, 3});
    VERIFY_FAILS_WITH(conv(image, zeros({2, 3, 3, 2})).runReference(), "has 3 channels but its filter takes 2");
    VERIFY_FAILS_WITH(conv(zeros({4, 4, 3}), filter).runReference(), "must have rank 4");
    VERIFY_FAILS_WITH(conv(image, filter).input(zeros({3})).runReference(), "its bias has the shape [3]");
    VERIFY_FAILS_WITH(conv(image, filter, strided("Conv2DOptions", 0)).runReference(), "its stride is 0");
    VERIFY_FAILS_WITH(
        conv(image, zeros({2, 9, 9, 3}), strided("Conv2DOptions").setInteger("padding", 1)).runReference(),
        "spans 9 elements");
    VERIFY_FAILS_WITH(
        conv(image, filter, strided("Conv2DOptions").setInteger("dilation_h_factor", INT32_MAX)).runReference(),
        "not a possible size");
    VERIFY_FAILS_WITH(conv(image, zeros({2, 3, 3, 3}, Int8)).runReference(), "weights have no scale");
    VERIFY_FAILS_WITH(conv(image, zeros({2, 3, 3, 3}, Int16)).runReference(), "cannot multiply FLOAT32 by INT16");
    VERIFY_FAILS_WITH(SingleOperator("FULLY_CONNECTED").input(zeros({5})).input(zeros({2, 3})).runReference(),
                      "does not fit weights");
    VERIFY_FAILS_WITH(
        SingleOperator("FULLY_CONNECTED").input(zeros({3})).input(zeros({2, 3}, Int8), {{1, 1, 1}}).runReference(),
        "3 scales");
    VERIFY_FAILS_WITH(SingleOperator("BATCH_MATMUL").input(zeros({2, 3})).input(zeros({2, 3})).runReference(),
                      "cannot be multiplied");
    VERIFY_FAILS_WITH(SingleOperator("RESIZE_BILINEAR").input(image).input(zeros({2}, Int32)).runReference(),
                      "must be positive");
    VERIFY_FAILS_WITH(SingleOperator("MAX_POOL_2D", strided("Pool2DOptions")).input(image).runReference(),
                      "window has the size 0");
  }

  /// LiteRT has no kernel for 8-bit blocks. These inputs span a byte's range, so quantizing them loses nothing.
  void blockwiseInt8WeightsHaveAScaleForEachBlock() {
    ModelBuilder builder;
    const TensorId scales = builder.constant("scales", Array::of<float>({2, 2}, {0.5F, 2, 1, 0.25F}));
    Record blocks("BlockwiseQuantization");
    blocks.setInteger("scales", scales.value).setInteger("zero_points", -1).setInteger("block_size", 2);
    const Quantization quantization{.rest = Record("tflite.QuantizationParameters").setTable("details", blocks)};
    const TensorId weights =
        builder.constant("weights", Array::of<int8_t>({2, 4}, {100, -128, 3, 127, 1, 2, -90, 4}), quantization);
    const TensorId output = builder.tensor("y", {Float32, {1, 2}});
    builder.op("FULLY_CONNECTED", {builder.input("x", {Float32, {1, 4}}), weights}, {output});
    builder.outputs({output});
    for (const KernelSet kernels : {KernelSet::Fast, KernelSet::Reference}) {
      Machine machine(builder.build(), {.kernels = kernels});
      const ArrayPtr y =
          machine.invoke(builder.model().mainSubgraph(), {share(Array::of<float>({1, 4}, {-55, 200, 7, 1}))})[0];
      QCOMPARE(floatsOf(*y), (FloatList{0.5F * (-5500 - 25600) + 2 * (21 + 127), (-55 + 400) + 0.25F * (-630 + 4)}));
    }
  }

  void anEmptyBatchGivesAnEmptyOutput() {
    QCOMPARE(conv(zeros({0, 4, 4, 3}), zeros({2, 3, 3, 3})).runReference()[0].shape(), (Shape{0, 4, 4, 2}));
  }

  void unpoolingReturnsValuesToWhereArgmaxFoundThem() {
    const std::vector<int32_t> options{1, 2, 2, 2, 2, 0};
    const std::vector<Array> pooled = SingleOperator("CUSTOM:MaxPoolingWithArgmax2D")
                                          .customOptions(options)
                                          .input(Array::of<float>({1, 2, 4, 1}, {1, 9, 2, 3, 4, 5, 8, 8}))
                                          .output(Float32)
                                          .output(Float32)
                                          .runReference();
    QCOMPARE(floatsOf(pooled[0]), (FloatList{9, 8}));
    QCOMPARE(floatsOf(pooled[1]), (FloatList{1.1F, 2.1F}));
    const auto unpool = [&](const Array& indices) {
      return floatsOf(SingleOperator("CUSTOM:MaxUnpooling2D")
                          .customOptions(options)
                          .input(pooled[0])
                          .input(indices)
                          .runReference()[0]);
    };
    QCOMPARE(unpool(pooled[1]), (FloatList{0, 9, 0, 0, 0, 0, 8, 0}));
    QCOMPARE(unpool(Array::of<int32_t>({1, 1, 2, 1}, {1, 6})), (FloatList{0, 9, 0, 0, 0, 0, 8, 0}));
    VERIFY_FAILS_WITH(unpool(Array::of<float>({1, 1, 2, 1}, {0, 4})), "outside its output");
    VERIFY_FAILS_WITH(unpool(Array::of<int32_t>({1, 1, 2, 1}, {0, -1})), "outside its output");
  }

  void aRecurrentLayerCountsItsMatricesForEachStep() {
    ModelBuilder builder;
    const OperatorRef ref{builder.model().mainSubgraph(), builder.op("UNIDIRECTIONAL_SEQUENCE_RNN", {}, {})};
    const Tensor tensor;
    const OutputTypes types{
        {Float32, {2, 7, 5}}, {Float32, {3, 5}}, {Float32, {3, 3}}, {Float32, {3}}, {Float32, {2, 3}}};
    std::vector<Operand> operands(types.size());
    std::ranges::transform(types, operands.begin(), [&](const ArrayType& type) { return Operand{&tensor, &type}; });
    const OpContext context(builder.model(), ref, opSpec("UNIDIRECTIONAL_SEQUENCE_RNN"), operands);
    QCOMPARE(multiplyAccumulates(context, {{Float32, {2, 7, 3}}}), 2 * 7 * (3 * 5 + 3 * 3));
  }

  void countsMultiplyAccumulates() {
    const Array image = zeros({2, 8, 8, 3});
    QCOMPARE(costOf(conv(image, zeros({5, 3, 3, 3}), strided("Conv2DOptions", 2))), 2 * 4 * 4 * 5 * 27);
    QCOMPARE(costOf(SingleOperator("DEPTHWISE_CONV_2D", strided("DepthwiseConv2DOptions"))
                        .input(image)
                        .input(zeros({1, 3, 3, 6}))),
             2 * 8 * 8 * 6 * 9);
    QCOMPARE(costOf(SingleOperator("TRANSPOSE_CONV", strided("TransposeConvOptions", 2))
                        .input(Array::of<int32_t>({4}, {2, 16, 16, 5}))
                        .input(zeros({5, 2, 2, 3}))
                        .input(image)),
             2 * 16 * 16 * 5 * 3);
    QCOMPARE(costOf(SingleOperator("BATCH_MATMUL").input(image).input(zeros({3, 7}))), 2 * 8 * 8 * 3 * 7);
    QCOMPARE(costOf(SingleOperator("BCQ_FULLY_CONNECTED")
                        .input(zeros({32, 2}))
                        .input(zeros({14}))
                        .input(zeros({14, 1}, Int32))
                        .input(zeros({7}))
                        .input(Array::of<int32_t>({1, 2}, {2, 7}))),
             7 * 32 * 2);
    QCOMPARE(costOf(SingleOperator("ADD").input(image).input(image)), 0);
  }
};

FLATLENS_TEST_SUITE(LayerKernelsTest)

}  // namespace flatlens::test

#include "layer_kernels_test.moc"
