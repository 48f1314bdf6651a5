#include "core/tools/adapt/demands.h"

#include "core/ops/op_spec.h"
#include "core/targets/litert/kernels.h"
#include "core/targets/litert/versions.h"
#include "core/targets/micro/kernels.h"

namespace flatlens {
namespace {

std::string microObjection(const DeclaredOp& op, const Target& target) {
  if (microResolverMethod(op.op.type()).empty()) return "TFLite Micro has no kernel for it";
  for (size_t i = 0; i < op.op.inputs.size(); ++i)
    if (op.input(i).sparsity || op.input(i).quantization.details().is("BlockwiseQuantization"))
      return "TFLite Micro reads no sparse or blockwise weights";
  std::string words = microKernelObjection(op, target);
  if (words.empty()) words = microKernelMistake(op);
  return words.empty() ? "" : "TFLite Micro's kernel " + words;
}

std::string liteRtRefusal(const DeclaredOp& op) {
  const OpSpec& spec = opSpec(op.op);
  if (op.op.code->custom.starts_with("Flex")) return "LiteRT needs the Flex delegate for it";
  if (!spec.runs()) return {};
  if (!liteRtTakesType(op, spec)) return fmt::format("LiteRT cannot compute it for {}", op.input(spec.dataInput).type);
  const std::string_view words = liteRtObjection(op, spec);
  return words.empty() ? "" : fmt::format("LiteRT's kernel {}", words);
}

}  // namespace

std::string Demands::objection(const DeclaredOp& op) const {
  if (!onlyOperators.empty() && !onlyOperators.contains(op.op.type())) return "it is not among the allowed operators";
  if (target->runtime == Runtime::Micro) return microObjection(op, *target);
  if (std::string refusal = liteRtRefusal(op); !refusal.empty() || release.empty() || !op.op.code->custom.empty())
    return refusal;
  const std::string since = firstReleaseWith(op);
  if (since.empty()) return "no release is known to have it";
  return isLaterRelease(since, release) ? "it needs the release " + since : "";
}

}  // namespace flatlens
