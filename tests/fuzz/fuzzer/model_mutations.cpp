// Most changes to one tensor break its operator's shape rule and never reach a kernel. Those that change a size or a
// type everywhere at once do.

#include "core/formats/flatbuffer/model_schema.h"
#include "core/formats/model_file.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "tests/fuzz/fuzzer/mutations.h"
#include "tests/fuzz/targets/targets.h"

namespace flatlens::fuzz {
namespace {

class ModelMutator {
 public:
  ModelMutator(Model& model, Dice& dice)
      : model_(model), dice_(dice), subgraph_(model.subgraphs.edit(dice.pick(model.subgraphs.ids()))) {}

  void mutate() {
    using M = ModelMutator;
    (this->*dice_.pick({&M::resizeEverywhere,   &M::resizeEverywhere,   &M::resizeEverywhere, &M::rerankEverywhere,
                        &M::retypeEverywhere,   &M::reshapeOne,         &M::reshapeOne,       &M::retypeOne,
                        &M::changeValues,       &M::changeValues,       &M::changeValues,     &M::changeInputs,
                        &M::changeQuantization, &M::changeQuantization, &M::changeOptions,    &M::changeOptions,
                        &M::changeOptions,      &M::changeOperatorType, &M::rewire,           &M::changeStorage,
                        &M::changeStructure}))();
  }

 private:
  TensorId someTensorId() { return dice_.pick(subgraph_.tensors.ids()); }
  Tensor& someTensor() { return subgraph_.tensors.edit(someTensorId()); }
  Operator& someOperator() { return subgraph_.operators.edit(dice_.pick(subgraph_.order)); }

  void store(Tensor& tensor, std::string_view data) {
    if (!model_.isConstant(tensor)) tensor.buffer = model_.buffers.add({});
    model_.buffers.edit(tensor.buffer).data = Bytes::copyOf(data);
  }

  /// Repeats `pattern` until it is as long as the tensor needs.
  void fill(Tensor& tensor, std::string_view pattern) {
    constexpr int64_t mostBytes = 16 << 10;
    const int64_t size = (std::min(elementCount(tensor.shape), mostBytes) * storedBits(tensor.type) + 7) / 8;
    if (storedBits(tensor.type) == 0 || size > mostBytes || pattern.empty() || tensor.sparsity) return;
    std::string data(size, '\0');
    for (size_t i = 0; i < data.size(); ++i) data[i] = pattern[i % pattern.size()];
    store(tensor, data);
  }

  void refit(Tensor& tensor) {
    tensor.shapeSignature.clear();
    Quantization& quantization = tensor.quantization;
    if (quantization.isPerChannel() && static_cast<size_t>(quantization.axis) < tensor.shape.size()) {
      const int32_t channels = std::clamp(tensor.shape[quantization.axis], 1, 100);
      quantization.scales.resize(channels, quantization.scale());
      quantization.zeroPoints.resize(channels, quantization.zeroPoint());
    }
    attempt([&] { fill(tensor, model_.storedData(tensor).text()); });
  }

  void changeAll(const std::function<bool(Tensor&)>& change) {
    for (const SubgraphId id : model_.subgraphs.ids())
      for (const TensorId tensorId : model_.subgraphs[id].tensors.ids())
        if (Tensor& tensor = model_.edit(TensorRef{id, tensorId}); change(tensor)) refit(tensor);
  }

  void resizeEverywhere() {
    const int32_t from = dice_.pick(someTensor().shape);
    const int32_t to = dice_.dimension();
    changeAll([&](Tensor& tensor) {
      const bool isParameter = tensor.shape.size() < 3 && model_.isConstant(tensor) &&
                               !tensor.quantization.isAffine() && isInteger(tensor.type);
      if (isParameter || std::ranges::count(tensor.shape, from) == 0) return false;
      std::ranges::replace(tensor.shape, from, to);
      return true;
    });
    // Only an empty tensor gets a huge axis as far as a kernel.
    if (to == 0 && dice_.oneIn(3))
      for (const TensorId id : subgraph_.inputs)
        for (int32_t& size : subgraph_.tensors.edit(id).shape)
          if (size > 1 && dice_.oneIn(2)) size = dice_.pick({1 << 27, INT32_MAX});
  }

