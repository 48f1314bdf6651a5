#include "core/targets/litert/weight_forms.h"

#include "core/ops/op_spec.h"
#include "core/ops/tflite/layers/layer.h"

namespace flatlens {
namespace {

using enum ElementType;

enum Spread : uint8_t { ByTensor = 1, ByChannel = 2, ByBlock = 4, Plainly = ByTensor | ByChannel };

struct WeightForm {
  TypeSet activations;
  TypeSet weights;
  int spreads;
  std::string_view release;
};

std::unordered_map<const OpSpec*, std::vector<WeightForm>> listWeightForms() {
  std::unordered_map<const OpSpec*, std::vector<WeightForm>> table;
  table[&knownOpSpec("FULLY_CONNECTED")] = {{Float32, Int8, ByTensor},
                                            {Float32, Int8, ByChannel, "2.16"},
                                            {Float32, Int4, ByChannel, "2.17"},
                                            {Float32, Int4, ByBlock, "2.21"},
                                            {Float32, Int4, ByTensor, "2.22"},
                                            {Int8 | Int16, Int8, Plainly},
                                            {Int8, Int4, ByTensor},
                                            {Int8, Int4, ByChannel, "2.19"},
                                            {Int16, Int4, Plainly, "2.18"},
                                            {Float32 | Int8 | Int16, Int2, Plainly, "2.21"}};
  table[&knownOpSpec("CONV_2D")] = {
      {Float32 | Int8 | Int16, Int8, Plainly}, {Int8, Int4, Plainly}, {Float32 | Int16, Int4, Plainly, "2.19"}};
  table[&knownOpSpec("DEPTHWISE_CONV_2D")] = {
      {Float32, Int8, ByChannel}, {Int8 | Int16, Int8, Plainly}, {Int8, Int4, Plainly}};
  table[&knownOpSpec("TRANSPOSE_CONV")] = {{Int8 | Int16, Int8, Plainly}, {Float32, Int8, Plainly, "2.17"}};
  table[&knownOpSpec("BATCH_MATMUL")] = {
      {Float32 | Int8, Int8, ByTensor}, {Float32, Int8, ByChannel, "2.17"}, {Int16, Int8, ByTensor, "2.22"}};
  table[&knownOpSpec("EMBEDDING_LOOKUP")] = {{Float32, Int8, ByTensor},
                                             {Float32, Int8 | Int4, Plainly, "2.18"},
                                             {Float32, Int4, ByBlock, "2.20"},
                                             {Float32, Int2, Plainly, "2.21"},
                                             {Float32, Int2, ByBlock, "2.22"}};
  table[&knownOpSpec("DEQUANTIZE")] = {
      {Float32, Int8, Plainly}, {Float32, Int4, Plainly, "2.18"}, {Float32, Int2, Plainly, "2.21"}};
  return table;
}

/// Nothing where no kernel takes the weights, and an empty text where they are of no concern.
std::optional<std::string_view> releaseOfForm(const DeclaredOp& op) {
  static const auto table = listWeightForms();
  const OpSpec& spec = opSpec(op.op);
  const auto forms = table.find(&spec);
  if (forms == table.end()) return "";
  const Tensor& weights = op.input(op.op.inputs.size() > 1 ? 1 : 0);
  const auto* layer = spec.formAs<LayerForm>();
  const ElementType activations = layer ? op.input(spec.dataInput).type : op.output().type;
  if (!(Int8 | Int4 | Int2).contains(weights.type) ||
      !(layer ? Float32 | Int8 | Int16 : TypeSet(Float32)).contains(activations))
    return "";
  const bool hasOneChannel = layer && layer->depthwise && !weights.shape.empty() && weights.shape.back() == 1;
  const Spread spread = weights.quantization.details().is("BlockwiseQuantization") ? ByBlock
                        : weights.quantization.isPerChannel() || hasOneChannel     ? ByChannel
                                                                                   : ByTensor;
  for (const WeightForm& form : forms->second)
    if (form.activations.contains(activations) && form.weights.contains(weights.type) && (form.spreads & spread) != 0)
      return form.release;
  return std::nullopt;
}

}  // namespace

bool liteRtTakesWeights(const DeclaredOp& op) { return releaseOfForm(op).has_value(); }

std::string_view firstReleaseWithForm(const DeclaredOp& op) {
  const bool reversesSeveral = &opSpec(op.op) == &knownOpSpec("REVERSE_V2") && op.numbers(1).size() > 1;
  const bool isWideProduct =
      opSpec(op.op).has(Trait::Multiplies) && op.output().type == Int16 && op.output().shape.size() > 4;
  return reversesSeveral || isWideProduct ? "2.15" : releaseOfForm(op).value_or("");
}

}  // namespace flatlens
