#include <numeric>

#include "core/kernels/simd/instruction_sets.h"
#include "random_operators.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class FastKernelsTest : public QObject {
  Q_OBJECT

  /// Every bit must agree, except those that tell one NaN from another.
  static std::string firstDifference(const Array& found, const Array& expected) {
    if (found == expected) return {};
    if (found.arrayType() != expected.arrayType()) return "the type is " + found.arrayType().text();
    for (int64_t i = 0; i < found.size(); ++i) {
      const double a = found.number(i);
      const double b = expected.number(i);
      if (std::isnan(a) ? !std::isnan(b) : a != b || std::signbit(a) != std::signbit(b))
        return fmt::format("element {} is {}, not {}", i, a, b);
    }
    return {};
  }

 private slots:
  void equalTheReference_data() {
    QTest::addColumn<QString>("type");
    for (const char* type : {"CONV_2D",
                             "DEPTHWISE_CONV_2D",
                             "TRANSPOSE_CONV",
                             "FULLY_CONNECTED",
                             "BATCH_MATMUL",
                             "AVERAGE_POOL_2D",
                             "MAX_POOL_2D",
                             "RESIZE_BILINEAR",
                             "ADD",
                             "SUB",
                             "MUL",
                             "DIV",
                             "SQUARED_DIFFERENCE",
                             "PRELU",
                             "RELU",
                             "LOGISTIC",
                             "GELU",
                             "SOFTMAX",
                             "SQRT",
                             "MEAN",
                             "SUM",
                             "QUANTIZE",
                             "DEQUANTIZE",
                             "CAST",
                             "TRANSPOSE",
                             "ARG_MAX",
                             "ARG_MIN"})
      QTest::newRow(type) << type;
  }

  void equalTheReference() {
    QFETCH(QString, type);
    const int rounds = std::max(100, qEnvironmentVariableIntValue("FLATLENS_TEST_ROUNDS"));
    int covered = 0;
    for (int seed = 0; seed < rounds; ++seed) {
      const SingleOperator op = RandomOperators(seed).next(type.toStdString());
      const Array expected = op.runReference().front();
      for (const std::string_view target : simd::instructionSets())
        for (const int threads : {1, 2 + seed % 6}) {
          const auto found =
              op.run([&](const KernelSetup& setup) { return prepareFastKernel(setup, target); }, threads);
          if (found.empty()) continue;
          covered += target == "portable" && threads == 1 ? 1 : 0;
          const std::string difference = firstDifference(found.front(), expected);
          QVERIFY2(
              difference.empty(),
              fmt::format("seed {}, {}, {} threads, {}: {}", seed, target, threads, op.text(), difference).c_str());
        }
    }
    // A transposed convolution with a stride above its filter's size is left to the reference kernel.
    QVERIFY2(covered > rounds * (type == "TRANSPOSE_CONV" ? 0.3 : 0.85), qPrintable(QString::number(covered)));
  }

  void functionsEqualTheReferenceAtEveryMagnitude() {
    Array sweep = Array::uninitialized({ElementType::Float32, {1 << 18}});
    uint32_t bits = 0;
    for (float& value : sweep.writable<float>()) value = std::bit_cast<float>(bits += 16381);
    for (const char* type : {"GELU", "LOGISTIC"}) {
      const SingleOperator op = SingleOperator(type).input(sweep);
      const Array expected = op.runReference().front();
      for (const std::string_view target : simd::instructionSets()) {
        const auto found = op.run([&](const KernelSetup& setup) { return prepareFastKernel(setup, target); });
        QCOMPARE(firstDifference(found.front(), expected), "");
      }
    }
  }

  void sumsEqualTheReferenceForEveryPairOfBytes() {
    Array rows = Array::uninitialized({ElementType::Int8, {256, 1}});
    std::iota(rows.writable<int8_t>().begin(), rows.writable<int8_t>().end(), INT8_MIN);
    RandomOperators random(0);
    const auto quantization = [&](int32_t exponents) {
      Quantization result;
      result.scales = {std::ldexp(random.between(1000, 1999) / 1000.0F, -random.between(0, exponents))};
      result.zeroPoints = {random.between(INT8_MIN, INT8_MAX)};
      return result;
    };
    for (int round = 0; round < std::max(100, qEnvironmentVariableIntValue("FLATLENS_TEST_ROUNDS")); ++round) {
      const int32_t exponents = round % 4 == 0 ? 12 : 1;
      const char* type = round % 3 == 0 ? "SUB" : "ADD";
      SingleOperator op(type, Record(opSpec(type).options));
      op.input(rows, quantization(exponents)).input(rows.reshaped({256}), quantization(exponents));
      op.output(ElementType::Int8, quantization(exponents));
      const Array expected = op.runReference().front();
      for (const std::string_view target : simd::instructionSets()) {
        const auto found = op.run([&](const KernelSetup& setup) { return prepareFastKernel(setup, target); });
        QCOMPARE(firstDifference(found.at(0), expected), "");
      }
    }
  }

  void refuseATargetThatDoesNotExist() {
    const SingleOperator op = RandomOperators(0).next("ADD");
    VERIFY_FAILS_WITH(op.run([](const KernelSetup& setup) { return prepareFastKernel(setup, "mmx"); }),
                      "this CPU runs only");
  }
};

FLATLENS_TEST_SUITE(FastKernelsTest)

}  // namespace flatlens::test

#include "fast_kernels_test.moc"
