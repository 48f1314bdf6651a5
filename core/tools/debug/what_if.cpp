#include "core/tools/debug/what_if.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/samples/npy.h"

namespace flatlens {

Array withElement(const Array& current, int64_t element, std::string_view text, const Quantization& quantization) {
  if (current.type() == ElementType::String) {
    std::vector<std::string_view> strings = current.strings();
    strings.at(element) = text;
    return Array::ofStrings(current.shape(), strings);
  }
  const double number = text == "true" ? 1 : text == "false" ? 0 : parseReal(text);
  const Array one =
      fromRealNumbers(Array::of<double>({}, {number}), Tensor{.type = current.type(), .quantization = quantization})
          .value;
  Array changed = current.clone();
  std::ranges::copy(one.bytes().span(), changed.writableBytes() + element * one.bytes().size());
  return changed;
}

ConvertedValue loadReplacement(const std::string& path, const Model& model, TensorRef tensor, const ArrayPtr& current,
                               const ValueFileOptions& options) {
  if (!current || acceptsShape(model[tensor], current->shape())) return loadValueFile(path, model, tensor, options);
  // A dynamic input has given the tensor another shape than the file declares.
  Model resized = model;
  resized.edit(tensor).shape = current->shape();
  return loadValueFile(path, resized, tensor, options);
}

std::vector<ArrayPtr> loadOutputs(std::span<const std::string> paths, const Model& model, OperatorRef op,
                                  const ValueFileOptions& options) {
  const std::vector<TensorId>& outputs = model[op].outputs;
  std::vector<ArrayPtr> values;
  if (paths.size() == 1 && outputs.size() > 1) {
    const Bytes content = readFile(paths[0]);
    within(paths[0], [&] {
      const std::vector<NamedArray> arrays = isNpz(content) ? parseNpz(content) : std::vector<NamedArray>();
      for (size_t i = 0; i < arrays.size() && arrays.size() == outputs.size(); ++i)
        values.push_back(share(valueFromArray(arrays[i].array, model[TensorRef{op.subgraph, outputs[i]}]).value));
    });
  }
  for (size_t i = 0; i < paths.size() && paths.size() == outputs.size(); ++i)
    values.push_back(share(loadValueFile(paths[i], model, {op.subgraph, outputs[i]}, options).value));
  if (values.size() != outputs.size())
    fail("{} has {}; give a file for each, or one .npz that holds them in order", describe(model, op),
         counted(outputs.size(), "output"));
  return values;
}

}  // namespace flatlens
