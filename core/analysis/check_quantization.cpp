// What operators demand of the scales and zero points of their operands.

#include <cmath>

#include "core/analysis/checks.h"
#include "core/model/references.h"

namespace flatlens {
namespace {

bool isAmong(std::string_view type, std::initializer_list<std::string_view> types) {
  return std::ranges::find(types, type) != types.end();
}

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
        outputRef_{ref.subgraph, op_.outputs[0]},
        output_(findings.model[outputRef_]) {}

  void run() {
    const std::string_view type = op_.type();
    if (!output_.quantization.isAffine()) {
      if (isAmong(type, {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV", "QUANTIZE", "SOFTMAX"}))
        findings_.runError("quantization-missing", ref_, fmt::format("its {} output has no scale", output_.type));
      return;
    }
    checkFixedOutput();
    if (isAmong(type, {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"})) checkBias();
    if (type == "CONCATENATION" && output_.type == ElementType::Int8)
      for (size_t i = 0; i < op_.inputs.size(); ++i) checkPassedThrough(i, true);
    if (isAmong(type, {"AVERAGE_POOL_2D", "MAX_POOL_2D"})) checkPassedThrough(0, true);
    if (isAmong(type, {"RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE", "SLICE", "STRIDED_SLICE", "PAD", "GATHER",
                       "TILE", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "SPACE_TO_DEPTH", "DEPTH_TO_SPACE"}))
      checkPassedThrough(0, false);
  }

 private:
  const Tensor* input(size_t index) const {
    return index < op_.inputs.size() ? findings_.model.find(TensorRef{ref_.subgraph, op_.inputs[index]}) : nullptr;
  }

  Problem& report(bool refused, std::string_view code, const std::string& message) {
    return refused ? findings_.runError(code, ref_, message) : findings_.warning(code, ref_, message);
  }

  void checkFixedOutput() {
    const std::optional<Quantization> fixed = fixedOutputQuantization(op_.type(), output_.type);
    if (!fixed || !input(0) || input(0)->type != output_.type ||
        isNear(*fixed, output_.quantization, fixed->scale() / 1000))
      return;
    // In the other cases LiteRT rescales, or ignores what is declared.
    const bool refused = op_.type() != "TANH" && (op_.type() != "SOFTMAX" || output_.type != ElementType::UInt8);
    report(refused, "quantization-rule",
           fmt::format("its output should have {} but has {}", pairText(*fixed), pairText(output_.quantization)))
        .fix = quantizeLike(outputRef_, *fixed);
  }

  void checkPassedThrough(size_t index, bool refused) {
    const Tensor* source = input(index);
    if (!source || source->type != output_.type || source->quantization.scales.size() != 1 ||
        isNear(source->quantization, output_.quantization, refused ? 1e-6 : source->quantization.scale() / 1000))
      return;
    Problem& problem = report(refused && op_.type() == "CONCATENATION", "quantization-rule",
                              fmt::format("it does not rescale, yet its input has {} and its output {}",
                                          pairText(source->quantization), pairText(output_.quantization)));
    if (op_.type() != "CONCATENATION") problem.fix = quantizeLike(outputRef_, source->quantization);
  }

  void checkBias() {
    const Tensor* data = input(0);
    const Tensor* filter = input(1);
    const Tensor* bias = input(2);
    if (!data || !filter || !isQuantizedType(data->type)) return;
    if (!data->quantization.isAffine() || !(filter->quantization.isAffine() || filter->quantization.details())) {
      findings_.runError("quantization-missing", ref_, "its input and its weights both need a scale");
      return;
    }
    if (!bias || !bias->quantization.isAffine()) return;
    // LiteRT measures the difference in steps of the output, and only where the weights have one scale.
    const bool checkedByLiteRt =
        output_.type == ElementType::UInt8 || (op_.type() == "FULLY_CONNECTED" && !filter->quantization.isPerChannel());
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
  TensorRef outputRef_;
  const Tensor& output_;
};

}  // namespace

std::optional<Quantization> fixedOutputQuantization(std::string_view operatorType, ElementType type) {
  const auto pair = [&](float scale, int64_t signedZeroPoint) {
    return Quantization{{scale}, {signedZeroPoint + (type == ElementType::UInt8 ? 128 : 0)}};
  };
  if (type == ElementType::Int16 && isAmong(operatorType, {"SOFTMAX", "LOGISTIC", "TANH"}))
    return pair(1.0F / 32768, 0);
  if (type != ElementType::Int8 && type != ElementType::UInt8) return std::nullopt;
  if (isAmong(operatorType, {"SOFTMAX", "LOGISTIC"})) return pair(1.0F / 256, -128);
  if (isAmong(operatorType, {"TANH", "L2_NORMALIZATION"})) return pair(1.0F / 128, 0);
  if (operatorType == "LOG_SOFTMAX") return pair(16.0F / 256, 127);
  return std::nullopt;
}

void checkOperatorQuantization(Findings& findings, SubgraphId id) {
  const Subgraph& subgraph = findings.model.subgraphs[id];
  for (const OperatorId op : subgraph.order) {
    const std::vector<TensorId>& outputs = subgraph.operators[op].outputs;
    const Tensor* output = outputs.empty() ? nullptr : subgraph.tensors.find(outputs[0]);
    if (output && isQuantizedType(output->type)) QuantizationCheck(findings, {id, op}).run();
  }
}

}  // namespace flatlens
