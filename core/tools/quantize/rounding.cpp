#include "core/tools/quantize/rounding.h"

#include <random>

#include <Eigen/Cholesky>

#include "core/model/constants.h"
#include "core/model/declared_size.h"
#include "core/model/references.h"
#include "core/ops/declared_op.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/ops/tflite/layers/layer_terms.h"

namespace flatlens {
namespace {

using Matrix = Eigen::MatrixXf;
using RowMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The weights as a matrix with a row for each output channel.
struct WeightLayout {
  WeightLayout(const Model& model, OperatorRef ref) : form(*opSpec(model[ref]).formAs<LayerForm>()) {
    const DeclaredOp op(model, ref);
    shape = op.input(1).shape;
    axis = (form.channelAxis + static_cast<int>(shape.size())) % static_cast<int>(shape.size());
    channels = shape[axis];
    columns = elementCount(shape) / channels;
    const int32_t inputChannels = op.rank(form.operands.input) > 0 ? op.input(form.operands.input).shape.back() : 1;
    if (form.convolution) groups = std::max(form.depthwise ? inputChannels : inputChannels / shape.back(), 1);
  }

  int64_t indexOf(int64_t channel, int64_t column) const {
    return axis == 0 ? channel * columns + column : column * channels + channel;
  }

  const LayerForm& form;
  Shape shape;
  int axis = 0;
  int64_t channels = 0;
  int64_t columns = 0;
  int64_t groups = 1;
};

void appendRows(const KernelSetup& op, int64_t count, uint64_t seed, std::vector<float>& rows) {
  const WeightLayout layout(op.model(), op.ref());
  const LayerTerms terms = layerTerms(op);
  const std::span<const float> input = op.input<float>(layout.form.operands.input);
  const int64_t positions = elementCount(op.outputShape()) / layout.channels,
                tapStep = layout.form.depthwise ? layout.channels : terms.depth;
  std::mt19937_64 random(seed);
  LayerTerms::Position at;
  for (int64_t i = 0; i < std::min(count, positions); ++i) {
    terms.locate(positions <= count ? i : static_cast<int64_t>(random() % positions), at);
    const size_t row = rows.size();
    rows.resize(row + layout.groups * layout.columns);
    for (const LayerTerms::Tap& tap : at.taps)
      for (int64_t group = 0; group < layout.groups; ++group)
        std::copy_n(&input[tap.input + group * terms.depth], terms.depth,
                    &rows[row + group * layout.columns + tap.weight / tapStep * terms.depth]);
  }
}

/// The scale with the least squared error, where each weight counts as much as its input varies.
float bestScale(const Eigen::ArrayXXf& weights, const Eigen::ArrayXf& importance, int bits) {
  const float most = static_cast<float>((1 << (bits - 1)) - 1), widest = weights.abs().maxCoeff() / most;
  float best = widest, least = INFINITY;
  for (int step = 0; step < 20 && bits < 8 && widest > 0; ++step) {
    const float scale = widest * (1 - 0.035F * step);
    const Eigen::ArrayXXf errors = (weights / scale).round().max(-most - 1).min(most) * scale - weights;
    if (const float error = (errors.square().colwise().sum().transpose() * importance).sum(); error < least)
      std::tie(least, best) = std::pair(error, scale);
  }
  return best;
}

/// The inputs' covariance, drawn towards its diagonal the more the fewer rows there are to go by.
Matrix covarianceOf(const Matrix& centred) {
  const Eigen::Index size = centred.cols();
  Matrix covariance = Matrix::Zero(size, size);
  covariance.selfadjointView<Eigen::Lower>().rankUpdate(centred.transpose(), 1.0F / centred.rows());
  const float doubt = 0.01F + 0.25F * size / centred.rows();
  covariance.diagonal() =
      covariance.diagonal().array() * (1 + doubt) + 0.1F * doubt * covariance.diagonal().mean() + 1e-20F;
  return covariance.selfadjointView<Eigen::Lower>();
}

/// `steps` are the weights over their scales. With covariance = L L', the error of column j is cancelled by moving
/// it by the errors of the later columns i, times L(i, j) / L(j, j). So the last is rounded first.
Matrix roundedWithFeedback(const Matrix& steps, const Matrix& covariance, float lowest, float highest) {
  const Eigen::Index size = steps.cols();
  std::vector<Eigen::Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Eigen::Index i) { return covariance(i, i); });
  const Eigen::LLT<Matrix> factors(covariance(order, order));
  if (factors.info() != Eigen::Success) return steps.array().round().max(lowest).min(highest);
  const Matrix lower = factors.matrixL();
  Matrix rounded(steps.rows(), size), errors(steps.rows(), size);
  for (Eigen::Index j = size; j-- > 0;) {
    const Eigen::VectorXf wanted =
        steps.col(order[j]) + errors.rightCols(size - 1 - j) * lower.col(j).tail(size - 1 - j) / lower(j, j);
    rounded.col(order[j]) = wanted.array().round().max(lowest).min(highest);
    errors.col(j) = steps.col(order[j]) - rounded.col(order[j]);
  }
  return rounded;
}

}  // namespace

