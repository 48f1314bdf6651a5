#include "views/inspector/shown_values.h"

#include <cmath>

#include "core/tensor/element_position.h"
#include "views/document/entity_text.h"
#include "views/document/plain_text.h"

namespace flatlens {

ShownValues::ShownValues(const Model& model, TensorRef tensor, Array stored, bool wantsReal)
    : stored_(std::move(stored)) {
  note_ = failureOf([&] { real_.emplace(model, tensor, stored_); });
  if (real_ && !real_->isQuantized()) real_.reset();
  isReal_ = wantsReal && real_;
  const Quantization& quantization = model[tensor].quantization;
  if (!isReal_)
    step_ = isInteger(stored_.type()) || stored_.type() == ElementType::Bool ? 1 : 0;
  else if (quantization.scales.size() == 1 && !quantization.details() && std::isnormal(quantization.scale()))
    step_ = std::abs(quantization.scale());
}

void ShownValues::read(int64_t first, int64_t stride, std::span<double> out) const {
  if (stride == 1 || out.size() == 1) return isReal_ ? real_->read(first, out) : readNumbers(stored_, first, out);
  for (int64_t i = 0; i < std::ssize(out); ++i) out[i] = number(first + i * stride);
}

double ShownValues::number(int64_t index) const {
  double value = 0;
  read(index, 1, {&value, 1});
  return value;
}

QString ShownValues::shortText(int64_t index) const {
  constexpr size_t longestCell = 200;
  if (isReal_ || isFloat(stored_.type())) return shortNumber(number(index));
  if (stored_.type() == ElementType::String) return displayText(stored_.string(index).substr(0, longestCell));
  return toQt(stored_.elementText(index));
}

std::string ShownValues::exactText(int64_t index) const {
  return isReal_ ? fmt::format("{}", static_cast<float>(number(index))) : stored_.elementText(index);
}

QString ShownValues::describe(int64_t index) const {
  QString text = toQt(shapeText(elementPosition(stored_.shape(), index))) + " = ";
  if (!real_ && isFloat(stored_.type()) && std::isnan(number(index))) return text + "NaN";
  if (real_) text += toQt(fmt::format("{}, stored as ", static_cast<float>((*real_)[index])));
  return text + displayText(stored_.elementText(index).substr(0, 2000));
}

TensorStatistics ShownValues::statistics(const Progress& progress) const {
  return isReal_ ? tensorStatistics(*real_, progress) : tensorStatistics(stored_, progress);
}

Histogram ShownValues::histogram(const TensorStatistics& statistics, const Progress& progress) const {
  constexpr int mostBins = 128;
  double low = statistics.min;
  double high = statistics.max;
  int bins = low == high ? 1 : static_cast<int>(std::clamp<int64_t>(statistics.finite(), 16, mostBins));
  if (step_ > 0) {
    const double steps = std::round((high - low) / step_) + 1;
    const double stepsPerBin = std::ceil(steps / mostBins);
    bins = static_cast<int>(std::ceil(steps / stepsPerBin));
    low -= step_ / 2;
    high = std::max(high, low + bins * stepsPerBin * step_);
  }
  return isReal_ ? flatlens::histogram(*real_, low, high, bins, progress)
                 : flatlens::histogram(stored_, low, high, bins, progress);
}

}  // namespace flatlens
