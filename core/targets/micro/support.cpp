#include "core/targets/micro/support.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/text.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/model/declared_size.h"
#include "core/model/references.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/targets/micro/kernels.h"
#include "core/targets/micro/offline_plan.h"

namespace flatlens {
namespace {

bool microHasType(ElementType type) {
  using enum ElementType;
  return type >= Float32 && type <= BFloat16 && type != String && type != Variant;
}

class MicroCheck {
 public:
  MicroCheck(const Model& model, const Target& target) : model_(model), target_(target) {
    checkFile();
    for (const SubgraphId id : model.subgraphs.ids()) {
      const Subgraph& subgraph = model.subgraphs[id];
      for (const OperatorId op : subgraph.order) checkOperator(subgraph, {id, op});
      for (const TensorId tensor : subgraph.tensors.ids()) checkTensor(subgraph.tensors[tensor], {id, tensor});
    }
  }

  std::vector<Problem> problems() && {
    for (Problem& problem : problems_) {
      std::string subject;
      if (const auto* op = std::get_if<OperatorRef>(&problem.where)) subject = describe(model_, *op);
      if (const auto* tensor = std::get_if<TensorRef>(&problem.where)) subject = describe(model_, *tensor);
      if (const int64_t others = counts_[problem.message] - 1; others > 0)
        subject += fmt::format(" and {} more", others);
      if (!subject.empty()) problem.message = subject + ": " + problem.message;
    }
    std::ranges::stable_sort(problems_, {}, &Problem::severity);
    return std::move(problems_);
  }

 private:
  void add(Severity severity, std::string_view code, const EntityRef& where, const std::string& cause,
           bool isReproduced = false) {
    if (++counts_[cause] == 1)
      problems_.push_back(
          {.severity = severity, .code = code, .where = where, .message = cause, .isReproduced = isReproduced});
  }
  void error(std::string_view code, const EntityRef& where, const std::string& cause) {
    add(Severity::Error, code, where, cause);
  }

  void checkFile() {
    if (model_.format != Format::TfLite) error("micro-format", {}, "TFLite Micro loads only .tflite; convert it first");
    if (!offlineOffsets(model_))
      error("micro-plan", {}, "TFLite Micro needs one valid offset per tensor in OfflineMemoryAllocation");
    if (model_.findMetadata(compressionMetadataName))
      add(Severity::Warning, "micro-build", {}, "TFLite Micro reads compressed weights only with USE_TFLM_COMPRESSION");
    const auto isElsewhere = [&](const Signature& signature) { return signature.subgraph != model_.mainSubgraph(); };
    if (model_.subgraphs.size() > 0 && std::ranges::any_of(model_.signatures, isElsewhere))
      add(Severity::Warning, "micro-signature", {}, "TFLite Micro runs the first subgraph, and no other signature");
  }

  void checkOperator(const Subgraph& subgraph, OperatorRef ref) {
    const Operator& op = subgraph.operators[ref.id];
    const std::string_view type = op.type();
    const bool isCustom = type.starts_with("CUSTOM:");
    if (microResolverMethod(type).empty())
      return error("micro-operator", ref,
                   fmt::format("TFLite Micro has no kernel for {}{}", printable(type),
                               isCustom ? ", unless you register your own" : ""));
    if (type == "CUSTOM:ethos-u")
      add(target_.processor == Processor::CortexM ? Severity::Warning : Severity::Error, "micro-build", ref,
          "TFLite Micro runs it only when built for an Ethos-U");
    if (const std::string objection = microKernelObjection({model_, subgraph, op}, target_); !objection.empty())
      error("micro-kernel", ref, fmt::format("TFLite Micro's {} {}", type, objection));
    else if (const std::string_view mistake = microKernelMistake({model_, subgraph, op}); !mistake.empty())
      add(Severity::Error, "micro-kernel", ref,
          fmt::format("TFLite Micro's {} runs with a wrong result: it {}", type, mistake), true);
    if (!isCustom && !op.customOptions.empty())
      error("micro-storage", ref, "TFLite Micro refuses custom options on a builtin operator");
    if (op.customOptionsOutside) error("micro-storage", ref, "TFLite Micro reads no options past the flatbuffer");
    if (model_.format == Format::TfLite && isPlannedCall(op) && op.code->stored &&
        op.code->stored.integer("builtin_code") != op.code->builtin)
      add(Severity::Warning, "micro-plan", ref,
          "the file has its code only in the old field, so TFLite Micro of August 2026 overlooks the call in its plan, "
          "and the called subgraphs may overwrite the caller's tensors");
    const auto anyOf = [&](const std::vector<TensorId>& ids, const auto& test) {
      return std::ranges::any_of(ids,
                                 [&](TensorId id) { return subgraph.tensors.find(id) && test(subgraph.tensors[id]); });
    };
    if (anyOf(op.outputs,
              [](const Tensor& output) { return declaredElements(output) == 0 && output.shape != Shape{0}; }))
      error("micro-shape", ref, "TFLite Micro takes no output that is empty or of unknown size");
    if (anyOf(op.intermediates, [](const Tensor& intermediate) { return declaredBytes(intermediate) > 0; }))
      error("micro-shape", ref, "TFLite Micro takes intermediate tensors only when they are empty");
  }

  void checkTensor(const Tensor& tensor, TensorRef ref) {
    if (!microHasType(tensor.type))
      error("micro-type", ref, fmt::format("TFLite Micro has no {} tensors", tensor.type));
    if (tensor.sparsity)
      add(Severity::Error, "micro-storage", ref, "TFLite Micro reads a sparse tensor as if it were dense",
          tensor.type == ElementType::Float32);
    if (tensor.quantization.details().type() && !tensor.quantization.details().is("CustomQuantization"))
      error("micro-type", ref, "TFLite Micro knows no blockwise or multi-axis quantization");
    const Buffer* buffer = model_.buffers.find(tensor.buffer);
    if (externalBufferOf(tensor) || (buffer && buffer->outside && !buffer->data.empty()))
      error("micro-storage", ref, "TFLite Micro reads only weights that are inside the flatbuffer");
    if (tensor.shapeSignature.size() > 1 &&
        std::count(tensor.shapeSignature.begin() + 1, tensor.shapeSignature.end(), -1) > 0)
      add(Severity::Warning, "micro-shape", ref,
          "TFLite Micro resizes nothing, so dynamic axes keep the size in the file");
  }

  const Model& model_;
  const Target& target_;
  std::vector<Problem> problems_;
  std::unordered_map<std::string, int64_t> counts_;  ///< by cause
};

}  // namespace

std::vector<Problem> findMicroProblems(const Model& model, const Target& target) {
  return MicroCheck(model, target).problems();
}

}  // namespace flatlens