bool isWeightedLayer(const Model& model, OperatorRef ref) {
  const DeclaredOp op(model, ref);
  const auto* form = opSpec(op.op).formAs<LayerForm>();
  const auto isFloatConstant = [&](int input) {
    return op.isConstant(input) && op.input(input).type == ElementType::Float32;
  };
  if (!form || !form->activates || opSpec(op.op).category == Category::Custom || !isFloatConstant(1)) return false;
  return op.rank(1) == (form->product ? 2 : 4) && declaredElements(op.input(1)) > 0 &&
         (!op.hasInput(form->operands.bias) || isFloatConstant(form->operands.bias));
}

bool needsScaleForEachChannel(const Model& model, OperatorRef layer) {
  const WeightLayout layout(model, layer);
  if (layout.form.convolution) return true;
  const Array reals = decodeConstant(model, DeclaredOp(model, layer).input(1));
  const Eigen::VectorXf largest =
      Eigen::Map<const RowMatrix>(reals.values<float>().data(), layout.channels, layout.columns)
          .cwiseAbs()
          .rowwise()
          .maxCoeff();
  return largest.maxCoeff() > 3 * largest.mean();
}

LayerInputs collectLayerInputs(const ModelPtr& model, const Trials& trials, const Progress& progress) {
  constexpr int64_t widest = 4608, mostNumbers = 100'000'000;
  std::map<BufferId, std::vector<OperatorRef>> readers;
  for (const SubgraphId id : model->subgraphs.ids())
    for (const OperatorId op : model->subgraphs[id].order)
      if (isWeightedLayer(*model, {id, op})) readers[DeclaredOp(*model, {id, op}).input(1).buffer].push_back({id, op});
  std::map<OperatorRef, int64_t> wanted;
  int64_t numbers = 0;
  for (const auto& [buffer, layers] : readers)
    for (const OperatorRef ref : layers)
      if (const WeightLayout layout(*model, ref);
          layout.columns <= widest && (layers.size() == 1 || layout.columns == 1))
        numbers += (wanted[ref] = layout.form.depthwise ? 640 : 4000) * layout.groups * layout.columns;

  std::vector<LayerInputs> byCall(trials.calls.size());
  const double share =
      std::min(1.0, static_cast<double>(mostNumbers) / std::max<int64_t>(numbers, 1)) / trials.calls.size();
  forEachTrial(
      model, referenceTarget, trials,
      [&](Machine& machine, size_t call, int) {
        machine.setObserver([&](const KernelSetup& op, std::span<const ArrayPtr>) {
          const auto found = wanted.find(op.ref());
          if (found == wanted.end()) return;
          const WeightLayout layout(*model, op.ref());
          std::vector<float>& rows = byCall[call][op.ref()];
          const int64_t missing = static_cast<int64_t>(std::ceil(found->second * share)) -
                                  std::ssize(rows) / (layout.groups * layout.columns);
          appendRows(op, missing, call, rows);
        });
        machine.run(progress.stop);
      },
      progress);
  LayerInputs all;
  for (LayerInputs& each : byCall)
    for (const auto& [ref, rows] : std::exchange(each, {})) all[ref].insert(all[ref].end(), rows.begin(), rows.end());
  return all;
}

