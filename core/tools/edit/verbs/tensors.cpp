// What a tensor is declared to be.

#include <cmath>

#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/model/real_values.h"
#include "core/model/references.h"
#include "core/model/usage.h"
#include "core/tools/edit/values.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

/// -1 makes an axis dynamic.
void putShape(Tensor& tensor, const Shape& sizes) {
  tensor.shape = sizes;
  std::ranges::replace(tensor.shape, -1, 1);
  elementCount(tensor.shape);
  tensor.shapeSignature = tensor.shape == sizes ? Shape() : sizes;
  tensor.omitsShape = false;
  tensor.hasRank |= sizes.empty();
}

void addTensor(Editing& e) {
  Tensor tensor{.name = e.text(0), .type = parseElementType(e.text(1)), .hasRank = true};
  putShape(tensor, e.shape(2));
  const SubgraphId subgraph = e.targetSubgraph();
  const TensorRef ref{subgraph, e.model.subgraphs.edit(subgraph).tensors.add(tensor)};
  if (e.count() < 4) return;
  const std::vector<std::string_view> items = listItems(e.text(3));
  const int64_t count = elementCount(tensor.shape);
  require(count > 0, "a constant needs at least one element");
  require(items.size() == 1 || std::ssize(items) == count, "{} do not fill {}", counted(items.size(), "value"),
          tensor.arrayType().text());
  if (tensor.type == ElementType::String && std::ssize(items) == count)
    return setConstant(e, ref, Array::ofStrings(tensor.shape, items));
  Array value = Array::uninitialized(tensor.arrayType());
  for (int64_t i = 0; i < count; ++i) storeText(value, i, items[i % items.size()]);
  setConstant(e, ref, value);
}

void deleteTensor(Editing& e) {
  const TensorRef ref = e.tensor(0);
  require(!usedTensors(e.model.subgraphs[ref.subgraph])[ref.id.value], "{} is in use", describe(e.model, ref));
  removeIfUnused(e.model.subgraphs.edit(ref.subgraph), {ref.id});
}

void setType(Editing& e) {
  const TensorRef ref = e.tensor(0);
  const ElementType type = parseElementType(e.text(1));
  const Tensor former = e.model[ref];
  if (type == former.type) return;
  if (e.model.isConstant(former)) {
    const Array stored = decodeConstant(e.model, former);
    const bool dequantize = isFloat(type) && isInteger(former.type);
    const bool quantize = isFloat(former.type) && isInteger(type) && former.quantization.isAffine();
    const Array value = quantize ? quantizedConstant(e, ref, type, stored)
                                 : castArray(dequantize ? RealValues(e.model, ref, stored).toFloat32() : stored, type);
    setConstant(e, ref, value);
  }
  Tensor& tensor = e.model.edit(ref);
  tensor.type = type;
  if (!isInteger(type)) tensor.quantization = {};
}

void setShape(Editing& e) {
  const TensorRef ref = e.tensor(0);
  const Tensor former = e.model[ref];
  putShape(e.model.edit(ref), e.shape(1));
  if (!e.model.isConstant(former) || former.shape == e.model[ref].shape) return;
  const int64_t count = elementCount(e.model[ref].shape);
  // Data that never fitted the declared shape is what this edit can repair.
  const bool fitsData =
      !former.sparsity && std::cmp_equal((count * storedBits(former.type) + 7) / 8, e.model.storedData(former).size());
  if (fitsData) return;
  require(count == elementCount(former.shape), "its data has {}; set-data --reshape gives it another number",
          counted(elementCount(former.shape), "element"));
  setConstant(e, ref, decodeConstant(e.model, former).reshaped(e.model[ref].shape));
}

void setQuantization(Editing& e) {
  const TensorRef ref = e.tensor(0);
  Quantization quantization;
  for (const std::string_view item : listItems(e.text(1))) {
    const auto scale = static_cast<float>(parseReal(item));
    require(std::isfinite(scale) && scale > 0, "the scale {} is not a positive 32-bit float", item);
    quantization.scales.push_back(scale);
  }
  for (const std::string_view item : listItems(e.text(2))) quantization.zeroPoints.push_back(parseInteger(item));
  require(!quantization.scales.empty(), "there is no scale; clear-quantization removes them");
  if (quantization.zeroPoints.size() == 1)
    quantization.zeroPoints.assign(quantization.scales.size(), int64_t{quantization.zeroPoints[0]});
  require(quantization.zeroPoints.size() == quantization.scales.size(), "there are {} but {}",
          counted(quantization.scales.size(), "scale"), counted(quantization.zeroPoints.size(), "zero point"));
  Tensor& tensor = e.model.edit(ref);
  if (e.count() > 3)
    quantization.axis = static_cast<int32_t>(e.position(3, std::max<size_t>(tensor.shape.size(), 1) - 1));
  else if (quantization.isPerChannel())
    quantization.axis = tensor.quantization.axis;
  if (isInteger(tensor.type))
    for (const int64_t zeroPoint : quantization.zeroPoints)
      require(zeroPoint >= integerRange(tensor.type).min && zeroPoint <= integerRange(tensor.type).max,
              "the zero point {} is outside {}", zeroPoint, tensor.type);
  tensor.quantization = std::move(quantization);
}

void setQuantizationAxis(Editing& e) {
  Tensor& tensor = e.model.edit(e.tensor(0));
  tensor.quantization.axis = static_cast<int32_t>(e.position(1, std::max<size_t>(tensor.shape.size(), 1) - 1));
}

void clearQuantization(Editing& e) { e.model.edit(e.tensor(0)).quantization = {}; }

void setVariable(Editing& e) {
  require(e.text(1) == "true" || e.text(1) == "false", "'{}' is neither true nor false", printable(e.text(1)));
  e.model.edit(e.tensor(0)).isVariable = e.text(1) == "true";
}

}  // namespace

std::vector<EditVerb> tensorVerbs() {
  return {
      {"add-tensor", "NAME TYPE SHAPE [VALUES] [--in SUBGRAPH]",
       "Adds a tensor; with values, or one for all its elements, a constant.", addTensor},
      {"delete-tensor", "TENSOR", "Deletes a tensor that nothing uses.", deleteTensor},
      {"set-type", "TENSOR TYPE", "Changes a tensor's type, converting a constant's values.", setType},
      {"set-shape", "TENSOR SHAPE", "Declares a shape, with -1 for a dynamic axis, and patches no constants.",
       setShape},
      {"set-quantization", "TENSOR SCALES ZERO_POINTS [AXIS]", "Sets scales and zero points; stored values stay.",
       setQuantization},
      {"set-quantization-axis", "TENSOR AXIS", "Sets the axis that a tensor's scales run along.", setQuantizationAxis},
      {"clear-quantization", "TENSOR", "Removes a tensor's scales and zero points.", clearQuantization},
      {"set-variable", "TENSOR true|false", "Sets whether a tensor keeps its value between invocations.", setVariable},
  };
}

}  // namespace flatlens
