#include "core/analysis/tensor_statistics.h"

#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class TensorStatisticsTest : public QObject {
  Q_OBJECT

 private slots:
  void leavesNanAndInfinityOutOfTheMoments() {
    const TensorStatistics found = tensorStatistics(Array::of<float>({7}, {NAN, 0, 2, -INFINITY, 4, 6, INFINITY}));
    QCOMPARE(found.nans, 1);
    QCOMPARE(found.infinities, 2);
    QCOMPARE(found.zeros, 1);
    QCOMPARE(found.min, 0.0);
    QCOMPARE(found.max, 6.0);
    QCOMPARE(found.mean, 3.0);
    QCOMPARE(found.deviation, std::sqrt(5.0));
    QCOMPARE(tensorStatistics(Array::of<float>({1}, {NAN})).finite(), 0);
    QCOMPARE(tensorStatistics(Array::of<float>({0}, {})).saturatedShare(), 0.0);
  }

  void keepsItsPrecisionOverALargeOffset() {
    constexpr int count = 10'001;
    std::vector<double> ramp(count);
    std::iota(ramp.begin(), ramp.end(), 1e12);
    const TensorStatistics found = tensorStatistics(Array::of({count}, ramp));
    QCOMPARE(found.mean, 1e12 + 5000);
    QVERIFY(std::abs(found.deviation - std::sqrt((1.0 * count * count - 1) / 12)) < 1e-3);
  }

  void describesRealValuesAndCountsSaturationAsStored() {
    ModelBuilder builder;
    const Array stored = Array::of<int8_t>({2, 2}, {-128, 2, 127, 127});
    const TensorId id = builder.constant("w", stored, {{0.5F, 2.0F}, {2, 0}, 0});
    const RealValues real(builder.model(), {SubgraphId(0), id}, stored);
    const TensorStatistics found = tensorStatistics(real);
    QCOMPARE(found.min, -65.0);
    QCOMPARE(found.max, 254.0);
    QCOMPARE(found.zeros, 1);
    QCOMPARE(found.saturatedShare(), 0.75);
    QCOMPARE(histogram(real, -100, 300, 4).counts, (std::vector<int64_t>{1, 1, 0, 2}));
  }

  void binsIncludeTheUpperEnd() {
    const Array values = Array::of<float>({7}, {-1, 0, 0.9F, 1, 2, 2.5F, NAN});
    QCOMPARE(histogram(values, 0, 2, 2).counts, (std::vector<int64_t>{2, 2}));
    QCOMPARE(histogram(values, 1, 1, 2).counts, (std::vector<int64_t>{1, 0}));
    QCOMPARE(histogram(Array::of<double>({2}, {-1e308, 1e308}), -1e308, 1e308, 2).counts, (std::vector<int64_t>{1, 1}));
  }

  void takesMagnitudesAndRefusesStrings() {
    QCOMPARE(tensorStatistics(Array::of<std::complex<float>>({1}, {{3, -4}})).max, 5.0);
    const std::vector<std::string> words{"a"};
    VERIFY_FAILS_WITH(tensorStatistics(Array::ofStrings({1}, words)), "has no numbers");
  }
};

FLATLENS_TEST_SUITE(TensorStatisticsTest)

}  // namespace flatlens::test

#include "tensor_statistics_test.moc"
