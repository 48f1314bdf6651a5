// Writes the model that a recipe describes.

#include "core/base/text.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/tools/quantize/scale_groups.h"
#include "core/tools/quantize/stored_weights.h"

namespace flatlens {
namespace {

/// How a tensor holds its real values.
struct Holding {
  ElementType type = ElementType::Float32;
  float scale = 0;
  int32_t zeroPoint = 0;

  static Holding of(ElementType type, const Quantization& quantization) {
    return {type, quantization.scale(), quantization.zeroPoint()};
  }
  Quantization quantization() const { return isFloat(type) ? Quantization() : Quantization{{scale}, {zeroPoint}}; }
  auto operator<=>(const Holding&) const = default;
};

ElementType typeOfBits(int bits) { return bits == 16 ? ElementType::Int16 : ElementType::Int8; }

bool isFloat32(const Tensor& tensor) { return tensor.type == ElementType::Float32; }

class RecipeWriter {
 public:
  RecipeWriter(const Calibration& calibration, const Recipe& recipe)
      : calibration_(calibration),
        source_(*calibration.model),
        recipe_(recipe),
        groups_(source_, std::bind_front(&RecipeWriter::ties, this), isFloat32),
        result_{source_} {
    for (const auto& [ref, each] : recipe.operators)
      if (each.isInteger() && opSpec(source_[ref]).fixedOutput)
        fixers_[{ref.subgraph, source_[ref].outputs.at(0)}] = opSpec(source_[ref]).fixedOutput;
  }

  QuantizedModel write() && {
    for (const SubgraphId id : source_.subgraphs.ids()) {
      GraphWriter writer(result_.model, id);
      reads_ = countReads(writer.graph);
      forms_.clear();
      for (const TensorId input : writer.graph.inputs)
        if (const auto port = recipe_.ports.find({id, input}); port != recipe_.ports.end())
          hold(writer, input, portHolding(port->first, port->second));
      for (const OperatorId op : source_.subgraphs[id].order) writeOperator(writer, op);
      writer.finish();
    }
    return std::move(result_);
  }

 private:
  const OperatorRecipe& recipeOf(OperatorRef ref) const {
    static const OperatorRecipe untouched;
    const auto found = recipe_.operators.find(ref);
    return found == recipe_.operators.end() ? untouched : found->second;
  }

  bool ties(OperatorRef ref) const {
    return recipeOf(ref).isInteger() && (sharesScale(source_[ref]) || recipeOf(ref).tiesScales);
  }

  /// That of the tensor's group: what its only source dictates, or else the range of all its sources.
  Holding holdingOf(TensorRef tensor, int bits) {
    const ElementType type = typeOfBits(bits);
    std::vector<TensorRef> sources = groups_.membersWith(tensor);
    if (const auto found = holdings_.find({sources.front(), bits}); found != holdings_.end()) return found->second;
    Holding& holding = holdings_[{sources.front(), bits}];
    std::erase_if(sources, [&](TensorRef member) { return !groups_.isSource(member); });
    ValueRange range;
    for (const TensorRef source : sources) range.include(calibration_.rangeOf(source, bits));
    holding = Holding::of(type, quantizationFor(range, type));
    if (sources.size() != 1) return holding;
    if (const auto fixer = fixers_.find(sources[0]); fixer != fixers_.end() && fixer->second(type))
      return holding = Holding::of(type, *fixer->second(type));
    const auto port = recipe_.ports.find(sources[0]);
    if (port == recipe_.ports.end() || !port->second.quantization.isAffine() || storedBits(port->second.type) != bits)
      return holding;
    return holding = {type, port->second.quantization.scale(),
                      port->second.quantization.zeroPoint() - (port->second.type == ElementType::UInt8 ? 128 : 0)};
  }

  Holding portHolding(TensorRef tensor, const Tensor& port) {
    if (port.quantization.isAffine()) return Holding::of(port.type, port.quantization);
    const Holding inner = holdingOf(tensor, storedBits(port.type));
    return {port.type, inner.scale, inner.zeroPoint + (port.type == ElementType::UInt8 ? 128 : 0)};
  }

  static TensorId hold(GraphWriter& writer, TensorId id, const Holding& holding) {
    Tensor& tensor = writer.graph.tensors.edit(id);
    tensor.type = holding.type;
    tensor.quantization = holding.quantization();
    return id;
  }

  void convert(GraphWriter& writer, TensorId from, TensorId to, OperatorRef needer) {
    writer.converted(from, to);
    result_.addedFor[{writer.id, OperatorId(writer.graph.operators.idLimit() - 1)}] = needer;
  }

  /// The tensor's values in that holding, converted once for all readers.
  TensorId formOf(GraphWriter& writer, TensorId tensor, const Holding& wanted, OperatorRef reader) {
    auto& forms = forms_[tensor];
    if (forms.empty())
      forms.emplace_back(
          Holding::of(writer[tensor].type, isFloat32(writer[tensor]) ? Quantization() : writer[tensor].quantization),
          tensor);
    for (const auto& [holding, form] : forms)
      if (holding == wanted) return form;
    const TensorId form = hold(writer, writer.like(tensor, lowerCase(typeName(wanted.type))), wanted);
    convert(writer, forms.front().second, form, reader);
    return forms.emplace_back(wanted, form).second;
  }

