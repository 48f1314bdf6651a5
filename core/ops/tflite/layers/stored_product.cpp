#include "core/ops/tflite/layers/stored_product.h"

#include "core/kernels/tasks.h"
#include "core/model/constants.h"
#include "core/ops/tflite/layers/product_in_lanes.h"

namespace flatlens::fast {
namespace {

using simd::StoredAs;

/// Rows of inputs in 8 bits, in the order and the form that StoredProductJob describes.
struct StagedRows {
  Bytes words;
  std::vector<float> scales;
  std::vector<int32_t> zeros;
};

class StoredProduct {
 public:
  StoredProduct(const KernelSetup& setup, const simd::Routines& routines, const LayerArithmetic& math,
                StoredAs storedAs)
      : routines_(&routines),
        product_(layerForm(setup).product(setup)),
        rowRule_(math.rowRule),
        biasInput_(math.operands.bias),
        perWord_(storedAs == StoredAs::Floats  ? 1
                 : storedAs == StoredAs::Bytes ? 4
                                               : 8),
        spread_(storedAs == StoredAs::Floats ? 1 : perWord_ / (routines.hasQuads ? 4 : 2)) {
    const int64_t words = product_.depth / perWord_;
    job_ = {.storedAs = storedAs,
            .depthWords = words,
            .channelWords = product_.weightsTransposed ? words : 1,
            .depthStep = product_.weightsTransposed ? 0 : 4 * product_.columns,
            .rows = product_.rows,
            .inputRowStep = 4 * words * spread_,
            .blockWords = math.blockSize > 0 ? math.blockSize / perWord_ : words,
            .roundsScales = math.rowRule == RowRule::TiesToEven,
            .outputRowStep = int64_t{4} * product_.columns,
            .finish = {math.realClamp.min, math.realClamp.max}};
    if (math.blockSize > 0)
      blockScales_ = setup.model().storedData(scalesOf(setup));
    else
      weightScales_ = math.weightScales;
  }

  static const Tensor& scalesOf(const KernelSetup& setup) {
    return setup.subgraph().tensors[TensorId(setup.quantization(1).details().integer("scales"))];
  }

  void operator()(KernelCall& call) const {
    const StagedRows staged = job_.storedAs == StoredAs::Floats ? StagedRows{call.value(0).bytes()} : stage(call);
    const uint8_t* weights =
        job_.storedAs == StoredAs::Nibbles ? call.value(1).packedBytes()->data() : call.value(1).bytes().data();
    const float* bias = call.optionalInput<float>(biasInput_).data();
    uint8_t* output = call.outputArray().writableBytes();
    const int64_t width = panelWidth(*routines_), panels = divideUp(product_.columns, width);
    const int64_t blocks = job_.depthWords / job_.blockWords, matrixBytes = 4 * job_.depthWords * product_.columns;
    // Reading a weight takes about as long as multiplying it by 32 rows.
    const int64_t steps = product_.batches() * (product_.rows + 32) * matrixBytes / 32;
    spreadTasks(call.threads(), product_.batches() * panels, steps, [&](Tasks tasks) {
      simd::StoredProductJob job = job_;
      job.scratch = panelOfThread(*routines_, job_.depthWords * spread_ + 3 * blocks);
      for (int64_t task = 0; tasks.take(task);) {
        const int64_t batch = task / panels, channel = task % panels * width,
                      row = product_.matrixOf(product_.inputBatches, batch) * product_.rows;
        job.weights =
            weights + product_.matrixOf(product_.weightBatches, batch) * matrixBytes + 4 * channel * job.channelWords;
        job.channels = std::min(width, product_.columns - channel);
        job.input = staged.words.data() + row * job.inputRowStep;
        if (!staged.scales.empty()) job.inputScales = &staged.scales[row], job.inputZeros = &staged.zeros[row];
        if (!weightScales_.empty()) job.weightScales = &weightScales_[channel];
        if (!blockScales_.empty()) job.blockScales = blockScales_.data() + 2 * channel * blocks;
        if (bias) job.bias = bias + channel;
        job.output = output + batch * product_.rows * job.outputRowStep + 4 * channel;
        routines_->multiplyStored(job);
      }
    });
  }

 private:
  template <typename Staged, int perWord>
  static void arrange(std::span<const int8_t> bytes, uint8_t* target) {
    constexpr int perPart = 4 / sizeof(Staged), parts = perWord / perPart;
    for (const int8_t* from = bytes.data(); from < bytes.data() + bytes.size();
         from += perWord, target += perWord * sizeof(Staged)) {
      std::array<Staged, perWord> word;
#pragma GCC unroll 8
      for (int i = 0; i < perWord; ++i) word[i] = from[i / perPart + i % perPart * parts];
      std::memcpy(target, word.data(), sizeof word);
    }
  }

