// Each tensor by itself: its shape, its data and its quantization.

#include <cmath>

#include "core/base/text.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/tensor/ggml_blocks.h"
#include "core/tensor/mx_blocks.h"
#include "core/tools/check/checks.h"

namespace flatlens {
namespace {

bool checkDeclaration(Findings& findings, TensorRef ref, const Tensor& tensor) {
  try {
    elementCount(tensor.shape);
  } catch (const Error& error) {
    findings.error("bad-shape", ref, error.what());
    return false;
  }
  if (!tensor.shapeSignature.empty() && tensor.shapeSignature.size() != tensor.shape.size())
    findings.warning("bad-shape", ref,
                     fmt::format("its shape {} and its shape signature {} differ in rank", shapeText(tensor.shape),
                                 shapeText(tensor.shapeSignature)));
  return true;
}

void checkData(Findings& findings, TensorRef ref, const Tensor& tensor) {
  const Model& model = findings.model;
  const Buffer* buffer = model.buffers.find(tensor.buffer);
  if (tensor.isVariable && (ElementType::String | ElementType::Resource | ElementType::Variant).contains(tensor.type))
    findings.error("variable-string", ref, fmt::format("a variable cannot hold {}", tensor.type)).fix = {
        "set-variable", referenceText(ref), "false"};
  if (const std::string reason = missingWeightsReason(model, tensor); !reason.empty()) {
    findings.error("missing-weights", ref, "it has no data: " + reason);
    return;
  }
  if (!buffer) return;
  if (buffer->data.empty()) {
    if (model.format->isForLiteRt && tensor.buffer.value != 0 && buffer->rest && buffer->rest.has("data") &&
        elementCount(tensor.shape) > 0)
      findings
          .error("empty-data", ref,
                 "its data is present but empty, which LiteRT takes for a constant that is too short")
          .fix = {"clear-data", referenceText(ref)};
    return;
  }
  if (tensor.isVariable && !model.dialect().hasOwnRuntime)
    findings.error("variable-with-data", ref, "a variable cannot have data").fix = {"clear-data", referenceText(ref)};
  if (tensor.rest.is("circle.Tensor") && tensor.rest.integer("compression_type") != 0) return;
  if (tensor.type == ElementType::String || tensor.sparsity || isGgml(tensor.type) || isMx(tensor.type)) {
    try {
      // Whole blocks always decode, and they can be many.
      if (!isGgml(tensor.type) || buffer->data.size() < ggmlByteCount(tensor.arrayType()))
        decodeConstant(model, tensor);
    } catch (const Error& error) {
      findings.error("bad-data", ref, error.what());
    }
    return;
  }
  const double needed = std::ceil(static_cast<double>(elementCount(tensor.shape)) * storedBits(tensor.type) / 8);
  const auto size = static_cast<double>(buffer->data.size());
  if (needed == size || storedBits(tensor.type) == 0) return;
  const std::string message = fmt::format("{} needs {:.0f} bytes but its buffer has {}", tensor.arrayType().text(),
                                          needed, buffer->data.size());
  if (size < needed)
    findings.error("buffer-too-short", ref, message);
  else
    findings.warning("buffer-too-long", ref, message);
}

void checkAffine(Findings& findings, TensorRef ref, const Tensor& tensor) {
  const Quantization& quantization = tensor.quantization;
  const size_t count = quantization.scales.size();
  if (quantization.zeroPoints.size() != count) {
    // Newer runtimes let one zero point serve all channels.
    const std::string message =
        fmt::format("it has {} but {}", counted(count, "scale"), counted(quantization.zeroPoints.size(), "zero point"));
    if (quantization.zeroPoints.size() == 1)
      findings.warning("quantization-count", ref, message);
    else
      findings.error("quantization-count", ref, message);
  }
  const auto rank = std::ssize(tensor.shape);
  if (quantization.axis < 0 || (rank > 0 && quantization.axis >= rank)) {
    const bool harmless = rank == 1 && (count == 1 || std::cmp_equal(count, tensor.shape[0]));
    const std::string message = fmt::format("it is quantized along axis {} but has rank {}", quantization.axis, rank);
    Problem& problem = findings.error("quantization-axis", ref,
                                      harmless ? message + ", which LiteRT refuses and TFLite Micro takes" : message);
    problem.onlyInLiteRt = harmless;
    if (harmless) problem.fix = {"set-quantization-axis", referenceText(ref), "0"};
  } else if (count > 1 && rank > 0 && !std::cmp_equal(count, tensor.shape[quantization.axis])) {
    findings.error("quantization-count", ref,
                   fmt::format("it has {} scales but axis {} has size {}", count, quantization.axis,
                               tensor.shape[quantization.axis]));
  }
  if (!isInteger(tensor.type)) return;
  for (const float scale : quantization.scales) {
    if (std::isfinite(scale) && scale > 0) continue;
    findings.warning("quantization-range", ref, fmt::format("its scale {} is not a positive number", scale));
    break;
  }
  const IntegerRange range = integerRange(tensor.type);
  for (const int64_t zeroPoint : quantization.zeroPoints) {
    if (zeroPoint >= range.min && zeroPoint <= range.max) continue;
    findings.warning("quantization-range", ref, fmt::format("its zero point {} is outside {}", zeroPoint, tensor.type));
    break;
  }
}

}  // namespace

void checkTensors(Findings& findings) {
  const std::map<TensorRef, BufferId> compressed = compressedTensors(findings.model);
  const std::set<TensorRef> encoded = encodedTensors(findings.model);
  for (const SubgraphId subgraph : findings.model.subgraphs.ids()) {
    const EntityTable<Tensor>& tensors = findings.model.subgraphs[subgraph].tensors;
    for (const TensorId id : tensors.ids()) {
      const TensorRef ref{subgraph, id};
      const Tensor& tensor = tensors[id];
      if (!checkDeclaration(findings, ref, tensor)) continue;
      if (!compressed.contains(ref)) checkData(findings, ref, tensor);
      if (tensor.quantization.isAffine() && !tensor.quantization.details() && !encoded.contains(ref))
        checkAffine(findings, ref, tensor);
      for (const TensorId part : quantizationTensors(tensor))
        if (!tensors.find(part))
          findings.error("missing-tensor", ref, "the tensor with its scales or zero points does not exist");
    }
  }
}

}  // namespace flatlens
