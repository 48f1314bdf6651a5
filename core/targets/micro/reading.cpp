#include "core/formats/model_file.h"
#include "core/model/references.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/targets/micro/objections.h"
#include "core/targets/micro/placement.h"

namespace flatlens {
namespace {

class MicroReading {
 public:
  explicit MicroReading(const ModelPtr& model) : file_(*model), fileBytes_(openedBytes(model)), seen_(model) {}

  ModelPtr read() && {
    for (const auto& [ref, table] : lookupTables(file_))
      giveData(ref, within(describe(file_, ref), [&, ref = ref, table = table] {
                 return decodeCompressed(file_, file_[ref], table).bytes();
               }));
    for (const SubgraphId id : file_.subgraphs.ids())
      for (const OperatorId op : file_.subgraphs[id].order) readOperator({id, op});
    return seen_;
  }

 private:
  Model& changed() {
    if (!copy_) seen_ = copy_ = std::make_shared<Model>(file_);
    return *copy_;
  }

  void giveData(TensorRef ref, const Bytes& data) {
    changed().edit(ref).buffer = changed().buffers.add({.data = data});
  }

  /// It takes a buffer for dense floats whatever the tensor says, and so reads on into what follows in the file.
  void readAsFloats(TensorRef ref) {
    const uint64_t offset = reinterpret_cast<uintptr_t>(file_.storedData(file_[ref]).data()) -
                            reinterpret_cast<uintptr_t>(fileBytes_.data());
    const uint64_t size = 4 * elementCount(file_[ref].shape);
    require(fileBytes_.contains(offset, size),
            "TFLite Micro reads past the data of {}, into bytes that depend on where the file lies",
            describe(file_, ref));
    giveData(ref, Bytes::copyOf(fileBytes_.data() + offset, size));
    Tensor& tensor = changed().edit(ref);
    tensor.type = ElementType::Float32;
    tensor.sparsity = {};
    tensor.quantization = {};
  }

  void keepFirstScale(TensorRef ref) {
    Quantization& quantization = changed().edit(ref).quantization;
    quantization = {{quantization.scale()}, {quantization.zeroPoint()}};
  }

  void readOperator(OperatorRef ref) {
    const DeclaredOp op(file_, ref);
    const std::string_view type = op.op.type();
    const auto input = [&](size_t index) { return TensorRef{ref.subgraph, op.op.inputs[index]}; };
    if (op.input(0).type == ElementType::Float32)
      for (size_t i = 1; i < op.op.inputs.size(); ++i)
        if (op.isConstant(i) && (op.input(i).sparsity || (opSpec(op.op).category == Category::Recurrent &&
                                                          byteTypes.contains(op.input(i).type))))
          readAsFloats(input(i));
    if (op.option("pot_scale_int16") != 0 && op.output().type == ElementType::Int16)
      changed().edit(ref).options.setInteger("pot_scale_int16", 0);
    if (type == "ADD" && !micro::ignoredActivation(op).empty())
      changed().edit(ref).options.setInteger("fused_activation_function", 0);
    if (type == "DEQUANTIZE" && !micro::firstScaleOnly<0>(op).empty()) keepFirstScale(input(0));
    if (type == "EMBEDDING_LOOKUP" && !micro::firstScaleOnly<1>(op).empty()) keepFirstScale(input(1));
  }

  const Model& file_;
  Bytes fileBytes_;
  ModelPtr seen_;
  std::shared_ptr<Model> copy_;
};

}  // namespace

ModelPtr asMicroReadsIt(const ModelPtr& model) { return MicroReading(model).read(); }

}  // namespace flatlens
