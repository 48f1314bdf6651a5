#include "core/ops/tflite/layers/attention.h"

#include <cmath>

#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/tflite/layers/layer_arithmetic.h"

namespace flatlens::fast {
namespace {

enum Link : uint8_t { Scoring, Masking, Normalizing, Mixing };
enum ChainInput : uint8_t { Queries = 0, Keys = 1, Mask = 3, Values = 6 };

MatrixProduct productOf(const KernelSetup& setup) { return layerForm(setup).product(setup); }

simd::Finish finishWithin(Clamp<float> clamp) { return {clamp.min, clamp.max}; }

class Attention {
 public:
  Attention(std::span<const KernelSetup> chain, const simd::Routines& routines)
      : routines_(&routines),
        scoring_(productOf(chain[Scoring])),
        mixing_(productOf(chain[Mixing])),
        productFinish_(finishWithin(layerArithmetic(chain[Scoring]).realClamp)),
        maskFinish_(finishWithin(chain[Masking].realLimits(Activation::None))),
        beta_(static_cast<float>(chain[Normalizing].options().real("beta"))),
        maskBatches_(chain[Masking].shape(1)) {
    maskBatches_.insert(maskBatches_.begin(), scoring_.outputShape.size() - maskBatches_.size(), 1);
    maskBatches_.pop_back();
    maskRows_ = maskBatches_.back();
    maskBatches_.pop_back();
  }

  ArrayPtr operator()(std::span<const ArrayPtr> inputs, ThreadPool& threads) const {
    // The scores of this many rows stay in the cache, and repay turning the keys.
    constexpr int64_t blockRows = 96;
    const std::vector<int64_t> visible = visibleKeys(inputs, threads);
    Array output = Array::uninitialized({ElementType::Float32, mixing_.outputShape});
    const int64_t blocks = divideUp(scoring_.rows, blockRows), units = scoring_.batches() * blocks;
    spread(threads, units, scoring_.batches() * (scoring_.rows + 32) * std::ranges::max(visible) * scoring_.depth / 4,
           [&](int64_t begin, int64_t end) {
             for (int64_t unit = begin; unit < end; ++unit) {
               const int64_t first = unit % blocks * blockRows;
               attend(inputs, visible, unit / blocks, first, std::min(blockRows, scoring_.rows - first), output);
             }
           });
    return share(std::move(output));
  }

 private:
  int64_t maskRow(int64_t batch, int64_t row) const {
    return scoring_.matrixOf(maskBatches_, batch) * maskRows_ + row % maskRows_;
  }

  /// For each row of the mask. A score that lies far enough below another gets the weight 0, which adds nothing as long
  /// as its value is finite.
  std::vector<int64_t> visibleKeys(std::span<const ArrayPtr> inputs, ThreadPool& threads) const {
    const auto bound = [&](ChainInput input) { return boundOfFloats(*inputs[input], *routines_); };
    const float largestScore = static_cast<float>(scoring_.depth) * bound(Queries) * bound(Keys);
    const float cutoff = -(4 * largestScore + 256 / beta_);
    std::vector<int64_t> visible(inputs[Mask]->size() / scoring_.columns, scoring_.columns);
    if (!(cutoff > -1e30F) || !std::isfinite(bound(Values))) return visible;
    spread(threads, std::ssize(visible), inputs[Mask]->size() / 4, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        visible[row] = routines_->unmaskedLength(inputs[Mask]->bytes().data() + 4 * row * scoring_.columns,
                                                 scoring_.columns, cutoff);
    });
    return visible;
  }