  void writeInput(GraphWriter& writer, OperatorRef ref, size_t index) {
    const OperatorRecipe& recipe = recipeOf(ref);
    const TensorId input = source_[ref].inputs[index];
    const Tensor* tensor = source_.find(TensorRef{ref.subgraph, input});
    if (!tensor || !isFloat32(*tensor) || tensor->isVariable) return;
    const bool isConstant = source_.isConstant(*tensor) && !contains(writer.graph.inputs, input);
    if (isConstant && (!recipe.isInteger() || isWeightedLayer(source_, ref) || isPlainLstm(source_, ref))) return;
    Holding holding = recipe.isInteger() ? holdingOf({ref.subgraph, input}, recipe.bits) : Holding();
    if (!isConstant) {
      const TensorId form = formOf(writer, input, holding, ref);
      if (form != input) writer.graph.operators.edit(ref.id).inputs[index] = form;
      return;
    }
    if (const float magnitude = calibration_.rangeOf({ref.subgraph, input}, 8).magnitude();
        opSpec(source_[ref]).formAs<LayerForm>() && recipe.bits == 8)
      holding = {ElementType::Int8, std::max(magnitude, 1e-6F) / 127, 0};
    const Array reals = decodeConstant(source_, *tensor);
    const Quantization quantization = holding.quantization();
    storeInput(writer, reads_, ref.id, index,
               Quantizer(quantization, {holding.type, reals.shape()}, Quantizer::Of::Constants)(reals), quantization);
  }

  void writeLayer(GraphWriter& writer, OperatorRef ref) {
    const OperatorRecipe& recipe = recipeOf(ref);
    const LayerOperands operands = opSpec(source_[ref]).formAs<LayerForm>()->operands;
    const RoundedWeights& weights = calibration_.weightsOf(ref, recipe.weights);
    const std::vector<float>& reals = recipe.bits == 8 ? weights.biasForBytes : weights.bias;
    const float inputScale = writer[writer.graph.operators[ref.id].inputs[operands.input]].quantization.scale();
    const auto [bias, biasScale] =
        quantizedBias(Array::of({toDimension(reals.size())}, reals), inputScale, weights.quantization,
                      recipe.bits == 8 ? ElementType::Int32 : ElementType::Int64);
    storeInput(writer, reads_, ref.id, 1, weights.stored, weights.quantization);
    storeInput(writer, reads_, ref.id, operands.bias, bias, biasScale);
  }

  void writeOperator(GraphWriter& writer, OperatorId id) {
    const OperatorRef ref{writer.id, id};
    const Operator& op = source_[ref];
    const OperatorRecipe& recipe = recipeOf(ref);
    for (size_t i = 0; i < op.inputs.size(); ++i) writeInput(writer, ref, i);

    std::vector<std::pair<TensorId, TensorId>> toPorts;
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      const TensorRef output{writer.id, op.outputs[i]};
      if (!isFloat32(source_[output])) continue;
      Holding made = recipe.isInteger() ? holdingOf(output, recipe.bits) : Holding();
      if (const auto fixer = fixers_.find(output); fixer != fixers_.end() && fixer->second(made.type))
        made = Holding::of(made.type, *fixer->second(made.type));
      const auto port = recipe_.ports.find(output);
      const Holding outer = port != recipe_.ports.end()                 ? portHolding(output, port->second)
                            : contains(writer.graph.outputs, output.id) ? Holding()
                                                                        : made;
      if (made == Holding() && outer == Holding()) continue;
      const TensorId inner = outer == made ? output.id : writer.like(output.id, lowerCase(typeName(made.type)));
      forms_[output.id] = {{made, hold(writer, inner, made)}};
      writer.graph.operators.edit(id).outputs[i] = inner;
      if (outer != made) toPorts.emplace_back(inner, hold(writer, output.id, outer));
    }

    if (!recipe.isInteger() && recipe.weights.bits != OperatorRecipe::floatBits)
      storeWeightsAlone(writer, reads_, id, recipe, calibration_);
    if (recipe.isInteger() && isWeightedLayer(source_, ref)) writeLayer(writer, ref);
    if (recipe.isInteger() && isPlainLstm(source_, ref)) storeIntegerLstm(writer, reads_, id, calibration_);
    if (Record& options = writer.graph.operators.edit(id).options;
        recipe.bits == 16 && options && options.type()->find("pot_scale_int16"))
      options.setInteger("pot_scale_int16", 0);
    writer.keep(id);
    for (const auto& [inner, outer] : toPorts) convert(writer, inner, outer, ref);
  }

  const Calibration& calibration_;
  const Model& source_;
  const Recipe& recipe_;
  ScaleGroups groups_;
  QuantizedModel result_;
  std::map<TensorRef, decltype(OpSpec::fixedOutput)> fixers_;
  std::map<std::pair<TensorRef, int>, Holding> holdings_;
  /// Of the subgraph at hand. The first form is the one that is computed.
  std::map<TensorId, std::vector<std::pair<Holding, TensorId>>> forms_;
  std::vector<int> reads_;
};

}  // namespace

QuantizedModel applyRecipe(const Calibration& calibration, const Recipe& recipe) {
  return RecipeWriter(calibration, recipe).write();
}

}  // namespace flatlens
