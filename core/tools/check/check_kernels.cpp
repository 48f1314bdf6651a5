// Whether each operator runs, here and in LiteRT. What a run would refuse comes from the kernels themselves.

#include "core/ops/kernel.h"
#include "core/targets/litert/kernels.h"
#include "core/targets/litert/versions.h"
#include "core/tools/check/checks.h"

namespace flatlens {
namespace {

class KernelCheck {
 public:
  explicit KernelCheck(Findings& findings) : findings_(findings), model_(findings.model) {}

  void check(OperatorRef ref) {
    const DeclaredOp op(model_, ref);
    const OpSpec& spec = opSpec(op.op);
    if (findings_.malformed.contains(ref) || findings_.faulty.contains(ref)) return;
    if (!spec.runs()) return reportUnrun(ref, op.op);
    try {
      requireKnownContent(op);
    } catch (const Error& error) {
      findings_.runError("unknown-content", ref, error.what());
      return;
    }
    const bool isForLiteRt = model_.format->isForLiteRt;
    const auto refusal = findings_.kernelRefusals.find(ref);
    if (findings_.asksLiteRt() && !liteRtTakesType(op, spec))
      findings_
          .runError("unsupported-type", ref,
                    fmt::format("LiteRT cannot compute it for {}", op.input(spec.dataInput).type))
          .onlyInLiteRt = refusal == findings_.kernelRefusals.end();
    else if (refusal != findings_.kernelRefusals.end() && isForLiteRt)
      findings_.runError("operand-mismatch", ref, refusal->second);
    else if (refusal != findings_.kernelRefusals.end())
      findings_.warning("unchecked-operator", ref, "flatlens cannot run it: " + refusal->second);
    else if (const std::string_view objection = findings_.asksLiteRt() ? liteRtObjection(op, spec) : "";
             !objection.empty())
      findings_.runError("litert-kernel", ref, fmt::format("LiteRT's kernel {}", objection)).onlyInLiteRt = true;
    if (const int needed = isForLiteRt ? neededVersion(op) : 0; op.op.code->version < needed)
      findings_
          .warning("version-too-low", ref,
                   fmt::format("it has version {}, so runtimes take it that lack what version {} added",
                               op.op.code->version, needed))
          .fix = {"set-version", referenceText(ref), std::to_string(needed)};
  }

 private:
  void reportUnrun(OperatorRef ref, const Operator& op) {
    if (model_.format->isForLiteRt && op.code->custom.empty() && findOpSpec(op.type()))
      findings_.runError("litert-kernel", ref, "neither LiteRT nor flatlens has a kernel for it");
    else if (unrunTypes_.insert(op.type()).second)
      findings_.warning("unchecked-operator", ref,
                        fmt::format("flatlens can neither check nor run it: {}", whyNotRun(*op.code)));
  }

  Findings& findings_;
  const Model& model_;
  std::set<std::string_view> unrunTypes_;
};

}  // namespace

void checkKernels(Findings& findings) {
  KernelCheck kernels(findings);
  for (const SubgraphId id : findings.model.subgraphs.ids())
    for (const OperatorId op : findings.model.subgraphs[id].order) kernels.check({id, op});
}

}  // namespace flatlens
