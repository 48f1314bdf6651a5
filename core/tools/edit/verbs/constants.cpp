// The values of constants.

#include "core/model/constants.h"

#include "core/base/text.h"
#include "core/model/real_values.h"
#include "core/model/references.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/samples/npy.h"
#include "core/tools/edit/values.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

bool isQuantized(const Tensor& tensor) {
  return isInteger(tensor.type) && (tensor.quantization.isAffine() || tensor.quantization.details());
}

void setData(Editing& e) {
  const TensorRef ref = e.tensor(0);
  const Tensor tensor = e.model[ref];
  const Bytes file = e.file(1);
  const Array given = within(e.text(1).substr(0, 200), [&] { return parseNpy(file); });
  require(given.shape() == tensor.shape || e.has("--reshape"),
          "the array has the shape {} but {} has {}; --reshape gives it the array's", shapeText(given.shape()),
          describe(e.model, ref), shapeText(tensor.shape));
  require(given.size() > 0, "a constant needs at least one element");
  const bool givesReals = isQuantized(tensor) && isFloat(given.type());
  if (givesReals) e.note(ref, "the floats were quantized with its scales and zero points");
  const Array value = givesReals ? quantizedConstant(e, ref, tensor.type, given) : castArray(given, tensor.type);
  if (!e.model.isConstant(tensor)) {
    cutSources(e.model, ref.subgraph, {ref.id});
    if (std::erase(e.model.subgraphs.edit(ref.subgraph).inputs, ref.id) > 0) e.note(ref, "it is no longer an input");
  }
  setConstant(e, ref, value);
}

void setValues(Editing& e) {
  const TensorRef ref = e.tensor(0);
  const Tensor tensor = e.model[ref];
  require(e.model.isConstant(tensor), "{} is not a constant", describe(e.model, ref));
  const Array former = decodeConstant(e.model, tensor);
  require(former.size() > 0, "it has no elements");
  const bool placed = e.has("--at");
  const auto first = static_cast<int64_t>(placed ? e.position(e.flagged("--at").back(), former.size() - 1) : 0);
  if (tensor.type == ElementType::String) {
    require(placed || former.size() == 1, "strings are set one at a time, with --at");
    std::vector<std::string_view> strings = former.strings();
    strings[first] = e.text(1);
    return setConstant(e, ref, Array::ofStrings(tensor.shape, strings));
  }
  const std::vector<std::string_view> items = listItems(e.text(1));
  const int64_t count = placed ? std::ssize(items) : former.size();
  require(!items.empty() && (placed ? first + count <= former.size() : items.size() == 1 || std::ssize(items) == count),
          "{} do not fit {}", counted(items.size(), "value"), tensor.arrayType().text());
  Array value = former.clone();
  std::optional<Quantizer> quantize;
  if (e.has("--real") && isQuantized(tensor))
    quantize.emplace(tensor.quantization, value.arrayType(), Quantizer::Of::Constants);
  for (int64_t i = 0; i < count; ++i) {
    const std::string_view item = items[i % items.size()];
    if (quantize)
      storeNumber(value, first + i, (*quantize)(parseReal(item), first + i));
    else
      storeText(value, first + i, item);
    require(!quantize || quantize->clipped == 0, "{} is outside the range of its quantization", item);
  }
  setConstant(e, ref, value);
}

void clearValues(Editing& e) { clearData(e.model.edit(e.tensor(0))); }

void rescaleBias(Editing& e) {
  const OperatorRef ref = e.op(0);
  const std::vector<TensorId> inputs = e.model[ref].inputs;
  const auto input = [&](size_t index) {
    return TensorRef{ref.subgraph, index < inputs.size() ? inputs[index] : TensorId()};
  };
  const LayerForm* layer = opSpec(e.model[ref]).formAs<LayerForm>();
  const LayerOperands at = layer ? layer->operands : LayerOperands();
  for (const int i : {at.input, at.weights, at.bias})
    require(layer && e.model.find(input(i)) && isQuantized(e.model[input(i)]),
            "{} has no quantized input, weights and bias", describe(e.model, ref));
  require(e.model.isConstant(e.model[input(at.bias)]), "its bias is not a constant");
  const RealValues reals(e.model, input(at.bias), decodeConstant(e.model, e.model[input(at.bias)]));
  Quantization quantization;
  for (const float scale : e.model[input(at.weights)].quantization.scales) {
    quantization.scales.push_back(scale * e.model[input(at.input)].quantization.scale());
    quantization.zeroPoints.push_back(0);
  }
  Array value = Array::uninitialized(reals.stored().arrayType());
  Quantizer quantize(quantization, value.arrayType(), Quantizer::Of::Constants);
  for (int64_t i = 0; i < value.size(); ++i) storeNumber(value, i, quantize(reals[i], i));
  require(quantize.clipped == 0, "its bias does not fit {} at the new scale", value.type());
  ConstantInputs(e).replace(ref, at.bias, value);
  e.model.edit(TensorRef{ref.subgraph, e.model[ref].inputs[at.bias]}).quantization = std::move(quantization);
}

}  // namespace

std::vector<EditVerb> constantVerbs() {
  return {
      {"set-data", "TENSOR FILE.npy [--reshape]", "Makes a tensor a constant with an array's values.", setData, true},
      {"set-values", "TENSOR VALUES [--at INDEX] [--real]",
       "Sets all elements of a constant, or those from a row-major index on; --real quantizes them.", setValues, true},
      {"clear-data", "TENSOR", "Removes a constant's data.", clearValues},
      {"rescale-bias", "OP", "Quantizes a layer's bias again, with the scale that its input and weights call for.",
       rescaleBias},
  };
}

}  // namespace flatlens
