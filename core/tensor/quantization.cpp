#include "core/tensor/quantization.h"

#include <cmath>

namespace flatlens {

int64_t Quantization::channelRun(const Shape& shape) const {
  if (!isPerChannel()) return std::max<int64_t>(elementCount(shape), 1);
  // Converters have left the weights' axis on rank-1 biases, where only axis 0 can be meant.
  const int along = shape.size() == 1 ? 0 : axis;
  require(along >= 0 && along < std::ssize(shape) && shape[along] == std::ssize(scales),
          "its {} scales do not fit axis {} of {}", scales.size(), along, shapeText(shape));
  return std::max<int64_t>(elementCount(std::span(shape).subspan(along + 1)), 1);
}

Quantizer::Quantizer(const Quantization& quantization, ArrayType type, Of kind)
    : quantization_(quantization),
      type_(std::move(type)),
      kind_(kind),
      run_(quantization.channelRun(type_.shape)),
      range_(integerRange(type_.element)) {
  require(quantization.isAffine(), "real values cannot be stored in a tensor that is quantized in blocks");
}

double Quantizer::operator()(double real, int64_t index) {
  const size_t channel = index / run_ % quantization_.scales.size();
  const float scale = quantization_.scale(channel);
  const int32_t zeroPoint = quantization_.zeroPoint(channel);
  // Converters give the scale 0 to a channel whose weights are all zero.
  const double steps = real == 0 ? 0 : kind_ == Of::Constants ? real / scale : static_cast<float>(real) / scale;
  require(!std::isnan(steps), "element {} is not a number, which cannot be quantized", index);
  const bool symmetric = kind_ == Of::Constants && type_.element == ElementType::Int8 && zeroPoint == 0;
  const double wanted = std::round(steps) + zeroPoint;
  const double stored =
      std::clamp<double>(wanted, range_.min + (symmetric ? 1 : 0), std::min<double>(range_.max, 0x1p62));
  clipped += stored != wanted;
  farOutside += std::abs(stored - wanted) > 1;
  return stored;
}

Array Quantizer::operator()(const Array& reals) {
  Array array = Array::uninitialized(type_);
  dispatchInteger(type_.element, [&]<typename T>() {
    const std::span<T> stored = array.writable<T>();
    // Pictures come through here by the thousand.
    if (kind_ == Of::Activations && !quantization_.isPerChannel() && reals.type() == ElementType::Float32 &&
        sizeof(T) <= 2) {
      const float scale = quantization_.scale(), zeroPoint = static_cast<float>(quantization_.zeroPoint());
      const float lowest = range_.min - zeroPoint, highest = range_.max - zeroPoint;
      for (size_t i = 0; const float real : reals.values<float>()) {
        const double steps = real / scale;
        stored[i] = static_cast<T>(steps >= lowest && steps <= highest
                                       ? static_cast<int>(steps + (steps < 0 ? -0.5 : 0.5)) + zeroPoint
                                       : (*this)(real, i));
        ++i;
      }
      return;
    }
    for (size_t i = 0; i < stored.size(); ++i) stored[i] = static_cast<T>((*this)(reals.number(i), i));
  });
  return array;
}

void requireKnownQuantization(const Quantization& quantization) {
  if (!quantization.rest) return;
  const Record& details = quantization.details();
  for (const Record* record : {&quantization.rest, &details})
    if (record->newerField) fail("field {} of a {} is newer than flatlens", *record->newerField, record->type()->name);
  if (!details.is("BlockwiseQuantization") || details.integers("block_shape").empty()) return;
  const std::vector<int64_t> block = details.integers("block_shape");
  std::vector<int64_t> alongRows(block.size(), 1);
  alongRows.back() = details.integer("block_size");
  require(block == alongRows, "flatlens does not implement the block_shape [{}]", fmt::join(block, ","));
}

std::string quantizationFormula(const Quantization& quantization) {
  if (const Record& details = quantization.details()) {
    if (!details.is("BlockwiseQuantization")) return details.type()->name;
    return fmt::format("one scale for each block of {}", details.integer("block_size"));
  }
  if (!quantization.isAffine()) return {};
  if (quantization.isPerChannel()) {
    const bool symmetric = std::ranges::all_of(quantization.zeroPoints, [](int64_t point) { return point == 0; });
    return fmt::format("scale[c] * {}, {} channels along axis {}", symmetric ? "q" : "(q - zero_point[c])",
                       quantization.scales.size(), quantization.axis);
  }
  const int64_t zeroPoint = quantization.zeroPoint();
  if (zeroPoint == 0) return fmt::format("{} * q", quantization.scale());
  return fmt::format("{} * (q {} {})", quantization.scale(), zeroPoint < 0 ? '+' : '-', std::abs(zeroPoint));
}

}  // namespace flatlens
