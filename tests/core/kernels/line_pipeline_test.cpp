#include "core/runtime/line_pipeline.h"

#include <random>

#include "core/ops/tflite/layers/window.h"
#include "core/runtime/machine.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// From its second run on, a machine takes large images through layers by lines. The reference kernels give the bits.
class LinePipelineTest : public QObject {
  Q_OBJECT

  /// Random convolutions and margins, one after the other.
  class Stack {
   public:
    Stack(unsigned seed, ElementType element) : random_(seed), image_{element, {1, 60 + upTo(60), 0, 0}} {
      image_.shape[3] = upTo(2) == 1 ? 16 : 4 + upTo(20);
      image_.shape[2] = (isFloat(element) ? 150'000 : 600'000) / image_.shape[1] / image_.shape[3];
      input = share(values(image_));
      images = {builder_.input("input", image_, scaled(1))};
      addLayer(true);
      for (int count = upTo(3); count > 0; --count) upTo(3) == 1 ? addMargin() : addLayer(upTo(2) == 1);
      builder_.outputs({images.back()});
      model = builder_.build();
    }

    Array values(const ArrayType& type) {
      Array array = Array::zeros(type);
      if (isFloat(type.element))
        for (float& value : array.writable<float>()) value = static_cast<float>(upTo(2001) - 1001) / 1000;
      else
        std::generate_n(array.writableBytes(), array.size(), [&] { return upTo(127) + 129 * (upTo(2) - 1); });
      return array;
    }

    ModelPtr model;
    ArrayPtr input;
    std::vector<TensorId> images, filters;
    std::vector<ArrayType> types;  ///< of the images after the first

   private:
    int32_t upTo(int32_t most) { return 1 + static_cast<int32_t>(random_() % most); }

    Quantization scaled(float scale, bool isFilter = false) const {
      if (isFloat(image_.element)) return {};
      return {{scale}, {image_.element == ElementType::UInt8 ? 120 : isFilter ? 0 : -7}};
    }

    void add(std::string_view type, std::vector<TensorId> inputs, Record options) {
      inputs.insert(inputs.begin(), images.back());
      images.push_back(builder_.tensor(fmt::format("image {}", images.size()), image_, scaled(1)));
      types.push_back(image_);
      builder_.op(type, std::move(inputs), {images.back()}, std::move(options));
    }

    void addMargin() {
      const std::vector<int32_t> sizes{0, 0, upTo(20) - 1, upTo(20) - 1, upTo(3) - 1, upTo(3) - 1, 0, 0};
      image_.shape[1] += sizes[2] + sizes[3];
      image_.shape[2] += sizes[4] + sizes[5];
      add("PAD", {builder_.constant("margins", Array::of({4, 2}, sizes))}, Record("PadOptions"));
    }

    void addLayer(bool isDepthwise) {
      const int32_t size = isDepthwise ? 1 + upTo(4) : 2 * upTo(2) - 1, dilation = upTo(4) == 1 ? 2 : 1;
      const int32_t stride = filters.empty() ? 1 : upTo(2), inputs = image_.shape[3];
      const int32_t outputs = isDepthwise ? inputs : upTo(2) == 1 ? 16 : 8 + upTo(12);
      const bool isSame = upTo(2) == 1;
      for (const int axis : {1, 2})
        image_.shape[axis] = slideWindow(image_.shape[axis], size, stride, dilation, isSame).output;
      image_.shape[3] = outputs;
      const Array filter = values({image_.element, {isDepthwise ? 1 : outputs, size, size, inputs}});
      filters.push_back(builder_.constant("filter", filter, scaled(0.002F, true)));
      Record options(isDepthwise ? "DepthwiseConv2DOptions" : "Conv2DOptions");
      options.setInteger("stride_h", stride).setInteger("stride_w", stride).setInteger("padding", !isSame);
      options.setInteger("dilation_h_factor", dilation).setInteger("dilation_w_factor", dilation);
      add(isDepthwise ? "DEPTHWISE_CONV_2D" : "CONV_2D", {filters.back()}, options);
    }

    std::mt19937 random_;
    ArrayType image_;
    ModelBuilder builder_;
  };

  static Bytes outputOf(Machine& machine, const Stack& stack) {
    return machine.invoke(SubgraphId(0), {stack.input})[0]->bytes();
  }

 private slots:
  void equalsItsOperators() {
    using enum ElementType;
#ifdef FLATLENS_SANITIZED
    constexpr unsigned cases = 12;
#else
    constexpr unsigned cases = 30;
#endif
    unsigned large = 0;
    for (unsigned seed = 0; seed < cases; ++seed) {
      const Stack stack(seed, std::array{Float32, Int8, UInt8}[seed % 3]);
      const int threads = 1 + static_cast<int>(seed % 2);
      large += outgrowsCache(stack.types[0], ThreadPool(threads));
      Machine plain(stack.model, {.kernels = KernelSet::Reference});
      Machine fast(stack.model, {.threads = threads});
      outputOf(fast, stack);
      QVERIFY2(outputOf(fast, stack) == outputOf(plain, stack), qPrintable(QString::number(seed)));
      QCOMPARE(fast.state().steps, plain.state().steps);
    }
    QVERIFY(large > cases * 3 / 4);
  }

  void keepsAnImageInTheMiddleThatIsAskedFor() {
    const Stack stack(1, ElementType::Float32);
    const TensorRef middle{SubgraphId(0), stack.images[1]};
    Machine fast(stack.model, {.kept = {middle}});
    outputOf(fast, stack);
    const Bytes oneByOne = fast.value(middle)->bytes();
    outputOf(fast, stack);
    QVERIFY(fast.value(middle) && fast.value(middle)->bytes() == oneByOne);
  }

  void followsAReplacedFilter() {
    Stack stack(1, ElementType::Float32);
    const TensorRef filter{SubgraphId(0), stack.filters.back()};
    const ArrayPtr other = share(stack.values((*stack.model)[filter].arrayType()));
    Machine plain(stack.model, {.kernels = KernelSet::Reference}), fast(stack.model);
    const Bytes before = outputOf(fast, stack);
    for (Machine* machine : {&plain, &fast}) machine->setValue(filter, other);
    const Bytes after = outputOf(fast, stack);
    QVERIFY(after != before && after == outputOf(plain, stack));
  }
};

FLATLENS_TEST_SUITE(LinePipelineTest)

}  // namespace flatlens::test

#include "line_pipeline_test.moc"
