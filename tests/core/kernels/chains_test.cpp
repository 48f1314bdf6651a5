#include <random>

#include "core/runtime/machine.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// A run takes attention, and a feed-forward block, as one chain. The reference kernels, one by one, give the expected
/// bits.
class ChainsTest : public QObject {
  Q_OBJECT

  struct Case {
    ModelPtr model;
    std::vector<ArrayPtr> inputs;
    TensorId weights;
  };

  static constexpr float infinity = std::numeric_limits<float>::infinity();
  std::mt19937 random_;

  int32_t upTo(int32_t most) { return 1 + static_cast<int32_t>(random_() % most); }

  Array floats(const Shape& shape, float largest = 2) {
    Array array = Array::zeros({ElementType::Float32, shape});
    for (float& value : array.writable<float>()) value = static_cast<float>(upTo(4001) - 2001) / 2000 * largest;
    if (upTo(8) == 1)
      array.writable<float>()[upTo(static_cast<int32_t>(array.size())) - 1] =
          std::array{infinity, NAN, 1e6F, -1e35F}[upTo(4) - 1];
    return array;
  }

  static TensorId add(ModelBuilder& builder, std::string_view type, std::vector<TensorId> inputs, const Shape& shape,
                      Record options = {}) {
    const TensorId output =
        builder.tensor(fmt::format("value {}", builder.subgraph().order.size()), {ElementType::Float32, shape});
    builder.op(type, std::move(inputs), {output}, std::move(options));
    return output;
  }

  static TensorId reshape(ModelBuilder& builder, TensorId input, const Shape& shape) {
    const Array sizes = Array::of<int32_t>({static_cast<int32_t>(shape.size())}, {shape.begin(), shape.end()});
    return add(builder, "RESHAPE", {input, builder.constant("sizes", sizes)}, shape);
  }

  Case attention(unsigned seed) {
    random_.seed(seed);
    const int32_t heads = upTo(3), rows = upTo(seed % 4 == 0 ? 200 : 5), keys = upTo(150), depth = upTo(40),
                  width = upTo(80);
    const bool turnsKeys = upTo(2) == 1, turnsValues = upTo(2) == 1;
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
    // Exporters reshape on the way, and compute the other operands when they are needed.
    const Shape square{heads, rows, keys};
    Shape shape = square;
    TensorId value = add(builder, "BATCH_MATMUL", {in[0], in[1]}, shape,
                         Record("BatchMatMulOptions").setInteger("adj_y", turnsKeys));
    if (upTo(3) == 1) value = reshape(builder, value, shape = {1, heads, rows, keys});
    if (upTo(3) == 1) in[2] = add(builder, "RELU6", {in[2]}, drawn.inputs[2]->shape());
    value = add(builder, "ADD", {value, in[2]}, shape, Record("AddOptions"));
    if (upTo(10) == 1) value = reshape(builder, value, shape = {heads, keys, rows});
    value = drawn.weights =
        add(builder, "SOFTMAX", {value}, shape, Record("SoftmaxOptions").setReal("beta", upTo(2) == 1 ? 1 : 0.001));
    if (shape != square) value = reshape(builder, value, square);
    // This is the last to read the queries, and could write over them.
    std::vector<TensorId> outputs;
    if (upTo(3) == 1)
      outputs.push_back(
          add(builder, "LOGISTIC", {add(builder, "LOGISTIC", {in[0]}, {heads, rows, depth})}, {heads, rows, depth}));
    outputs.push_back(add(builder, "BATCH_MATMUL", {value, in[3]}, {heads, rows, width},
                          Record("BatchMatMulOptions").setInteger("adj_y", turnsValues)));
    builder.outputs(outputs);
    drawn.model = builder.build();
    return drawn;
  }