RoundedWeights roundWeights(const Model& model, OperatorRef ref, WeightFormat format, std::span<const float> rows,
                            const Quantization& input) {
  const DeclaredOp op(model, ref);
  const WeightLayout layout(model, ref);
  const Array reals = decodeConstant(model, op.input(1));
  Matrix weights(layout.channels, layout.columns);
  for (int64_t i = 0; i < reals.size(); ++i)
    weights(i / layout.columns, i % layout.columns) =
        reals.values<float>()[layout.indexOf(i / layout.columns, i % layout.columns)];
  require(weights.allFinite(), "{} has weights that are not finite", describe(model, ref));
  std::vector<float> bias(layout.channels);
  if (op.hasInput(layout.form.operands.bias))
    bias = decodeConstant(model, op.input(layout.form.operands.bias)).bytes().toVector<float>();
  RoundedWeights result{Array::uninitialized({format.bits == 4 ? ElementType::Int4 : ElementType::Int8, layout.shape}),
                        {.axis = format.perChannel ? layout.axis : 0},
                        bias,
                        bias};

  const int64_t width = layout.groups * layout.columns, count = std::ssize(rows) / width,
                each = layout.channels / layout.groups;
  const Eigen::Map<const RowMatrix> inputs(rows.data(), count, width);
  Eigen::VectorXf means = Eigen::VectorXf::Zero(width), byteMeans = means;
  if (count > 0) means = byteMeans = inputs.colwise().mean();
  if (count > 0 && input.isAffine()) {
    const Array bytes = roundTripped(Array::of({toDimension(rows.size())}, std::vector(rows.begin(), rows.end())),
                                     input, ElementType::Int8);
    byteMeans = Eigen::Map<const RowMatrix>(bytes.values<float>().data(), count, width).colwise().mean();
  }

  const float highest = static_cast<float>((1 << (format.bits - 1)) - 1),
              lowest = format.bits == 8 ? -highest : -highest - 1;
  // No scale may be so small that the bias outgrows 32 bits.
  const float floorOfAll = std::max(weights.cwiseAbs().maxCoeff() * 1e-7F, 1e-12F),
              biasFloor = input.isAffine() ? 0x1p-28F / input.scale() : 0;
  const float largestBias = Eigen::Map<const Eigen::VectorXf>(bias.data(), layout.channels).cwiseAbs().maxCoeff();
  const float oneScale = format.perChannel
                             ? 0
                             : std::max({bestScale(weights, Eigen::ArrayXf::Ones(layout.columns), format.bits),
                                         floorOfAll, largestBias * biasFloor});
  for (int64_t group = 0; group < layout.groups; ++group) {
    const Eigen::VectorXf mean = means.segment(group * layout.columns, layout.columns);
    const Matrix covariance =
        count > 1 ? covarianceOf(inputs.middleCols(group * layout.columns, layout.columns).rowwise() - mean.transpose())
                  : Matrix();
    const Eigen::ArrayXf importance =
        count > 1 ? Eigen::ArrayXf(covariance.diagonal()) : Eigen::ArrayXf::Ones(layout.columns);
    const Matrix part = weights.middleRows(group * each, each);
    Eigen::VectorXf scales = Eigen::VectorXf::Constant(each, oneScale);
    for (int64_t i = 0; i < each && format.perChannel; ++i)
      scales[i] = std::max(
          {bestScale(part.row(i), importance, format.bits), floorOfAll, std::abs(bias[group * each + i]) * biasFloor});
    const Matrix steps = part.array().colwise() / scales.array();
    const Matrix rounded = count > 1 ? roundedWithFeedback(steps, covariance, lowest, highest)
                                     : Matrix(steps.array().round().max(lowest).min(highest));
    const Eigen::VectorXf exact = part * mean, got = (rounded * mean).cwiseProduct(scales),
                          gotFromBytes = (rounded * byteMeans.segment(group * layout.columns, layout.columns))
                                             .cwiseProduct(scales);
    for (int64_t i = 0; i < each; ++i) {
      const int64_t channel = group * each + i;
      for (int64_t column = 0; column < layout.columns; ++column)
        result.stored.writable<int8_t>()[layout.indexOf(channel, column)] = static_cast<int8_t>(rounded(i, column));
      result.bias[channel] += exact[i] - got[i];
      result.biasForBytes[channel] += exact[i] - gotFromBytes[i];
      if (format.perChannel || channel == 0) result.quantization.scales.push_back(scales[i]);
    }
  }
  result.quantization.zeroPoints.resize(result.quantization.scales.size());
  return result;
}

float leastErrorScale(std::span<const float> weights, int bits) {
  return bestScale(Eigen::Map<const Eigen::ArrayXXf>(weights.data(), std::ssize(weights), 1), Eigen::ArrayXf::Ones(1),
                   bits);
}

}  // namespace flatlens
