#include "core/ops/tflite/layers/feed_forward.h"

#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/layers/stored_product.h"

namespace flatlens::fast {
namespace {

class FeedForward {
 public:
  FeedForward(std::span<const KernelSetup> chain, const simd::Routines& routines)
      : routines_(&routines),
        widening_(chain[0], 0),
        narrowing_(chain[2], chain[0].inputCount() + chain[1].inputCount()),
        activate_(geluOfFloats(chain[1], routines)) {}

  ArrayPtr operator()(std::span<const ArrayPtr> inputs, ThreadPool& threads) const {
    const int64_t width = int64_t{routines_->lanes} * routines_->panelVectors;
    const int64_t rows = widening_.product.rows, bandBytes = 4 * width * widening_.product.columns;
    const int64_t roundRows = std::min(width * threads.threadCount(), rows);
    Bytes hidden = Bytes::allocate(divideUp(roundRows, width) * bandBytes);
    Array output = Array::uninitialized({ElementType::Float32, narrowing_.product.outputShape});
    for (int64_t first = 0; first < rows; first += roundRows) {
      const int64_t count = std::min(roundRows, rows - first);
      forJobs(widening_, inputs, count, threads, [&](simd::StoredProductJob& job, int64_t row, int64_t channel) {
        const int64_t lanes = divideUp(job.rows, routines_->lanes) * routines_->lanes;
        job.input = inputs[0]->bytes().data() + (first + row) * job.inputRowStep;
        job.output = hidden.writable() + row / width * bandBytes + 4 * channel * lanes;
        job.outputInLanes = true;
        job.scratch = panelOfThread(*routines_, job.depthWords);
        routines_->multiplyRowsInLanes(job);
        activate_(job.output, job.output, job.channels * lanes);
      });
      forJobs(narrowing_, inputs, count, threads, [&](simd::StoredProductJob& job, int64_t row, int64_t channel) {
        job.input = hidden.data() + row / width * bandBytes;
        job.inputInLanes = true;
        job.output = output.writableBytes() + (first + row) * job.outputRowStep + 4 * channel;
        routines_->multiplyRowsInLanes(job);
      });
    }
    return share(std::move(output));
  }

 private:
  struct Layer {
    Layer(const KernelSetup& setup, int firstInput)
        : product(layerForm(setup).product(setup)),
          clamp(layerArithmetic(setup).realClamp),
          weights(firstInput + 1),
          bias(setup.hasInput(2) ? std::optional(firstInput + 2) : std::nullopt) {}

    MatrixProduct product;
    Clamp<float> clamp;
    int weights;
    std::optional<int> bias;
  };

  /// Gives `run` a job that lacks its input and its output, with its first row and channel.
  template <typename Run>
  void forJobs(const Layer& layer, std::span<const ArrayPtr> inputs, int64_t rows, ThreadPool& threads, Run run) const {
    const int64_t width = int64_t{routines_->lanes} * routines_->panelVectors;
    const int64_t depth = layer.product.depth, columns = layer.product.columns,
                  units = divideUp(columns, channelsPerShare);
    spread(threads, divideUp(rows, width) * units, rows * depth * columns / 8, [&](int64_t begin, int64_t end) {
      for (int64_t unit = begin, count = 0; unit < end; unit += count) {
        count = std::min(end - unit, units - unit % units);
        const int64_t row = unit / units * width, channel = unit % units * channelsPerShare;
        simd::StoredProductJob job{.storedAs = simd::StoredAs::Floats,
                                   .weights = inputs[layer.weights]->bytes().data() + 4 * channel * depth,
                                   .depthWords = depth,
                                   .channels = std::min(count * channelsPerShare, columns - channel),
                                   .channelWords = depth,
                                   .rows = std::min(width, rows - row),
                                   .inputRowStep = 4 * depth,
                                   .blockWords = depth,
                                   .bias = layer.bias ? &inputs[*layer.bias]->values<float>()[channel] : nullptr,
                                   .outputRowStep = 4 * columns,
                                   .finish = {layer.clamp.min, layer.clamp.max}};
        run(job, row, channel);
      }
    });
  }

  const simd::Routines* routines_;
  Layer widening_, narrowing_;
  FloatMap activate_;
};

bool isFloatLayerInLanes(const KernelSetup& setup, const simd::Routines& routines) {
  const auto isFloat32 = [](const Operand& operand) {
    return !operand.type || operand.type->element == ElementType::Float32;
  };
  return std::ranges::all_of(setup.operands(), isFloat32) && layerArithmetic(setup).activation <= Activation::Relu6 &&
         takesRowsInLanes(layerForm(setup).product(setup), routines);
}

}  // namespace

EvaluateChain prepareFeedForward(std::span<const KernelSetup> chain, const simd::Routines& routines) {
  if (!isFloatLayerInLanes(chain[0], routines) || !isFloatLayerInLanes(chain[2], routines) ||
      chain[0].shape(1).front() != chain[2].shape(1).back())
    return {};
  return FeedForward(chain, routines);
}

}  // namespace flatlens::fast
