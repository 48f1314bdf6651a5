// What differs between two matched tensors.

#include "core/model/constants.h"
#include "core/tools/diff/change_finders.h"
#include "core/tools/diff/error_stats.h"
#include "core/tools/diff/probes.h"

namespace flatlens {
namespace {

bool sameEncoding(const Tensor& a, const Tensor& b) {
  const Quantization& x = a.quantization;
  const Quantization& y = b.quantization;
  return a.type == b.type && x.scales == y.scales && x.zeroPoints == y.zeroPoints && x.axis == y.axis &&
         a.sparsity == b.sparsity;
}

/// A quick way past the many tensors that were at most renamed.
bool sameButForName(const Tensor& a, const Tensor& b) {
  return sameEncoding(a, b) && a.shape == b.shape && a.shapeSignature == b.shapeSignature && a.hasRank == b.hasRank &&
         a.omitsShape == b.omitsShape && a.isVariable == b.isVariable && a.rest == b.rest &&
         a.quantization.rest == b.quantization.rest;
}

/// TensorFlow keeps a layer's output channels on the last axis and TFLite on the first.
Array withLastAxisFirst(const Array& array) {
  Shape shape = array.shape();
  std::ranges::rotate(shape, shape.end() - 1);
  Array result = Array::uninitialized({array.type(), shape});
  const size_t size = elementSize(array.type());
  const int64_t channels = shape.front();
  for (int64_t i = 0; i < array.size(); ++i)
    std::memcpy(result.writableBytes() + (i % channels * (array.size() / channels) + i / channels) * size,
                array.bytes().data() + i * size, size);
  return result;
}

/// Puts a trained constant into the layout that a converter gives it.
Array inConvertedLayout(const Array& array, const Shape& converted) {
  if (array.rank() != std::ssize(converted) || (array.rank() != 2 && array.rank() != 4)) return array;
  const Shape& shape = array.shape();
  const bool depthwise = array.rank() == 4 && converted == Shape{1, shape[0], shape[1], shape[2] * shape[3]};
  if (depthwise) return array.reshaped(converted);
  Shape rotated = shape;
  std::ranges::rotate(rotated, rotated.end() - 1);
  return rotated == converted ? withLastAxisFirst(array) : array;
}

std::optional<std::string> dataText(const Model& model, const Tensor& tensor) {
  if (!model.isConstant(tensor)) return std::nullopt;
  const Bytes data = model.storedData(tensor);
  constexpr int64_t mostShown = 8;
  try {
    if (const Array array = decodeConstant(model, tensor);
        array.size() <= mostShown && array.bytes().size() == data.size()) {
      std::vector<std::string> items;
      for (int64_t i = 0; i < array.size(); ++i) items.push_back(array.elementText(i));
      return fmt::format("[{}]", fmt::join(items, ","));
    }
  } catch (const Error&) {
    // Data that cannot be read is still told apart by its hash.
  }
  return bytesText(data);
}

void findWeightChange(Comparison& comparison, Both<TensorRef> refs) {
  const Both<const Model*> models{&comparison.model(SideA), &comparison.model(SideB)};
  const Tensor& a = (*models[SideA])[refs[SideA]];
  const Tensor& b = (*models[SideB])[refs[SideB]];
  const bool sameBytes = models[SideA]->storedData(a) == models[SideB]->storedData(b);
  const bool sameMeaning = sameEncoding(a, b) && models[SideA]->format == models[SideB]->format;
  if (sameBytes && (sameMeaning || !models[SideA]->isConstant(a))) return;

  Change change{ChangeKind::Weights, {refs[SideA], refs[SideB]}};
  if (const auto values = pairedWeights(models, refs)) {
    ErrorStats stats;
    stats.add((*values)[SideA], (*values)[SideB], b);
    if (stats.differing == 0 && !sameMeaning) return;
    if (stats.differing > 0)
      change.weights = {stats.count, stats.differing, stats.largest, stats.sumOfErrors / stats.count};
  } else if (sameBytes) {
    return;
  }
  constexpr int64_t mostListed = 8;
  if (!sameBytes && (!change.weights || (sameMeaning && change.weights->elements <= mostListed)))
    change.details.push_back({"data", {dataText(*models[SideA], a), dataText(*models[SideB], b)}});
  comparison.changes.push_back(std::move(change));
}

}  // namespace

std::optional<Both<RealValues>> pairedWeights(Both<const Model*> models, Both<TensorRef> tensors) {
  const auto read = [&](Side side) {
    const Model& model = *models[side];
    Array array = decodeConstant(model, model[tensors[side]]);
    if (model.dialect().hasTrainedLayout && !models[opposite(side)]->dialect().hasTrainedLayout)
      array = inConvertedLayout(array, (*models[opposite(side)])[tensors[opposite(side)]].shape);
    return RealValues(model, tensors[side], std::move(array));
  };
  for (const Side side : bothSides)
    if (const Tensor& tensor = (*models[side])[tensors[side]];
        !models[side]->isConstant(tensor) || !holdsRealValues(tensor.type))
      return std::nullopt;
  try {
    Both<RealValues> values{read(SideA), read(SideB)};
    if (sameLayout(values[SideA].stored().shape(), values[SideB].stored().shape())) return values;
    if (!mixesLayouts(*models[SideA], *models[SideB]) || values[SideA].isQuantized()) return std::nullopt;
    if (const ArrayPtr turned = laidOutLike(share(values[SideA].stored()), values[SideB].stored(), true))
      return Both<RealValues>{RealValues(*models[SideA], tensors[SideA], *turned), values[SideB]};
  } catch (const Error&) {
    // Broken models are compared too.
  }
  return std::nullopt;
}

void findTensorChanges(Comparison& comparison, Both<TensorRef> tensors) {
  const Model& modelA = comparison.model(SideA);
  const Model& modelB = comparison.model(SideB);
  const Tensor& a = modelA[tensors[SideA]];
  const Tensor& b = modelB[tensors[SideB]];
  const auto storesData = [](const Model& model, const Tensor& tensor) {
    const Buffer* buffer = model.buffers.find(tensor.buffer);
    return buffer && buffer->data.empty() && !buffer->rest.entries().empty();
  };
  const Both<EntityRef> where{tensors[SideA], tensors[SideB]};
  if (!sameButForName(a, b) || storesData(modelA, a) != storesData(modelB, b))
    addPropertyChanges(comparison, where, propertiesOf(modelA, a), propertiesOf(modelB, b));
  else if (a.name != b.name)
    comparison.changes.push_back({ChangeKind::Name, where, {{"name", {a.name, b.name}}}});
  findWeightChange(comparison, tensors);
}

}  // namespace flatlens
