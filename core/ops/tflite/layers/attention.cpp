#include "core/ops/tflite/layers/attention.h"

#include <cmath>

#include "core/kernels/tasks.h"
#include "core/ops/tflite/layers/product_in_lanes.h"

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
        width_(panelWidth(routines)),
        scoring_(productOf(chain[Scoring])),
        mixing_(productOf(chain[Mixing])),
        productFinish_(finishWithin(layerArithmetic(chain[Scoring]).realClamp)),
        maskFinish_(finishWithin(chain[Masking].realLimits(Activation::None))),
        beta_(static_cast<float>(chain[Normalizing].options().real("beta"))),
        masking_{.outputShape = chain[Masking].outputShape()},
        maskBatches_(chain[Masking].shape(1)) {
    maskBatches_.insert(maskBatches_.begin(), masking_.outputShape.size() - maskBatches_.size(), 1);
    maskBatches_.pop_back();
    maskRows_ = maskBatches_.back();
    maskBatches_.pop_back();
  }

  ArrayPtr operator()(std::span<const ArrayPtr> inputs, ThreadPool& threads) const {
    const std::vector<int64_t> visible = visibleKeys(inputs, threads);
    Array output = Array::uninitialized({ElementType::Float32, mixing_.outputShape});
    const int64_t batches = scoring_.batches(), bands = divideUp(scoring_.rows, width_);
    const int64_t steps = batches * (scoring_.rows + 32) * std::ranges::max(visible) * scoring_.depth / 4;
    spreadTasks(threads, batches * bands, steps, [&](Tasks tasks) {
      // Heads mostly share their mask, so they take turns within a band.
      TurnedMask mask;
      for (int64_t task = 0; tasks.take(task);) {
        Band band{.batch = task % batches, .first = task / batches * width_};
        band.rows = std::min(width_, scoring_.rows - band.first);
        band.mask = masking_.matrixOf(maskBatches_, band.batch) * maskRows_ + band.first % maskRows_;
        band.maskRows = std::min(band.rows, maskRows_);
        band.keys = std::ranges::max(std::span(visible).subspan(band.mask, band.maskRows));
        band.isInLanes = band.rows > width_ - routines_->lanes;
        attend(inputs, band, mask, output);
      }
    });
    return share(std::move(output));
  }

 private:
  /// Rows of one matrix of scores.
  struct Band {
    int64_t batch = 0, first = 0, rows = 0;
    int64_t mask = 0, maskRows = 0;  ///< the first row of the mask, and as many as `rows` or one for all
    int64_t keys = 0;                ///< that any of them sees
    bool isInLanes = false;
  };

  struct TurnedMask {
    int64_t first = -1;
    Bytes values;
  };

  /// For each row of the mask. A score that lies far enough below another gets the weight 0, which adds nothing as long
  /// as its value is finite.
  std::vector<int64_t> visibleKeys(std::span<const ArrayPtr> inputs, ThreadPool& threads) const {
    std::vector<int64_t> visible(inputs[Mask]->size() / scoring_.columns, scoring_.columns);
    // The bounds take a pass over each operand, which a few hidden keys do not repay.
    const uint8_t* mask = inputs[Mask]->bytes().data();
    if (routines_->unmaskedLength(mask, scoring_.columns, -256 / beta_) > scoring_.columns - scoring_.columns / 16)
      return visible;
    const auto bound = [&](ChainInput input) { return boundOfFloats(*inputs[input], *routines_); };
    const float largestScore = static_cast<float>(scoring_.depth) * bound(Queries) * bound(Keys);
    const float cutoff = -(4 * largestScore + 256 / beta_);
    if (!(cutoff > -1e30F) || !std::isfinite(bound(Values))) return visible;
    spread(threads, std::ssize(visible), inputs[Mask]->size() / 4, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        visible[row] = routines_->unmaskedLength(mask + 4 * row * scoring_.columns, scoring_.columns, cutoff);
    });
    return visible;
  }

  void attend(std::span<const ArrayPtr> inputs, const Band& band, TurnedMask& turned, Array& output) const {
    const int64_t rowStep = divideUp(4 * band.keys, Bytes::alignment) * Bytes::alignment,
                  queryStep = int64_t{4} * scoring_.depth;
    Bytes scores = Bytes::allocate(band.isInLanes ? 4 * width_ * band.keys : band.rows * rowStep);
    const uint8_t* queries =
        inputs[Queries]->bytes().data() +
        (scoring_.matrixOf(scoring_.inputBatches, band.batch) * scoring_.rows + band.first) * queryStep;
    if (band.isInLanes)
      queries = turn(band, queries, scoring_.depth, queryStep, panelOfThread(*routines_, scoring_.depth));
    multiply(scoring_, *inputs[Keys], band,
             {.depthWords = scoring_.depth,
              .channels = band.keys,
              .input = queries,
              .inputRowStep = queryStep,
              .output = scores.writable(),
              .outputRowStep = rowStep,
              .outputInLanes = band.isInLanes});
    const uint8_t* mask = inputs[Mask]->bytes().data() + 4 * band.mask * scoring_.columns;
    const int64_t maskStep = maskRows_ == 1 ? 0 : int64_t{4} * scoring_.columns;
    if (band.isInLanes) {
      if (turned.first != band.mask) {
        turned = {band.mask, Bytes::allocate(scores.size())};
        turn(band, mask, band.keys, maskStep, turned.values.writable());
      }
      routines_->softmaxInLanes({scores.writable(), turned.values.data(), band.keys, beta_, maskFinish_});
    } else {
      for (int64_t row = 0; row < band.rows; ++row) {
        uint8_t* line = scores.writable() + row * rowStep;
        routines_->binary({.operation = simd::Binary::Add,
                           .element = simd::Element::Float,
                           .operands = {line, mask + row * maskStep},
                           .count = band.keys,
                           .output = line,
                           .finish = maskFinish_});
      }
      routines_->softmax({scores.data(), scores.writable(), band.rows, band.keys, rowStep, beta_});
    }
    multiply(mixing_, *inputs[Values], band,
             {.depthWords = band.keys,
              .channels = mixing_.columns,
              .input = scores.data(),
              .inputRowStep = rowStep,
              .output = output.writableBytes() + 4 * (band.batch * mixing_.rows + band.first) * mixing_.columns,
              .outputRowStep = int64_t{4} * mixing_.columns});
  }

  uint8_t* turn(const Band& band, const uint8_t* rows, int64_t length, int64_t rowStep, uint8_t* panel) const {
    routines_->turnRows(
        {.depthWords = length, .input = rows, .rows = band.rows, .inputRowStep = rowStep, .scratch = panel});
    return panel;
  }

  /// By the part of one matrix of `weights` that the job's depth and channels cover.
  void multiply(const MatrixProduct& product, const Array& weights, const Band& band,
                simd::StoredProductJob job) const {
    job.storedAs = simd::StoredAs::Floats;
    job.weights = weights.bytes().data() +
                  4 * product.matrixOf(product.weightBatches, band.batch) * product.depth * product.columns;
    job.channelWords = product.weightsTransposed ? product.depth : 1;
    job.depthStep = product.weightsTransposed ? 0 : 4 * product.columns;
    job.rows = band.rows;
    job.blockWords = job.depthWords;
    job.finish = productFinish_;
    if (band.isInLanes) return routines_->multiplyRowsInLanes(job);
    job.scratch = panelOfThread(*routines_, job.depthWords);
    for (int64_t left = job.channels; left > 0; left -= width_) {
      job.channels = std::min(width_, left);
      routines_->multiplyStored(job);
      job.weights += 4 * width_ * job.channelWords;
      job.output += 4 * width_;
    }
  }

  const simd::Routines* routines_;
  int64_t width_;
  MatrixProduct scoring_;
  MatrixProduct mixing_;
  simd::Finish productFinish_;
  simd::Finish maskFinish_;
  float beta_;
  MatrixProduct masking_;  ///< only its shape
  Shape maskBatches_;
  int64_t maskRows_ = 1;
};

}  // namespace

EvaluateChain prepareAttention(std::span<const KernelSetup> chain, const simd::Routines& routines) {
  const Shape &scores = chain[Scoring].outputShape(), &mask = chain[Masking].shape(1);
  // Only the leading axes may be regrouped on the way.
  const auto holdsScores = [&](const Shape& shape) {
    return shape.size() >= 2 && std::equal(scores.end() - 2, scores.end(), shape.end() - 2) &&
           elementCount(shape) == elementCount(scores);
  };
  for (const KernelSetup& link : chain)
    for (const Operand& operand : link.operands())
      if (operand.type->element != ElementType::Float32) return {};
  for (const KernelSetup& link : chain.subspan(Masking))
    if (!holdsScores(link.shape(0))) return {};
  const MatrixProduct mixing = productOf(chain[Mixing]);
  if (productOf(chain[Scoring]).inputTransposed || mixing.inputTransposed ||
      !holdsScores(chain[Masking].outputShape()) || mask.empty() || mask.back() != scores.back() ||
      mixing.batches() != elementCount(mixing.inputBatches) ||
      fusedActivation(chain[Masking].options()) != Activation::None || !(chain[Normalizing].options().real("beta") > 0))
    return {};
  return Attention(chain, routines);
}

}  // namespace flatlens::fast
