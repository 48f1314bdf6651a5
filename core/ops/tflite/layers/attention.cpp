#include "core/ops/tflite/layers/attention.h"

#include <cmath>

#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/tflite/layers/stored_product.h"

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
        width_(int64_t{routines.lanes} * routines.panelVectors),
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
    spread(threads, batches * bands, batches * (scoring_.rows + 32) * std::ranges::max(visible) * scoring_.depth / 4,
           [&](int64_t begin, int64_t end) {
             // Heads mostly share their mask, so they take turns within a band.
             TurnedMask mask;
             for (int64_t unit = begin; unit < end; ++unit) {
               Band band{.batch = unit % batches, .first = unit / batches * width_};
               band.rows = std::min(width_, scoring_.rows - band.first);
               for (int64_t row = 0; row < band.rows; ++row)
                 band.keys = std::max(band.keys, visible[maskRow(band, row)]);
               attend(inputs, band, mask, output);
             }
           });
    return share(std::move(output));
  }

 private:
  /// Rows of one matrix of scores.
  struct Band {
    int64_t batch = 0, first = 0, rows = 0;
    int64_t keys = 0;  ///< that any of them sees
  };

  struct TurnedMask {
    std::pair<int64_t, int64_t> rows{-1, -1};  ///< the first and the last
    Bytes values;
  };

  int64_t maskRow(const Band& band, int64_t row) const {
    return masking_.matrixOf(maskBatches_, band.batch) * maskRows_ + (band.first + row) % maskRows_;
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

  void attend(std::span<const ArrayPtr> inputs, const Band& band, TurnedMask& turned, Array& output) const {
    const bool inLanes = band.rows > width_ - routines_->lanes;
    const int64_t rowStep = divideUp(4 * band.keys, Bytes::alignment) * Bytes::alignment;
    Bytes scores = Bytes::allocate(inLanes ? 4 * width_ * band.keys : band.rows * rowStep);
    const int64_t queryRow = scoring_.matrixOf(scoring_.inputBatches, band.batch) * scoring_.rows + band.first;
    multiply(scoring_, *inputs[Keys], band,
             {.depthWords = scoring_.depth,
              .channels = band.keys,
              .input = inputs[Queries]->bytes().data() + 4 * queryRow * scoring_.depth,
              .inputRowStep = int64_t{4} * scoring_.depth,
              .output = scores.writable(),
              .outputRowStep = rowStep,
              .outputInLanes = inLanes});
    const uint8_t* mask = inputs[Mask]->bytes().data() + 4 * maskRow(band, 0) * scoring_.columns;
    const int64_t maskStep = maskRows_ == 1 ? 0 : int64_t{4} * scoring_.columns;
    if (inLanes) {
      if (const std::pair rows(maskRow(band, 0), maskRow(band, band.rows - 1)); rows != turned.rows) {
        turned = {rows, Bytes::allocate(scores.size())};
        routines_->turnRows({.depthWords = band.keys,
                             .input = mask,
                             .rows = band.rows,
                             .inputRowStep = maskStep,
                             .scratch = turned.values.writable()});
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
              .outputRowStep = int64_t{4} * mixing_.columns,
              .inputInLanes = inLanes});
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
    job.scratch = panelOfThread(*routines_, job.inputInLanes ? 0 : job.depthWords);
    job.finish = productFinish_;
    if (job.inputInLanes || job.outputInLanes) return routines_->multiplyRowsInLanes(job);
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
