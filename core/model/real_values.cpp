#include "core/model/real_values.h"

#include <array>

#include "core/model/constants.h"

namespace flatlens {
namespace {

std::vector<double> constantNumbers(const Model& model, TensorRef ref) {
  const Array array = decodeConstant(model, model[ref]);
  std::vector<double> numbers(array.size());
  for (int64_t i = 0; i < array.size(); ++i) numbers[i] = array.number(i);
  return numbers;
}

}  // namespace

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
  scales_ = constantNumbers(model, {tensor.subgraph, TensorId(details.integer("scales"))});
  const TensorId zeroPoints(details.integer("zero_points"));
  zeroPoints_ =
      zeroPoints ? constantNumbers(model, {tensor.subgraph, zeroPoints}) : std::vector<double>(scales_.size());
  require(run_ > 0 && std::ssize(scales_) * run_ == value_.size() && zeroPoints_.size() == scales_.size(),
          "its {} scales for blocks of {} do not fit {}", scales_.size(), run_, shapeText(value_.shape()));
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
  size_t entry = first / run_ % scales_.size();
  for (int64_t i = 0, runEnd = run_ - first % run_; i < count; runEnd += run_) {
    const double scale = scales_[entry];
    const double zeroPoint = zeroPoints_[entry];
    for (const int64_t end = std::min(runEnd, count); i < end; ++i) out[i] = scale * (out[i] - zeroPoint);
    if (++entry == scales_.size()) entry = 0;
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
