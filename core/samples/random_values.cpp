#include "core/samples/random_values.h"

#include "core/ops/op_spec.h"
#include "core/samples/tensor_values.h"

namespace flatlens {
namespace {

// The standard distributions differ between libraries; the engine does not.
double randomReal(std::mt19937_64& random) { return static_cast<double>(random() >> 40) * 0x1p-23 - 1; }

IntegerRange randomRange(const Tensor& tensor) {
  const bool wholeRange = storedBits(tensor.type) <= (tensor.quantization.isAffine() ? 16 : 8);
  return wholeRange ? integerRange(tensor.type) : IntegerRange{0, 1};
}

}  // namespace

Array randomValues(const Tensor& tensor, std::mt19937_64& random) {
  Array array = Array::zeros(tensor.arrayType());
  if (tensor.type == ElementType::String) {
    std::vector<std::string> words(array.size(), std::string(4, ' '));
    for (std::string& word : words)
      for (char& letter : word) letter = static_cast<char>('a' + random() % 26);
    return Array::ofStrings(tensor.shape, words);
  }
  if (tensor.type == ElementType::Complex64 || tensor.type == ElementType::Complex128) {
    dispatch<std::complex<float>, std::complex<double>>(tensor.type, [&]<typename T>() {
      for (T& value : array.writable<T>()) value = T(std::complex<double>{randomReal(random), randomReal(random)});
    });
    return array;
  }
  const bool real = isFloat(tensor.type);
  const IntegerRange range = real ? IntegerRange{} : randomRange(tensor);
  const auto whole = [&] { return range.min + static_cast<int64_t>(random() % (range.max - range.min + 1)); };
  dispatchReal(tensor.type, [&]<typename T>() {
    for (T& value : array.writable<T>()) value = fromDouble<T>(real ? randomReal(random) : whole());
  });
  return array;
}

Array randomInput(const Model& model, TensorRef input, std::mt19937_64& random, std::optional<int> rate) {
  constexpr int speechRate = 16'000;
  const Tensor& tensor = model[input];
  if (!isInteger(tensor.type) || elementCount(tensor.shape) != 1) return randomValues(tensor, random);
  const Subgraph& graph = model.subgraphs[input.subgraph];
  for (const OperatorId id : graph.order) {
    const Operator& op = graph.operators[id];
    for (int i = 0; i < std::ssize(op.inputs); ++i)
      if (op.inputs[i] == input.id && opSpec(op.type()).inputRole(i) == "sample_rate")
        return fromRealNumbers(Array::of<int32_t>(tensor.shape, {rate.value_or(speechRate)}), tensor).value;
  }
  return randomValues(tensor, random);
}

}  // namespace flatlens
