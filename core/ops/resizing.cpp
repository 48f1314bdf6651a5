#include "core/ops/resizing.h"

#include <utility>

#include "core/model/constants.h"

namespace flatlens {

Shape spatialPart(const Shape& shape) { return shape.size() < 3 ? Shape() : Shape(shape.begin() + 1, shape.end() - 1); }

Array repeatAlong(const Array& value, size_t axis, int32_t size) {
  Shape shape = value.shape();
  const int32_t formerSize = std::exchange(shape.at(axis), size);
  const size_t slice = elementCount(std::span(shape).subspan(axis + 1)) * elementSize(value.type());
  require(slice > 0 && formerSize > 0, "a constant of {} cannot be repeated", value.arrayType().text());
  Array repeated = Array::uninitialized({value.type(), shape});
  for (int64_t block = 0; block < elementCount(std::span(shape).first(axis)); ++block) {
    const uint8_t* source = value.bytes().data() + block * formerSize * slice;
    require(std::memcmp(source, source + slice, (formerSize - 1) * slice) == 0,
            "a constant holds different values for the {} places along axis {}", formerSize, axis);
    for (int32_t i = 0; i < size; ++i)
      std::memcpy(repeated.writableBytes() + (block * size + i) * slice, source, slice);
  }
  return repeated;
}

const Shape& Resizing::formerShape(size_t index) const {
  return former_[TensorRef{ref_.subgraph, former_[ref_].inputs.at(index)}].shape;
}

std::optional<Shape> Resizing::knownResolution(const Shape& formerSize) const {
  const auto found = resolutions_.find(formerSize);
  return found != resolutions_.end() && found->second.size() == 1 ? std::optional(*found->second.begin())
                                                                  : std::nullopt;
}

std::optional<BatchPlace> Resizing::batchPlace(size_t index) const {
  const Shape& now = shape(index);
  const Shape& former = formerShape(index);
  std::optional<BatchPlace> place;
  for (size_t axis = 0; axis < std::min(now.size(), former.size()); ++axis) {
    if (now[axis] == former[axis]) continue;
    if (place || int64_t{now[axis]} * batch->from != int64_t{former[axis]} * batch->to) return std::nullopt;
    const auto known = outerFactors_.find(input(index));
    const bool shared = known != outerFactors_.end() && former[axis] % (known->second * batch->from) == 0;
    place = {axis, shared ? known->second : 1};
  }
  return place;
}

std::optional<Array> Resizing::constant(size_t index) const {
  const Tensor* tensor = model_.find(input(index));
  return tensor && model_.isConstant(*tensor) ? std::optional(decodeConstant(model_, *tensor)) : std::nullopt;
}

std::optional<std::vector<int64_t>> Resizing::integers(size_t index) const {
  const std::optional<Array> value =
      hasInput(index) && isInteger(model_[input(index)].type) ? constant(index) : std::nullopt;
  return value ? std::optional(value->integers()) : std::nullopt;
}

void Resizing::placeBatch(BatchPlace place) {
  outerFactors_[{ref_.subgraph, op().outputs[0]}] = place.outerFactor;
  const bool staysFirst = place.axis == 0 && formerOutput()[0] == 1;
  if (batch->from == 1 && !staysFirst && !firstGuess_.id) firstGuess_ = ref_;
}

}  // namespace flatlens