  void rerankEverywhere() {
    const size_t rank = someTensor().shape.size();
    const size_t newRank = dice_.pick<size_t>({0, 1, 2, 3, 4, 5, 6, 7, 9, 16, 17});
    changeAll([&](Tensor& tensor) {
      if (tensor.shape.size() != rank) return false;
      std::ranges::reverse(tensor.shape);
      tensor.shape.resize(newRank, 1);
      std::ranges::reverse(tensor.shape);
      return true;
    });
  }

  void retypeEverywhere() {
    const ElementType from = someTensor().type;
    const ElementType to = dice_.elementType();
    changeAll([&](Tensor& tensor) { return tensor.type == from && retype(tensor, to); });
  }

  void retypeOne() {
    Tensor& tensor = someTensor();
    retype(tensor, dice_.elementType());
    refit(tensor);
  }

  bool retype(Tensor& tensor, ElementType type) {
    if (tensor.type == ElementType::Int32 && type == ElementType::Int64 && model_.isConstant(tensor)) {
      const std::vector<int32_t> narrow = model_.storedData(tensor).toVector<int32_t>();
      store(tensor, Bytes::copyOf(std::vector<int64_t>(narrow.begin(), narrow.end())).text());
    }
    tensor.type = type;
    if (isInteger(type) && storedBits(type) <= 16 && !tensor.quantization.isAffine())
      tensor.quantization = {{1 / 256.0F}, {0}};
    return true;
  }

  void reshapeOne() {
    Tensor& tensor = someTensor();
    Shape& shape = tensor.shape;
    if (shape.empty() || dice_.oneIn(5))
      shape.insert(shape.begin() + dice_.below(shape.size() + 1), dice_.dimension());
    else if (dice_.oneIn(5))
      shape.erase(shape.begin() + dice_.below(shape.size()));
    else
      dice_.pick(shape) = dice_.dimension();
    if (!dice_.oneIn(10)) refit(tensor);
  }

  /// An input becomes a constant on the way.
  void changeValues() {
    const TensorId id = dice_.pick(someOperator().inputs);
    Tensor& tensor = subgraph_.tensors.edit(id);
    const std::string element = dice_.element(tensor.type);
    if (!model_.isConstant(tensor) || dice_.oneIn(4)) {
      fill(tensor, element);
      if (model_.isConstant(tensor)) std::erase(subgraph_.inputs, id);
      return;
    }
    std::string data(model_.storedData(tensor).text());
    store(tensor, data.replace(dice_.below(data.size() / element.size()) * element.size(), element.size(), element));
  }

  /// The target "run" fills the inputs with the description.
  void changeInputs() {
    const ElementType type = subgraph_.tensors[dice_.pick(subgraph_.inputs)].type;
    model_.description.clear();
    for (size_t count = dice_.below(4); count > 0; --count) model_.description += dice_.element(type);
  }

  void changeQuantization() {
    Quantization& quantization = someTensor().quantization;
    if (!quantization.isAffine()) quantization = {{1}, {0}};
    switch (dice_.below(12)) {
      case 0: quantization = {}; break;
      case 1: quantization.axis = static_cast<int32_t>(dice_.integer()); break;
      case 2: quantization.scales.resize(dice_.below(9), 0.5F); break;
      case 3: quantization.zeroPoints.resize(dice_.below(9)); break;
      case 4: mutateRecord(quantization.rest, dice_); break;
      case 5:
      case 6:
      case 7: dice_.pick(quantization.zeroPoints) = dice_.integer(); break;
      default: dice_.pick(quantization.scales) = dice_.real();
    }
  }

  void changeOptions() {
    Operator& op = someOperator();
    if (op.customOptions.empty()) return mutateRecord(op.options, dice_);
    std::string options(op.customOptions.text());
    const std::string value = dice_.element(dice_.pick({ElementType::Int8, ElementType::Int32, ElementType::Float32}));
    // A FlexBuffer aligns its values.
    const size_t at = dice_.below(options.size() / value.size()) * value.size();
    op.customOptions =
        Bytes::copyOf(dice_.oneIn(4) ? dice_.scrambled(options) : options.replace(at, value.size(), value));
  }