  void attend(std::span<const ArrayPtr> inputs, std::span<const int64_t> visible, int64_t batch, int64_t first,
              int64_t rows, Array& output) const {
    int64_t keys = 0;
    for (int64_t row = first; row < first + rows; ++row) keys = std::max(keys, visible[maskRow(batch, row)]);
    const int64_t rowStep = divideUp(4 * keys, Bytes::alignment) * Bytes::alignment;
    Bytes scores = Bytes::allocate(rows * rowStep);
    const int64_t queryRow = scoring_.matrixOf(scoring_.inputBatches, batch) * scoring_.rows + first;
    multiply(scoring_, *inputs[Keys], batch,
             {.depthWords = scoring_.depth,
              .channels = keys,
              .input = inputs[Queries]->bytes().data() + 4 * queryRow * scoring_.depth,
              .rows = rows,
              .inputRowStep = int64_t{4} * scoring_.depth,
              .output = scores.writable(),
              .outputRowStep = rowStep});
    for (int64_t row = 0; row < rows; ++row) {
      uint8_t* line = scores.writable() + row * rowStep;
      const uint8_t* mask = inputs[Mask]->bytes().data() + 4 * maskRow(batch, first + row) * scoring_.columns;
      routines_->binary({.operation = simd::Binary::Add,
                         .element = simd::Element::Float,
                         .operands = {line, mask},
                         .count = keys,
                         .output = line,
                         .finish = maskFinish_});
    }
    routines_->softmax({scores.data(), scores.writable(), rows, keys, rowStep, beta_});
    multiply(mixing_, *inputs[Values], batch,
             {.depthWords = keys,
              .channels = mixing_.columns,
              .input = scores.data(),
              .rows = rows,
              .inputRowStep = rowStep,
              .output = output.writableBytes() + 4 * (batch * mixing_.rows + first) * mixing_.columns,
              .outputRowStep = int64_t{4} * mixing_.columns});
  }

  /// By the part of one matrix of `weights` that the job's depth and channels cover.
  void multiply(const MatrixProduct& product, const Array& weights, int64_t batch, simd::StoredProductJob job) const {
    const int64_t width = int64_t{routines_->lanes} * routines_->panelVectors;
    Bytes& scratch = scratchOfThread();
    if (const size_t needed = 4 * width * (job.depthWords + 3); scratch.size() < needed)
      scratch = Bytes::allocate(needed);
    job.storedAs = simd::StoredAs::Floats;
    job.weights =
        weights.bytes().data() + 4 * product.matrixOf(product.weightBatches, batch) * product.depth * product.columns;
    job.channelWords = product.weightsTransposed ? product.depth : 1;
    job.depthStep = product.weightsTransposed ? 0 : 4 * product.columns;
    job.blockWords = job.depthWords;
    job.scratch = scratch.writable();
    job.finish = productFinish_;
    for (int64_t left = job.channels; left > 0; left -= width) {
      job.channels = std::min(width, left);
      routines_->multiplyStored(job);
      job.weights += 4 * width * job.channelWords;
      job.output += 4 * width;
    }
  }

  const simd::Routines* routines_;
  MatrixProduct scoring_;
  MatrixProduct mixing_;
  simd::Finish productFinish_;
  simd::Finish maskFinish_;
  float beta_;
  Shape maskBatches_;
  int64_t maskRows_ = 1;
};

}  // namespace

EvaluateChain prepareAttention(std::span<const KernelSetup> chain, const simd::Routines& routines) {
  for (const KernelSetup& link : chain)
    for (const Operand& operand : link.operands())
      if (operand.type->element != ElementType::Float32) return {};
  const Shape &scores = chain[Scoring].outputShape(), &mask = chain[Masking].shape(1);
  const MatrixProduct mixing = productOf(chain[Mixing]);
  if (productOf(chain[Scoring]).inputTransposed || mixing.inputTransposed || chain[Masking].outputShape() != scores ||
      mask.empty() || mask.back() != scores.back() || mixing.batches() != elementCount(mixing.inputBatches) ||
      fusedActivation(chain[Masking].options()) != Activation::None || !(chain[Normalizing].options().real("beta") > 0))
    return {};
  return Attention(chain, routines);
}

}  // namespace flatlens::fast
