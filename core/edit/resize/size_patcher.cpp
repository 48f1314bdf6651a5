#include "core/edit/resize/size_patcher.h"

#include "core/analysis/propagation.h"
#include "core/edit/values.h"
#include "core/model/constants.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

Shape spatialPart(const Shape& shape) { return shape.size() < 3 ? Shape() : Shape(shape.begin() + 1, shape.end() - 1); }

std::string listText(const std::vector<int64_t>& values) { return fmt::format("[{}]", fmt::join(values, ",")); }

}  // namespace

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

void SizePatcher::patch(OperatorRef ref) {
  ref_ = ref;
  // Where an input's rank was unknown, there are no former sizes to go by.
  for (size_t i = 0; i < op().inputs.size(); ++i)
    if (isResized(i) && shape(i).size() != formerShape(i).size()) return;
  if (op().outputs.empty()) return;
  const std::string type = op().type();
  if (type == "RESIZE_BILINEAR" || type == "RESIZE_NEAREST_NEIGHBOR") patchResize();
  if (type == "BROADCAST_TO") patchBroadcast();
  bool resized = false;
  for (size_t i = 0; i < op().inputs.size(); ++i) {
    if (!isResized(i)) continue;
    resized = true;
    if (!batch_) resolutions_[spatialPart(formerShape(i))].insert(spatialPart(shape(i)));
  }
  if (!resized) return;
  if (type == "RESHAPE") patchReshape();
  if (type == "TRANSPOSE_CONV" || type == "CONV_3D_TRANSPOSE") patchTransposedConvolution();
  if (type.ends_with("_POOL_2D")) patchPool();
  if (type == "SLICE") patchSlice();
  if (type == "STRIDED_SLICE") patchStridedSlice();
  if (type == "CONCATENATION" || type == "PACK") patchConcatenation();
  if (type == "FULLY_CONNECTED") requireWholeRows();
  patchVariables();
}

void SizePatcher::observe(OperatorRef ref, const std::vector<ArrayType>& outputs) {
  ref_ = ref;
  bool passesBatch = outputs.empty();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorRef output{ref.subgraph, op().outputs[i]};
    const Tensor* former = former_.find(output);
    if (!former) continue;
    require(former->shape.size() == outputs[i].shape.size() || former->shape.empty(),
            "its output would change from {} to {}", shapeText(former->shape), shapeText(outputs[i].shape));
    passesBatch |= former->shape != outputs[i].shape;
    if (const auto inherited = outerFactors_.find(input(0)); inherited != outerFactors_.end())
      outerFactors_.try_emplace(output, inherited->second);
  }
  if (batch_ && !passesBatch && isResized(0) && op().type() != "SHAPE" && op().type() != "RANK" && !callFormOf(op()))
    editing_.note(ref, "its output has no batch, so it now mixes or drops the batch's items");
}

const Shape& SizePatcher::formerShape(size_t index) const {
  const Operator* former = former_.find(ref_);
  return former_[TensorRef{ref_.subgraph, former->inputs[index]}].shape;
}

std::optional<std::vector<int64_t>> SizePatcher::constantInput(size_t index) const {
  const Tensor* tensor = model_.find(input(index));
  if (!tensor || !model_.isConstant(*tensor) || !isInteger(tensor->type)) return std::nullopt;
  return decodeConstant(model_, *tensor).integers();
}

void SizePatcher::setConstantInput(size_t index, const std::vector<int64_t>& values) {
  const Array former = decodeConstant(model_, model_[input(index)]);
  if (former.integers() == values) return;
  editing_.note(ref_, fmt::format("its {} {} becomes {}", opSpec(op().type()).inputRole(static_cast<int>(index)),
                                  listText(former.integers()), listText(values)));
  constants_.replace(ref_, index, integersLike(former, values));
}

std::optional<BatchPlace> SizePatcher::batchPlace(size_t index) const {
  const Shape& now = shape(index);
  const Shape& former = formerShape(index);
  std::optional<BatchPlace> place;
  for (size_t axis = 0; axis < std::min(now.size(), former.size()); ++axis) {
    if (now[axis] == former[axis]) continue;
    if (place || int64_t{now[axis]} * batch_->from != int64_t{former[axis]} * batch_->to) return std::nullopt;
    const auto known = outerFactors_.find(input(index));
    const bool shared = known != outerFactors_.end() && former[axis] % (known->second * batch_->from) == 0;
    place = {axis, shared ? known->second : 1};
  }
  return place;
}

std::optional<Shape> SizePatcher::knownResolution(const Shape& formerSize) const {
  const auto found = resolutions_.find(formerSize);
  return found != resolutions_.end() && found->second.size() == 1 ? std::optional(*found->second.begin())
                                                                  : std::nullopt;
}