  void changeOperatorType() {
    Operator& op = someOperator();
    const OpSpec* spec = &dice_.pick(allOpSpecs());
    const auto roles = [](const OpSpec& of) { return of.inputs.size(); };
    for (int tries = 0; tries < 20 && roles(*spec) != roles(opSpec(op.type())); ++tries)
      spec = &dice_.pick(allOpSpecs());
    op.code = makeOperatorCode(spec->type);
    if (op.code->builtin < 0) model_.format = Format::Circle;
    if (!op.options.is(spec->options)) op.options = findTableType(spec->options) ? Record(spec->options) : Record();
    mutateRecord(op.options, dice_);
  }

  void rewire() {
    Operator& op = someOperator();
    std::vector<TensorId>& ids = *dice_.pick(
        {&op.inputs, &op.inputs, &op.inputs, &op.outputs, &op.intermediates, &subgraph_.inputs, &subgraph_.outputs});
    const TensorId id = dice_.oneIn(4) ? dice_.pick({TensorId(), TensorId(), danglingId(9999)}) : someTensorId();
    if (ids.empty() || dice_.oneIn(5))
      ids.push_back(id);
    else if (dice_.oneIn(4))
      ids.pop_back();
    else
      dice_.pick(ids) = id;
  }

  void changeStorage() {
    const TensorId id = someTensorId();
    Tensor& tensor = subgraph_.tensors.edit(id);
    if (tensor.sparsity) return mutateRecord(tensor.sparsity, dice_);
    if (dice_.oneIn(3)) {
      tensor.isVariable = !tensor.isVariable;
    } else if (model_.isConstant(tensor) && dice_.oneIn(2)) {
      model_.buffers.edit(tensor.buffer).outside = true;
    } else if (model_.isConstant(tensor)) {
      tensor.buffer = {};
      subgraph_.inputs.push_back(id);
    } else {
      tensor.shapeSignature = tensor.shape;
      dice_.pick(tensor.shapeSignature) = -1;
    }
  }

  void addTableOfWords() {
    std::vector<int32_t> words(3 + subgraph_.tensors.size());
    for (int32_t& word : words) word = static_cast<int32_t>(dice_.oneIn(4) ? dice_.integer() : dice_.below(3));
    if (dice_.oneIn(2)) words[2] = static_cast<int32_t>(subgraph_.tensors.size());
    model_.metadata.push_back(
        {dice_.pick({"OfflineMemoryAllocation", "ONE_source_table", "ONE_op_table", "ONE_execution_plan_table"}),
         model_.buffers.add({.data = Bytes::copyOf(words)})});
  }

  void changeStructure() {
    if (!model_.metadata.empty() && dice_.oneIn(2)) {
      Bytes& data = model_.buffers.edit(dice_.pick(model_.metadata).buffer).data;
      data = data.text().find("M001") == 4 ? mutateFlatbuffer(data, tableType("metadata.ModelMetadata"), "M001", dice_)
                                           : Bytes::copyOf(dice_.scrambled(data.text()));
    } else if (dice_.oneIn(4)) {
      addTableOfWords();
    } else if (dice_.oneIn(2)) {
      std::swap(dice_.pick(subgraph_.order), dice_.pick(subgraph_.order));
    } else {
      Operator copy = someOperator();
      const std::vector<TensorId> results = copy.outputs;
      for (TensorId& id : copy.outputs) subgraph_.outputs.push_back(id = subgraph_.tensors.add(subgraph_.tensors[id]));
      dice_.pick(copy.inputs) = dice_.pick(results);
      subgraph_.order.push_back(subgraph_.operators.add(std::move(copy)));
    }
  }

  Model& model_;
  Dice& dice_;
  Subgraph& subgraph_;
};

}  // namespace

Bytes mutateModel(const Bytes& bytes, Dice& dice) {
  Model model = *parseModelFile(bytes).model;
  const ModelSchema& schema = schemaOf(model.format);
  if (dice.oneIn(12)) return mutateFlatbuffer(bytes, schema.model, model.format->identifier, dice);
  for (size_t changes = 1 + dice.below(2), tries = 0; changes > 0 && tries < 10; ++tries)
    attempt([&] {
      ModelMutator(model, dice).mutate();
      --changes;
    });
  return joined(writeModel(model));
}

}  // namespace flatlens::fuzz