  StagedRows stage(KernelCall& call) const {
    const std::span<const float> input = call.input<float>(0);
    const int64_t rows = std::ssize(input) / product_.depth;
    StagedRows staged{Bytes::allocate(rows * job_.inputRowStep), std::vector<float>(rows), std::vector<int32_t>(rows)};
    const auto put = routines_->hasQuads ? (perWord_ == 4 ? arrange<int8_t, 4> : arrange<int8_t, 8>)
                                         : (perWord_ == 4 ? arrange<int16_t, 4> : arrange<int16_t, 8>);
    spread(call.threads(), rows, 4 * std::ssize(input), [&](int64_t begin, int64_t end) {
      std::vector<int8_t> bytes(product_.depth);
      for (int64_t row = begin; row < end; ++row) {
        const auto* values = reinterpret_cast<const uint8_t*>(&input[row * product_.depth]);
        float lowest = 0, highest = 0;
        routines_->widenRange(values, product_.depth, lowest, highest);
        const RowPlan plan = lowest == highest ? RowPlan{.lowest = 0} : planRow(lowest, highest, rowRule_);
        staged.scales[row] = plan.scale.scale;
        staged.zeros[row] = plan.scale.zeroPoint;
        uint8_t* target = staged.words.writable() + row * job_.inputRowStep;
        routines_->quantizeRow({values, product_.depth, plan.gain, static_cast<float>(plan.scale.zeroPoint),
                                plan.lowest, rowRule_ == RowRule::TiesToEven && lowest != highest,
                                static_cast<uint8_t>(routines_->hasQuads && !routines_->hasSignedQuads ? 0x80 : 0),
                                spread_ == 1 ? target : reinterpret_cast<uint8_t*>(bytes.data())});
        if (spread_ > 1) put(bytes, target);
      }
    });
    return staged;
  }

  const simd::Routines* routines_;
  MatrixProduct product_;
  RowRule rowRule_;
  int biasInput_;
  int64_t perWord_, spread_;
  simd::StoredProductJob job_{};
  std::vector<float> weightScales_;
  Bytes blockScales_;
};

bool areFinite(std::span<const Half> values) {
  return std::ranges::all_of(values, [](Half value) { return (std::bit_cast<uint16_t>(value) & 0x7FFF) < 0x7C00; });
}

bool hasPlainBlocks(const KernelSetup& setup, const LayerArithmetic& math, int32_t depth) {
  const Tensor& scales = StoredProduct::scalesOf(setup);
  return setup.value(1).packedBytes() && math.weightZeros.empty() && math.blockSize % 8 == 0 &&
         math.blockSize <= 1024 && depth / math.blockSize % 2 == 0 && scales.type == ElementType::Float16 &&
         !scales.sparsity && areFinite(decodeConstant(setup.model(), scales).values<Half>());
}

}  // namespace

Evaluate prepareStoredProduct(const KernelSetup& setup, const simd::Routines& routines, const LayerArithmetic& math) {
  using Kind = LayerArithmetic::Kind;
  constexpr int64_t largestPacked = 1 << 16, deepest = 1 << 15;
  if (!layerForm(setup).product || math.kind == Kind::Integer || setup.type(0) != ElementType::Float32) return {};
  const MatrixProduct product = layerForm(setup).product(setup);
  if (product.inputTransposed || product.depth < 8 || product.depth > deepest || product.columns < 8 ||
      math.activation > Activation::Relu6)
    return {};
  if (math.kind == Kind::Float) {
    if (setup.isConstant(1) && elementCount(setup.shape(1)) <= largestPacked) return {};
    if (!ProductInLanes::repays(product, routines)) return StoredProduct(setup, routines, math, StoredAs::Floats);
    return
        [multiply = ProductInLanes{&routines, product, math.realClamp}, bias = math.operands.bias](KernelCall& call) {
          multiply({call.value(0).bytes().data(), call.value(1).bytes().data(), call.optionalInput<float>(bias).data(),
                    call.outputArray().writableBytes()},
                   call.threads());
        };
  }
  const bool isNibbles = setup.type(1) == ElementType::Int4 && setup.isConstant(1) && setup.value(1).packedBytes();
  if (!product.weightsTransposed || product.depth % 8 != 0 || math.scaling != LayerArithmetic::Scaling::BothAtOnce ||
      (math.kind == Kind::Blockwise && !(isNibbles && hasPlainBlocks(setup, math, product.depth))))
    return {};
  return StoredProduct(setup, routines, math, isNibbles ? StoredAs::Nibbles : StoredAs::Bytes);
}

}  // namespace flatlens::fast