void SizePatcher::patchReshape() {
  const bool byInput = model_.find(input(1)) && shape(1).size() == 1;
  const auto requested = byInput ? constantInput(1) : op().options.integers("new_shape");
  if (!requested || !isResized(0)) return;
  const size_t openAxis = std::ranges::find(*requested, -1) - requested->begin();
  std::optional<Shape> target;
  if (!batch_) {
    target = shapeAfterReshape(formerShape(0), shape(0), formerOutput(), openAxis);
  } else if (const auto from = batchPlace(0)) {
    if (const auto place = batchAfterReshape(formerShape(0), *from, batch_->from, formerOutput(), openAxis)) {
      target = formerOutput();
      (*target)[place->axis] = toDimension(int64_t{(*target)[place->axis]} / batch_->from * batch_->to);
      outerFactors_[{ref_.subgraph, op().outputs[0]}] = place->outerFactor;
    }
  }
  require(target && target->size() == requested->size(), "it made {} of {}, which does not tell what to make of {}",
          shapeText(formerOutput()), shapeText(formerShape(0)), shapeText(shape(0)));
  std::vector<int64_t> sizes(target->begin(), target->end());
  if (openAxis < sizes.size()) sizes[openAxis] = -1;
  if (sizes == *requested) return;
  if (byInput)
    setConstantInput(1, sizes);
  else
    editing_.note(ref_, fmt::format("its new_shape {} becomes {}", listText(*requested), listText(sizes)));
  if (op().options.is("ReshapeOptions") && !op().options.integers("new_shape").empty())
    model_.edit(ref_).options.setIntegers("new_shape", sizes);
}

void SizePatcher::patchResize() {
  std::optional<std::vector<int64_t>> size = constantInput(1);
  if (batch_ || !size || size->size() != 2 || !model_.find(input(0)) || shape(0).size() != 4) return;
  if (const auto known = knownResolution(Shape(size->begin(), size->end())))
    return setConstantInput(1, {known->begin(), known->end()});
  for (size_t axis = 0; axis < 2 && isResized(0); ++axis) {
    const int64_t former = formerShape(0)[axis + 1];
    const int64_t now = shape(0)[axis + 1];
    int64_t& target = (*size)[axis];
    if (former > 0 && target * now % former == 0)
      target = target * now / former;
    else if (former > 1 && (target - 1) * (now - 1) % (former - 1) == 0)
      target = (target - 1) * (now - 1) / (former - 1) + 1;
    else
      fail("it scaled {} to {}, which gives no whole number for {}", former, target, now);
  }
  setConstantInput(1, *size);
}

void SizePatcher::patchTransposedConvolution() {
  std::optional<std::vector<int64_t>> sizes = constantInput(0);
  if (!sizes || !isResized(2) || sizes->size() != shape(2).size() || sizes->size() < 4 || sizes->size() > 5) return;
  (*sizes)[0] = shape(2)[0];
  const size_t spatialAxes = sizes->size() - 2;
  std::optional<Shape> known = knownResolution(spatialPart(formerOutput()));
  if (known && known->size() != spatialAxes) known.reset();
  for (size_t axis = 1; axis <= spatialAxes; ++axis) {
    constexpr std::array strides{"stride_w", "stride_h", "stride_d"};
    const int64_t stride = op().options.integer(strides.at(spatialAxes - axis));
    const int64_t grown = (*sizes)[axis] + (shape(2)[axis] - formerShape(2)[axis]) * stride;
    // Several output sizes fit one input; the one to take is that of the layer which it is joined with.
    (*sizes)[axis] = known && std::abs((*known)[axis - 1] - grown) < stride ? (*known)[axis - 1] : grown;
  }
  setConstantInput(0, *sizes);
}

/// A window as large as the input is a global pool, and stays one.
void SizePatcher::patchPool() {
  if (batch_ || shape(0).size() != 4 || !op().options.is("Pool2DOptions") || spatialPart(formerOutput()) != Shape{1, 1})
    return;
  for (const auto& [axis, filter, stride] :
       {std::tuple(1, "filter_height", "stride_h"), std::tuple(2, "filter_width", "stride_w")}) {
    const int32_t former = formerShape(0)[axis];
    const int32_t now = shape(0)[axis];
    if (former == now || op().options.integer(filter) != former) continue;
    editing_.note(ref_, fmt::format("it pools the whole input, so its {} {} becomes {}", filter, former, now));
    Record& options = model_.edit(ref_).options;
    options.setInteger(filter, now);
    if (options.integer(stride) >= former) options.setInteger(stride, now);
  }
}

void SizePatcher::patchSlice() {
  const auto begin = constantInput(1);
  std::optional<std::vector<int64_t>> size = constantInput(2);
  if (!size || size->size() != shape(0).size()) return;
  for (size_t axis = 0; axis < size->size(); ++axis) {
    const int32_t former = formerShape(0)[axis];
    if (shape(0)[axis] == former || (*size)[axis] == -1) continue;
    if ((*size)[axis] == former)
      (*size)[axis] = shape(0)[axis];
    else if (begin)
      fail("it takes {} of the {} places along axis {}, which does not tell what to take of {}", (*size)[axis], former,
           axis, shape(0)[axis]);
  }
  setConstantInput(2, *size);
}

