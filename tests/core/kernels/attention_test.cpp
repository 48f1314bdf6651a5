#include <random>

#include "core/runtime/machine.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// A run takes attention as one chain. The reference kernels, one by one, give the expected bits.
class AttentionTest : public QObject {
  Q_OBJECT

  struct Case {
    ModelPtr model;
    std::vector<ArrayPtr> inputs;
    TensorId weights;
  };

  static Case draw(unsigned seed) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    std::mt19937 random(seed);
    const auto upTo = [&](int32_t most) { return 1 + static_cast<int32_t>(random() % most); };
    const int32_t heads = upTo(3), rows = upTo(seed % 4 == 0 ? 200 : 5), keys = upTo(150), depth = upTo(40),
                  width = upTo(80);
    const bool turnsKeys = upTo(2) == 1, turnsValues = upTo(2) == 1;
    const auto floats = [&](const Shape& shape) {
      Array array = Array::zeros({ElementType::Float32, shape});
      for (float& value : array.writable<float>()) value = static_cast<float>(upTo(4001) - 2001) / 1000;
      if (upTo(8) == 1)
        array.writable<float>()[upTo(static_cast<int32_t>(array.size())) - 1] =
            std::array{infinity, NAN, 1e6F, -1e35F}[upTo(4) - 1];
      return array;
    };
    const auto matrices = [&](int32_t height, int32_t length, bool isTurned) {
      return floats({upTo(3) == 1 ? 1 : heads, isTurned ? length : height, isTurned ? height : length});
    };
    Array mask = floats({upTo(2) == 1 ? 1 : heads, upTo(3) == 1 ? 1 : rows, keys});
    const float hidden = std::array{-infinity, std::numeric_limits<float>::lowest(), -1e4F, -50.0F}[upTo(4) - 1];
    for (int64_t first = 0, most = upTo(keys); first < mask.size(); first += keys)
      std::ranges::fill(mask.writable<float>().subspan(first, keys).subspan(std::max<int64_t>(most - upTo(3) + 1, 0)),
                        hidden);

    Case drawn{.inputs = {share(floats({heads, rows, depth})), share(matrices(depth, keys, turnsKeys)),
                          share(std::move(mask)), share(matrices(keys, width, turnsValues))}};
    ModelBuilder builder;
    std::vector<TensorId> in(drawn.inputs.size());
    for (size_t i = 0; i < in.size(); ++i) in[i] = builder.input(std::to_string(i), drawn.inputs[i]->arrayType());
    const ArrayType square{ElementType::Float32, {heads, rows, keys}};
    const TensorId scores = builder.tensor("scores", square), masked = builder.tensor("masked", square);
    const TensorId output = builder.tensor("output", {ElementType::Float32, {heads, rows, width}});
    drawn.weights = builder.tensor("weights", square);
    // As in a decoder, the keys and values are caches that have just been written to.
    for (const int cache : {1, 3}) {
      if (upTo(2) == 1) continue;
      const TensorId updated = builder.tensor(fmt::format("cache {}", cache), drawn.inputs[cache]->arrayType());
      drawn.inputs.push_back(share(floats({1, 1, 1})));
      const TensorId update = builder.input(fmt::format("update {}", cache), drawn.inputs.back()->arrayType());
      builder.op(
          "DYNAMIC_UPDATE_SLICE",
          {in[cache], update, builder.constant(fmt::format("end {}", cache), Array::of<int32_t>({3}, {0, 999, 999}))},
          {updated});
      in[cache] = updated;
    }
    builder.op("BATCH_MATMUL", {in[0], in[1]}, {scores}, Record("BatchMatMulOptions").setInteger("adj_y", turnsKeys));
    builder.op("ADD", {scores, in[2]}, {masked}, Record("AddOptions"));
    builder.op("SOFTMAX", {masked}, {drawn.weights},
               Record("SoftmaxOptions").setReal("beta", upTo(2) == 1 ? 1 : 0.001));
    builder.op("BATCH_MATMUL", {drawn.weights, in[3]}, {output},
               Record("BatchMatMulOptions").setInteger("adj_y", turnsValues));
    builder.outputs({output});
    drawn.model = builder.build();
    return drawn;
  }

  static std::vector<uint32_t> bitsOf(const Array& array) {
    std::vector<uint32_t> bits(array.size());
    std::ranges::transform(array.values<float>(), bits.begin(),
                           [](float value) { return std::bit_cast<uint32_t>(std::isnan(value) ? NAN : value); });
    return bits;
  }

 private slots:
  void equalsItsOperators() {
    for (unsigned seed = 0; seed < 300; ++seed) {
      const Case drawn = draw(seed);
      Machine plain(drawn.model, {.kernels = KernelSet::Reference});
      Machine fast(drawn.model, {.threads = 1 + static_cast<int>(seed % 3)});
      QVERIFY2(
          bitsOf(*fast.invoke(SubgraphId(0), drawn.inputs)[0]) == bitsOf(*plain.invoke(SubgraphId(0), drawn.inputs)[0]),
          qPrintable(QString::number(seed)));
      QCOMPARE(fast.state().steps, plain.state().steps);
    }
  }

  void keepsAValueInTheMiddleThatIsAskedFor() {
    const Case drawn = draw(1);
    const TensorRef weights{SubgraphId(0), drawn.weights};
    Machine plain(drawn.model, {.kernels = KernelSet::Reference, .kept = {weights}});
    Machine fast(drawn.model, {.kept = {weights}});
    plain.invoke(SubgraphId(0), drawn.inputs);
    fast.invoke(SubgraphId(0), drawn.inputs);
    QVERIFY(bitsOf(*fast.value(weights)) == bitsOf(*plain.value(weights)));
  }
};

FLATLENS_TEST_SUITE(AttentionTest)

}  // namespace flatlens::test

#include "attention_test.moc"
