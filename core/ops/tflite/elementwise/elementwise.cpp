#include "core/ops/tflite/elementwise/elementwise.h"

#include <fmt/args.h>

#include "core/kernels/broadcast.h"
#include "core/kernels/explanation.h"
#include "core/kernels/shape_math.h"

namespace flatlens {
namespace {

const ElementwiseForm& formOf(const KernelSetup& op) { return *op.spec().formAs<ElementwiseForm>(); }

ElementMap mapOfEntry(const KernelSetup& op) { return formOf(op).prepare(op); }

BroadcastWalk walkOf(const KernelSetup& op) {
  std::vector<Shape> shapes(op.inputCount());
  for (int i = 0; i < op.inputCount(); ++i) shapes[i] = op.shape(i);
  if (formOf(op).alignsFirstAxes) shapes[0].resize(op.outputShape().size(), 1);
  return {op.outputShape(), shapes};
}

/// An input's elements at a fixed size each.
class ElementSource {
 public:
  explicit ElementSource(const Array& array) : data_(array.bytes().data()), size_(elementSize(array.type())) {
    if (array.type() == ElementType::String) strings_ = array.strings();
  }

  const void* at(int64_t index) const {
    if (!strings_.empty()) return &strings_[index];
    return data_ + index * size_;
  }

 private:
  const uint8_t* data_;
  size_t size_;
  std::vector<std::string_view> strings_;
};

std::vector<ElementSource> sourcesOf(const KernelSetup& op) {
  std::vector<ElementSource> sources;
  sources.reserve(op.inputCount());
  for (int i = 0; i < op.inputCount(); ++i) sources.emplace_back(op.value(i));
  return sources;
}

/// An explanation's numbers are real, so a complex number shows its real part, and a string none.
double explainedNumber(const Array& array, int64_t index) {
  switch (array.type()) {
    case ElementType::String: return std::numeric_limits<double>::quiet_NaN();
    case ElementType::Complex64: return array.values<std::complex<float>>()[index].real();
    case ElementType::Complex128: return array.values<std::complex<double>>()[index].real();
    default: return array.number(index);
  }
}

}  // namespace

Evaluate prepareElementwise(const KernelSetup& op, ElementMap map) {
  return [map = std::move(map), walk = walkOf(op), size = elementSize(op.outputType())](KernelCall& call) {
    const std::vector<ElementSource> sources = sourcesOf(call);
    std::vector<ElementRun::Input> inputs(sources.size());
    uint8_t* output = call.outputArray().writableBytes();
    walk.forEachRun([&](int64_t first, std::span<const int64_t> offsets) {
      for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = {sources[i].at(offsets[i]), walk.step(i)};
      map({inputs, output + first * size, first, walk.runLength()});
    });
  };
}

Explanation explainElementwise(const KernelSetup& op, const ElementMap& map, int64_t element) {
  const BroadcastWalk walk = walkOf(op);
  const std::vector<ElementSource> sources = sourcesOf(op);
  Explanation explanation;
  std::vector<ElementRun::Input> inputs;
  fmt::dynamic_format_arg_store<fmt::format_context> texts;
  for (int i = 0; i < op.inputCount(); ++i) {
    const int64_t offset = walk.offset(i, element);
    const double value = explainedNumber(op.value(i), offset);
    const Quantization& quantization = op.quantization(i);
    const bool hasZeroPoint = isInteger(op.type(i)) && !quantization.isPerChannel();
    explanation.terms.push_back({{{i, offset, value}}, value - (hasZeroPoint ? quantization.zeroPoint() : 0)});
    inputs.push_back({sources[i].at(offset), 0});
    texts.push_back(op.value(i).elementText(offset));
  }

  Array output = Array::uninitialized({op.outputType(), {}});
  map({inputs, output.writableBytes(), element, 1, Trace(explanation.stages)});
  const double result = explainedNumber(output, 0);
  if (explanation.stages.empty()) {
    explanation.stages.push_back({"result", fmt::vformat(formOf(op).formula, texts), result});
    if (op.outputType() == ElementType::Complex64 || op.outputType() == ElementType::Complex128)
      explanation.stages[0].detail += fmt::format(" = {}, whose real part is", output.elementText(0));
  } else if (arithmeticType(op.outputType()) != op.outputType()) {
    explanation.stages.push_back({"rounding", fmt::format("to {}", op.outputType()), result});
  }
  return explanation;
}

Kernel elementwise(TypeSet types) {
  Kernel kernel = elementwiseBy<mapOfEntry>;
  kernel.types = types;
  return kernel;
}

void requireAlikeInType(const OpContext& c, int first, int second) {
  if (c.type(first) != c.type(second))
    throw WrongType("its inputs must have one type, but {} is {} and {} is {}", c.spec().inputRole(first),
                    c.type(first), c.spec().inputRole(second), c.type(second));
}

OutputTypes broadcastRule(const OpContext& c) {
  requireAlikeInType(c, 0, 1);
  return {{c.type(0), broadcastShapes(c.shape(0), c.shape(1))}};
}

}  // namespace flatlens