void SizePatcher::patchStridedSlice() {
  const auto begin = constantInput(1);
  std::optional<std::vector<int64_t>> end = constantInput(2);
  if (!begin || !end || begin->size() != end->size() || end->size() > 31) return;
  const auto has = [&](std::string_view mask, size_t entry) { return (op().options.integer(mask) >> entry & 1) != 0; };
  size_t axis = 0;
  for (size_t entry = 0; entry < end->size() && axis < shape(0).size(); ++entry) {
    if (has("ellipsis_mask", entry)) {
      axis = shape(0).size();
      for (size_t later = entry + 1; later < end->size(); ++later) axis -= axis > 0 && !has("new_axis_mask", later);
      continue;
    }
    if (has("new_axis_mask", entry)) continue;
    const int32_t former = formerShape(0)[axis];
    const int32_t now = shape(0)[axis++];
    if (former == now || has("shrink_axis_mask", entry) || has("end_mask", entry) || (*end)[entry] < 0) continue;
    const bool fromStart = has("begin_mask", entry) || (*begin)[entry] == 0;
    require(fromStart && (*end)[entry] >= former,
            "it takes {}:{} of the {} places along axis {}, which does not tell what to take of {}", (*begin)[entry],
            (*end)[entry], former, axis - 1, now);
    if ((*end)[entry] == former || (*end)[entry] < now) (*end)[entry] = now;
  }
  setConstantInput(2, *end);
}

void SizePatcher::patchBroadcast() {
  std::optional<std::vector<int64_t>> sizes = constantInput(1);
  if (!sizes || !model_.find(input(0)) || sizes->size() < shape(0).size()) return;
  if (const auto known = knownResolution(spatialPart(formerOutput())); known && known->size() + 2 == sizes->size())
    std::ranges::copy(*known, sizes->begin() + 1);
  const size_t added = sizes->size() - shape(0).size();
  for (size_t axis = 0; axis < shape(0).size() && isResized(0) && formerOutput().size() == sizes->size(); ++axis)
    if (shape(0)[axis] != formerShape(0)[axis] && formerOutput()[added + axis] == formerShape(0)[axis])
      (*sizes)[added + axis] = shape(0)[axis];
  setConstantInput(1, *sizes);
}

/// A constant that is joined to the data, such as a class token or padding, grows with the other axes.
void SizePatcher::patchConcatenation() {
  size_t resized = 0;
  while (!isResized(resized)) ++resized;
  const Shape wanted = shape(resized);
  const int joined =
      op().type() == "PACK" ? -1 : resolveAxis(op().options.integer("axis"), static_cast<int>(wanted.size()));
  for (size_t i = 0; i < op().inputs.size(); ++i) {
    if (!model_.find(input(i)) || !model_.isConstant(model_[input(i)]) || shape(i).size() != wanted.size()) continue;
    const Array former = decodeConstant(model_, model_[input(i)]);
    Array value = former;
    for (size_t axis = 0; axis < wanted.size(); ++axis)
      if (std::cmp_not_equal(axis, joined) && value.shape()[axis] != wanted[axis])
        value = repeatAlong(value, axis, wanted[axis]);
    if (value.shape() == former.shape()) continue;
    editing_.note(ref_, fmt::format("its constant of {} is repeated to fill {}", shapeText(former.shape()),
                                    shapeText(value.shape())));
    constants_.replace(ref_, i, value);
  }
}

/// The state of a recurrent operator has one row for each item of the batch.
void SizePatcher::patchVariables() {
  const Record& options = op().options;
  const size_t axis = options && options.type()->find("time_major") && options.flag("time_major") ? 1 : 0;
  if (!isResized(0) || axis >= shape(0).size()) return;
  const int32_t from = formerShape(0)[axis];
  const int32_t to = shape(0)[axis];
  for (size_t i = 0; i < op().inputs.size() && from != to && from > 0; ++i) {
    const Tensor* state = model_.find(input(i));
    if (!state || !state->isVariable || isResized(i) || state->shape.empty() || state->shape[0] % from != 0) continue;
    Shape grown = state->shape;
    grown[0] = toDimension(int64_t{grown[0]} / from * to);
    editing_.note(input(i), fmt::format("this state of {} becomes {}", shapeText(state->shape), shapeText(grown)));
    declareShape(model_.edit(input(i)), grown);
  }
}

/// The operator cuts its input into rows as long as its weights, so it would take a larger picture for several.
void SizePatcher::requireWholeRows() const {
  if (batch_ || !isResized(0) || !model_.find(input(1)) || shape(1).empty()) return;
  int64_t row = 1;
  for (size_t axis = shape(0).size(); axis-- > 0 && row < shape(1).back();) {
    require(shape(0)[axis] == formerShape(0).at(axis), "its weights fit an input of {}, not of {}",
            shapeText(formerShape(0)), shapeText(shape(0)));
    row *= shape(0)[axis];
  }
}

}  // namespace flatlens
