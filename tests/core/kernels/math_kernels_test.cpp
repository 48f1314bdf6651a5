#include "core/ops/kernel.h"
#include "single_operator.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class MathKernelsTest : public QObject {
  Q_OBJECT

  using enum ElementType;
  using Integers = std::vector<int64_t>;

  template <typename T = float>
  static Array list(const std::vector<T>& values) {
    return Array::of<T>({static_cast<int32_t>(values.size())}, values);
  }
  static Array blank(Shape shape, ElementType type = Float32) { return Array::zeros({type, std::move(shape)}); }
  static Quantization scaled(float scale, int64_t zeroPoint = 0) { return {{scale}, {zeroPoint}}; }
  static SingleOperator pair(const std::string& type, const Array& a, const Array& b, const Record& options = {}) {
    return SingleOperator(type, options).input(a).input(b);
  }
  static Array resultOf(const SingleOperator& op) { return op.runReference().front(); }
  static Array ints(const std::vector<int32_t>& values) { return list(values); }

  static std::vector<std::string> stagesOf(const SingleOperator& op, int64_t element = 0) {
    std::vector<std::string> lines;
    op.withSetup([&](const KernelSetup& setup) {
      for (const Explanation::Stage& stage : explainElement(setup, element).stages)
        lines.push_back(fmt::format("{} {}", stage.name, stage.value));
    });
    return lines;
  }

 private slots:
  void refusesOperandsThatDoNotFit() {
    VERIFY_FAILS_WITH(resultOf(pair("ADD", blank({2, 3}), blank({2}))), "[2,3] and [2] cannot be broadcast");
    VERIFY_FAILS_WITH(resultOf(pair("MUL", blank({2}), blank({2}, Int32))), "a is FLOAT32 and b is INT32");
    VERIFY_FAILS_WITH(resultOf(pair("ADD_N", blank({2}), blank({1}))), "input 1 is FLOAT32[1]");
    VERIFY_FAILS_WITH(resultOf(pair("PRELU", blank({2}), blank({3, 2}))), "larger than its input");
    VERIFY_FAILS_WITH(resultOf(pair("LESS", blank({1}, String), blank({1}, String))), "STRING is not supported");
    VERIFY_FAILS_WITH(resultOf(pair("SELECT", blank({3}, Bool), blank({2, 3})).input(blank({2, 3}))), "first axis");
    VERIFY_FAILS_WITH(resultOf(SingleOperator("SOFTMAX").input(blank({}))), "scalar");
    VERIFY_FAILS_WITH(resultOf(SingleOperator("BITCAST").input(blank({3}, UInt8)).output(Int32)),
                      "last axis of size 4");
    VERIFY_FAILS_WITH(resultOf(SingleOperator("FAKE_QUANT").input(blank({1}))), "from 2 to 16 bits");
  }

  void refusesQuantizationThatCannotBeApplied() {
    const auto quantize = [](const Quantization& target) {
      return resultOf(SingleOperator("QUANTIZE").input(blank({2, 3})).output(Int8, target));
    };
    VERIFY_FAILS_WITH(quantize({}), "has no scale");
    VERIFY_FAILS_WITH(quantize(scaled(0)), "not a positive number");
    VERIFY_FAILS_WITH(quantize(scaled(NAN)), "not a positive number");
    VERIFY_FAILS_WITH(quantize(scaled(1, 200)), "zero point 200");
    VERIFY_FAILS_WITH(quantize({{1, 1, 1}, {0, 0, 0}, 0}), "3 scales do not fit axis 0");

    const auto apply = [](const std::string& type, const Quantization& target) {
      return resultOf(SingleOperator(type).input(list<int8_t>({-1}), scaled(1)).output(Int8, target));
    };
    VERIFY_FAILS_WITH(apply("RELU", scaled(1e-44F)), "multiplier");
    VERIFY_FAILS_WITH(apply("SOFTMAX", scaled(0.5F)), "must have the scale 0.00390625 and the zero point -128");
    VERIFY_FAILS_WITH(apply("RSQRT", scaled(1)), "element 0 of its quantized input is negative");
  }

  void refusesIntegerDivisionByZero() {
    for (const char* type : {"DIV", "FLOOR_DIV", "FLOOR_MOD"})
      VERIFY_FAILS_WITH(resultOf(pair(type, ints({1, 2}), ints({1, 0}))), "by zero");
    VERIFY_FAILS_WITH(resultOf(SingleOperator("DIV")
                                   .input(list<uint8_t>({1}), scaled(1))
                                   .input(list<uint8_t>({7}), scaled(1, 7))
                                   .output(UInt8, scaled(1))),
                      "by zero");
    VERIFY_FAILS_WITH(resultOf(pair("POW", ints({2}), ints({-1}))), "negative power");
  }

  void refusesAxesAndIdsOutOfRange() {
    const Record argMax = Record("ArgMaxOptions").setInteger("output_type", static_cast<int>(Int32));
    VERIFY_FAILS_WITH(resultOf(pair("SUM", blank({2, 3}), ints({2}))), "axis 2 does not exist");
    VERIFY_FAILS_WITH(resultOf(pair("CUMSUM", blank({2}), ints({-2}))), "axis -2 does not exist");
    VERIFY_FAILS_WITH(resultOf(pair("MEAN", blank({2}), blank({1}))), "whole numbers");
    VERIFY_FAILS_WITH(resultOf(pair("ARG_MAX", blank({2, 0}), ints({1}), argMax)), "axis 1 is empty");
    VERIFY_FAILS_WITH(resultOf(pair("TOPK_V2", blank({2}), ints({3})).output(Float32).output(Int32)), "3 of 2");
    VERIFY_FAILS_WITH(resultOf(pair("SEGMENT_SUM", blank({2}), ints({1, 0}))), "must be sorted");
    VERIFY_FAILS_WITH(resultOf(pair("UNSORTED_SEGMENT_MAX", blank({2}), ints({0, 2})).input(ints({2}))),
                      "segment id 2");
  }

  void refusesRecurrentOperandsThatDoNotFit() {
    const auto rnn = [](const Shape& recurrent, const Shape& state) {
      return resultOf(
          pair("RNN", blank({1, 3}), blank({2, 3})).input(blank(recurrent)).input(blank({2})).input(blank(state)));
    };
    VERIFY_FAILS_WITH(rnn({2, 3}, {1, 2}), "recurrent_weights must have the shape [2,2]");
    VERIFY_FAILS_WITH(rnn({2, 2}, {1, 3}), "state must hold 2 values");
    VERIFY_FAILS_WITH(rnn({2, 2}, {1, 2}), "must be a variable tensor");

    const auto fiveInputs = [](const std::string& type) {
      SingleOperator op(type);
      for (int i = 0; i < 5; ++i) op.input(blank({2, 2}));
      return resultOf(op);
    };
    VERIFY_FAILS_WITH(fiveInputs("LSTM"), "recurrent_to_input (input 5) is missing");
    VERIFY_FAILS_WITH(fiveInputs("SVDF"), "its rank 0 must divide");
  }

  void overflowingQuotientsWrap() {
    QCOMPARE(resultOf(pair("DIV", ints({INT32_MIN}), ints({-1}))).integers(), Integers{INT32_MIN});
    QCOMPARE(resultOf(pair("FLOOR_DIV", ints({INT32_MIN, -7}), ints({-1, 2}))).integers(), (Integers{INT32_MIN, -4}));
    QCOMPARE(resultOf(pair("FLOOR_MOD", ints({INT32_MIN, -7}), ints({-1, 2}))).integers(), (Integers{0, 1}));
  }

  void valuesOutOfRangeSaturate() {
    const Array wild = list({INFINITY, -1e30F, NAN});
    QCOMPARE(resultOf(SingleOperator("QUANTIZE").input(wild).output(Int8, scaled(1, -5))).integers(),
             (Integers{127, -128, -5}));
    QCOMPARE(resultOf(SingleOperator("CAST").input(wild).output(Int64)).integers(),
             (Integers{INT64_MAX, INT64_MIN, 0}));
  }

  void smallQuantizedQuotientsRoundToZero() {
    SingleOperator op("DIV");
    op.input(list<uint8_t>({0, 1, 200}), scaled(1)).input(list<uint8_t>({100}), scaled(1)).output(UInt8, scaled(1, 9));
    QCOMPARE(resultOf(op).integers(), (Integers{9, 9, 11}));
  }

  void quantizedSoftmaxTakesLongRows() {
    SingleOperator op("SOFTMAX", Record("SoftmaxOptions").setReal("beta", 1));
    op.input(blank({8192}, Int8), scaled(0.1F)).output(Int16, scaled(1.0F / 65536, INT16_MIN));
    QCOMPARE(resultOf(op).integers(), Integers(8192, INT16_MIN + 65536 / 8192));
  }

  void shortFloatsRoundTheirResults() {
    const SingleOperator sum = pair("ADD", list<Half>({Half(2048), Half(1)}), list<Half>({Half(1)}));
    QCOMPARE(resultOf(sum), list<Half>({Half(2048), Half(2)}));
    QCOMPARE(stagesOf(sum), (std::vector<std::string>{"sum 2049", "clamp 2049", "rounding 2048"}));
    QCOMPARE(
        resultOf(SingleOperator("CAST").input(list({257.0F, 259.0F})).output(BFloat16)).bytes().toVector<uint16_t>(),
        (std::vector<uint16_t>{0x4380, 0x4382}));
  }

  void explainsEachStageOfQuantizedArithmetic() {
    const auto quantized = [](const std::string& type) {
      return SingleOperator(type)
          .input(list<int8_t>({13}), scaled(0.5F, 3))
          .input(list<int8_t>({0, 5}), scaled(0.25F, -2))
          .output(Int8, scaled(0.5F, 120));
    };
    // 5 + 1.75 is 13.5 steps, and 5 * 1.75 is 17.5.
    QCOMPARE(stagesOf(quantized("ADD"), 1),
             (std::vector<std::string>{"offset of a 10", "headroom 10485760", "multiplier 5242880", "offset of b 7",
                                       "headroom 7340032", "multiplier 3670016", "shift 1835008", "sum 7077888",
                                       "multiplier 3538944", "shift 14", "zero point 134", "clamp 127"}));
    QCOMPARE(stagesOf(quantized("MUL"), 1),
             (std::vector<std::string>{"offset of a 10", "offset of b 7", "product 70", "multiplier 35", "shift 18",
                                       "zero point 138", "clamp 127"}));
    QCOMPARE(stagesOf(SingleOperator("QUANTIZE").input(list({-1.25F})).output(UInt8, scaled(0.5F, 10))),
             (std::vector<std::string>{"scale -2.5", "rounding -3", "zero point 7", "clamp 7"}));
  }

  void explainsWhichElementsWereBroadcast() {
    pair("SUB", Array::of<float>({2, 1}, {10, 20}), list({1.0F, 2.0F, 3.0F})).withSetup([](const KernelSetup& setup) {
      const Explanation explanation = explainElement(setup, 5);
      QCOMPARE(explanation.terms[0].elements[0].index, 1);
      QCOMPARE(explanation.terms[1].elements[0].index, 2);
      QCOMPARE(explanation.stages[0].detail, "20 - 3");
      QCOMPARE(explanation.result(), 17);
    });
  }
};

FLATLENS_TEST_SUITE(MathKernelsTest)

}  // namespace flatlens::test

#include "math_kernels_test.moc"