  Case feedForward(unsigned seed) {
    random_.seed(seed);
    const int32_t rows = 16 * upTo(9) - upTo(2) + 1, depth = 130 + upTo(20), hidden = 130 + 2 * upTo(50);
    Case drawn{.inputs = {share(floats({rows, depth}))}};
    ModelBuilder builder;
    const auto layer = [&](TensorId input, int32_t height, int32_t length, int32_t channels) {
      return add(builder, "FULLY_CONNECTED",
                 {input, builder.constant("weights", floats({channels, length}, 0.3F)),
                  upTo(3) == 1 ? TensorId() : builder.constant("bias", floats({channels}))},
                 {height, channels},
                 Record("FullyConnectedOptions").setInteger("fused_activation_function", std::max(0, upTo(9) - 6)));
    };
    TensorId value = layer(builder.input("input", drawn.inputs[0]->arrayType()), rows, depth, hidden);
    value =
        add(builder, "GELU", {value}, {rows, hidden}, Record("GeluOptions").setInteger("approximate", upTo(5) == 1));
    const int32_t parts = upTo(8) == 1 ? 2 : 1;
    if (upTo(3) == 1) value = reshape(builder, value, {1, rows, hidden});
    builder.outputs({layer(value, rows * parts, hidden / parts, depth)});
    drawn.model = builder.build();
    return drawn;
  }

  static bool equalsItsOperators(const Case& drawn, int threads) {
    const auto outcome = [&](Machine& machine) {
      std::vector<std::vector<uint32_t>> bits;
      // With copies that only the machine holds.
      std::vector<ArrayPtr> inputs = drawn.inputs;
      for (ArrayPtr& input : inputs) input = share(input->clone());
      machine.start(SubgraphId(0), std::exchange(inputs, {}));
      machine.run();
      for (const ArrayPtr& output : machine.state().outputs) bits.push_back(bitsOf(*output));
      return std::pair(bits, machine.state().steps);
    };
    Machine plain(drawn.model, {.kernels = KernelSet::Reference}), fast(drawn.model, {.threads = threads});
    const auto expected = outcome(plain);
    return outcome(fast) == expected && outcome(fast) == expected;
  }

  static std::vector<uint32_t> bitsOf(const Array& array) {
    std::vector<uint32_t> bits(array.size());
    std::ranges::transform(array.values<float>(), bits.begin(),
                           [](float value) { return std::bit_cast<uint32_t>(std::isnan(value) ? NAN : value); });
    return bits;
  }

 private slots:
  void attentionEqualsItsOperators() {
    for (int seed = 0; seed < 300; ++seed)
      QVERIFY2(equalsItsOperators(attention(seed), 1 + seed % 3), qPrintable(QString::number(seed)));
  }

  void feedForwardEqualsItsOperators() {
    for (int seed = 0; seed < 30; ++seed)
      QVERIFY2(equalsItsOperators(feedForward(seed), 1 + seed % 3), qPrintable(QString::number(seed)));
  }

  void followsAShapeThatVaries() {
    ModelBuilder builder;
    const Shape cube{2, 2, 2};
    const TensorId x = builder.input("x", {ElementType::Float32, cube}),
                   sizes = builder.input("sizes", {ElementType::Int32, {4}});
    TensorId value = add(builder, "BATCH_MATMUL", {x, x}, cube, Record("BatchMatMulOptions"));
    value = add(builder, "SOFTMAX", {add(builder, "ADD", {value, x}, cube, Record("AddOptions"))}, cube,
                Record("SoftmaxOptions").setReal("beta", 1));
    value = add(builder, "RESHAPE", {value, sizes}, {1, 2, 2, 2});
    builder.outputs({add(builder, "BATCH_MATMUL", {value, x}, {1, 2, 2, 2}, Record("BatchMatMulOptions"))});
    Machine machine(builder.build());
    const auto shapeFor = [&](const Shape& shape) {
      return machine
          .invoke(SubgraphId(0), {share(floats(cube)), share(Array::of<int32_t>({4}, {shape.begin(), shape.end()}))})[0]
          ->shape();
    };
    QCOMPARE(shapeFor({1, 2, 2, 2}), Shape({1, 2, 2, 2}));
    QCOMPARE(shapeFor({2, 1, 2, 2}), Shape({2, 2, 2, 2}));
  }

  void keepsAValueInTheMiddleThatIsAskedFor() {
    const Case drawn = attention(1);
    const TensorRef weights{SubgraphId(0), drawn.weights};
    Machine plain(drawn.model, {.kernels = KernelSet::Reference, .kept = {weights}});
    Machine fast(drawn.model, {.kept = {weights}});
    plain.invoke(SubgraphId(0), drawn.inputs);
    fast.invoke(SubgraphId(0), drawn.inputs);
    QVERIFY(bitsOf(*fast.value(weights)) == bitsOf(*plain.value(weights)));
  }
};

FLATLENS_TEST_SUITE(ChainsTest)

}  // namespace flatlens::test

#include "chains_test.moc"
