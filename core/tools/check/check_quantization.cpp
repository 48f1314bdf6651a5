// What operators demand of the scales and zero points of their operands.

#include <cmath>

#include "core/model/references.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/targets/litert/kernels.h"
#include "core/tools/check/checks.h"

namespace flatlens {
namespace {

std::string pairText(const Quantization& quantization) {
  return fmt::format("scale {} and zero point {}", quantization.scale(), quantization.zeroPoint());
}

std::vector<std::string> quantizeLike(TensorRef tensor, const Quantization& wanted) {
  return {"set-quantization", referenceText(tensor), fmt::format("{}", wanted.scale()),
          std::to_string(wanted.zeroPoint())};
}

bool isNear(const Quantization& a, const Quantization& b, double tolerance) {
  return a.zeroPoint() == b.zeroPoint() && std::abs(a.scale() - b.scale()) <= tolerance;
}

class QuantizationCheck {
 public:
  QuantizationCheck(Findings& findings, OperatorRef ref)
      : findings_(findings),
        ref_(ref),
        op_(findings.model[ref]),
        spec_(opSpec(op_)),
        outputRef_{ref.subgraph, op_.outputs[0]},
        output_(findings.model[outputRef_]) {}

  void run() {
    const LayerForm* layer = spec_.formAs<LayerForm>();
    if (!output_.quantization.isAffine()) {
      if (layer || spec_.fixedOutput || spec_.has(Trait::Quantizes))
        findings_.runError("quantization-missing", ref_, fmt::format("its {} output has no scale", output_.type));
      return;
    }
    if (spec_.fixedOutput) checkFixedOutput();
    if (layer) checkBias(*layer);
    if (spec_.has(Trait::KeepsScale)) checkKeptScale();
  }

 private:
  const Tensor* input(size_t index) const {
    return index < op_.inputs.size() ? findings_.model.find(TensorRef{ref_.subgraph, op_.inputs[index]}) : nullptr;
  }

  bool isRefused() const {
    return findings_.kernelRefusals.contains(ref_) ||
           (findings_.target.runtime != Runtime::Micro && !liteRtObjection({findings_.model, ref_}, spec_).empty());
  }

  Problem& report(bool refused, std::string_view code, const std::string& message) {
    return refused ? findings_.runError(code, ref_, message) : findings_.warning(code, ref_, message);
  }

  void checkFixedOutput() {
    const std::optional<Quantization> fixed = spec_.fixedOutput(output_.type);
    if (!fixed || !input(0) || input(0)->type != output_.type ||
        isNear(*fixed, output_.quantization, fixed->scale() / 1000))
      return;
    // Where the kernel does not object, LiteRT rescales or ignores what is declared.
    report(isRefused(), "quantization-rule",
           fmt::format("its output should have {} but has {}", pairText(*fixed), pairText(output_.quantization)))
        .fix = quantizeLike(outputRef_, *fixed);
  }

  /// One input in another scale only changes what the result means. Several in different scales give nonsense.
  void checkKeptScale() {
    const Tensor* data = input(spec_.dataInput);
    const auto differs = [&](const Tensor* other) {
      return other && other->type == data->type && other->quantization.scales.size() == 1 &&
             !isNear(data->quantization, other->quantization, data->quantization.scale() / 1000);
    };
    if (!data || data->quantization.scales.size() != 1) return;
    for (size_t i = 0; i < op_.inputs.size(); ++i)
      if (differs(input(i)))
        return void(report(true, "quantization-rule",
                           fmt::format("it does not rescale, yet one input has {} and another {}",
                                       pairText(data->quantization), pairText(input(i)->quantization))));
    for (const TensorId id : op_.outputs)
      if (const Tensor* output = findings_.model.find(TensorRef{ref_.subgraph, id}); differs(output)) {
        report(isRefused(), "quantization-rule",
               fmt::format("it does not rescale, yet its input has {} and its output {}", pairText(data->quantization),
                           pairText(output->quantization)))
            .fix = quantizeLike({ref_.subgraph, id}, data->quantization);
        return;
      }
  }

  void checkBias(const LayerForm& layer) {
    const Tensor* data = input(layer.operands.input);
    const Tensor* filter = input(layer.operands.weights);
    const Tensor* bias = input(layer.operands.bias);
    if (!data || !filter || !isQuantizedType(data->type)) return;
    if (!data->quantization.isAffine() || !(filter->quantization.isAffine() || filter->quantization.details())) {
      findings_.runError("quantization-missing", ref_, "its input and its weights both need a scale");
      return;
    }
    if (!bias || !bias->quantization.isAffine()) return;
    // LiteRT measures the difference in steps of the output, and only where the weights have one scale.
    const bool checkedByLiteRt =
        output_.type == ElementType::UInt8 || (layer.product && !filter->quantization.isPerChannel());
    for (size_t channel = 0; channel < filter->quantization.scales.size(); ++channel) {
      const double product = static_cast<double>(data->quantization.scale()) * filter->quantization.scale(channel);
      const double difference = std::abs(product - bias->quantization.scale(channel));
      const bool refused = checkedByLiteRt && difference / output_.quantization.scale() > 0.02;
      if (!refused && difference <= product / 100) continue;
      report(refused, "bias-scale",
             fmt::format("its bias has the scale {}, not {:.7g}, the input's times the weights'",
                         bias->quantization.scale(channel), product))
          .fix = {"rescale-bias", referenceText(ref_)};
      return;
    }
  }

  Findings& findings_;
  OperatorRef ref_;
  const Operator& op_;
  const OpSpec& spec_;
  TensorRef outputRef_;
  const Tensor& output_;
};

}  // namespace

void checkOperatorQuantization(Findings& findings, SubgraphId id) {
  const Subgraph& subgraph = findings.model.subgraphs[id];
  for (const OperatorId op : subgraph.order) {
    const std::vector<TensorId>& outputs = subgraph.operators[op].outputs;
    const Tensor* output = outputs.empty() ? nullptr : subgraph.tensors.find(outputs[0]);
    if (output && isQuantizedType(output->type)) QuantizationCheck(findings, {id, op}).run();
  }
}

}  // namespace flatlens
