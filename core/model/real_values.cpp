#include "core/model/real_values.h"

#include <array>

#include "core/model/constants.h"

namespace flatlens {

RealValues::RealValues(const Model& model, TensorRef tensor, Array value) : value_(std::move(value)) {
  const Quantization& quantization = model[tensor].quantization;
  if (!isInteger(value_.type()) || value_.size() == 0) return;
  requireKnownQuantization(quantization);
  if (const Record& details = quantization.details(); details && !details.is("CustomQuantization")) {
    useBlocks(model, tensor, details);
    return;
  }
  for (size_t channel = 0; channel < quantization.scales.size(); ++channel) {
    scales_.push_back(quantization.scale(channel));
    zeroPoints_.push_back(quantization.zeroPoint(channel));
  }
  run_ = quantization.channelRun(value_.shape());
}

void RealValues::useBlocks(const Model& model, TensorRef tensor, const Record& details) {
  require(details.is("BlockwiseQuantization"), "real values of {} are not supported", details.type()->name);
  run_ = details.integer("block_size");
  const auto numbersOf = [&](TensorId id) {
    Array numbers = decodeConstant(model, model[TensorRef{tensor.subgraph, id}]);
    // Fails now for a type that is no number.
    if (numbers.size() > 0) numbers.number(0);
    return numbers;
  };
  const int64_t blocks = blockScales_.emplace(numbersOf(TensorId(details.integer("scales")))).size();
  if (const TensorId zeroPoints(details.integer("zero_points")); zeroPoints) blockZeroPoints_ = numbersOf(zeroPoints);
  require(run_ > 0 && blocks * run_ == value_.size() && (!blockZeroPoints_ || blockZeroPoints_->size() == blocks),
          "its {} scales for blocks of {} do not fit {}", blocks, run_, shapeText(value_.shape()));
}

double RealValues::operator[](int64_t index) const {
  double real = 0;
  read(index, {&real, 1});
  return real;
}

void RealValues::read(int64_t first, std::span<double> out) const {
  const int64_t count = std::ssize(out);
  require(first >= 0 && first + count <= value_.size(), "element {} is outside the tensor", first + count - 1);
  dispatchReal(value_.type(), [&]<typename T>() {
    const Array part = value_.packedBytes() ? value_.unpackedRun(first, count) : value_;
    std::ranges::transform(part.values<T>().subspan(value_.packedBytes() ? 0 : first, count), out.begin(), toDouble<T>);
  });
  if (!isQuantized()) return;
  const int64_t entries = blockScales_ ? blockScales_->size() : std::ssize(scales_);
  int64_t entry = first / run_ % entries;
  for (int64_t i = 0, runEnd = run_ - first % run_; i < count; runEnd += run_) {
    const double scale = blockScales_ ? blockScales_->number(entry) : scales_[entry];
    const double zeroPoint = !blockScales_      ? zeroPoints_[entry]
                             : blockZeroPoints_ ? blockZeroPoints_->number(entry)
                                                : 0;
    for (const int64_t end = std::min(runEnd, count); i < end; ++i) out[i] = scale * (out[i] - zeroPoint);
    if (++entry == entries) entry = 0;
  }
}

Array RealValues::toFloat32() const {
  if (value_.type() == ElementType::Float32) return value_;
  Array result = Array::uninitialized({ElementType::Float32, value_.shape()});
  std::array<double, 4096> buffer;
  for (int64_t first = 0; first < value_.size(); first += buffer.size()) {
    const auto chunk = std::span(buffer).first(std::min<int64_t>(buffer.size(), value_.size() - first));
    read(first, chunk);
    std::ranges::copy(chunk, result.writable<float>().begin() + first);
  }
  return result;
}

}  // namespace flatlens
