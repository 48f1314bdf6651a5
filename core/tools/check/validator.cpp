#include "core/tools/check/validator.h"

#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer/records.h"
#include "core/model/references.h"
#include "core/tools/check/checks.h"

namespace flatlens {
namespace {

void checkRoot(Findings& findings) {
  const Model& model = findings.model;
  if (model.subgraphs.size() == 0) findings.error("no-subgraph", {}, "the model has no subgraph");
  if (model.format->isForLiteRt && model.rest && model.rest.integer("version") != 3)
    findings.error("schema-version", {},
                   fmt::format("the model has schema version {}; runtimes take only 3", model.rest.integer("version")));
  if (model.format->isForLiteRt && model.buffers.size() == 0 && !(model.rest && model.rest.has("buffers")))
    findings.error("no-buffers", {}, "the model has no list of buffers").fix = {"align-buffers"};
  if (!model.unknownContent.empty())
    findings.warning("unknown-content", {}, "the file has content newer than flatlens: " + model.unknownContent[0]);
}

/// Converters promise no more than this, and runtimes need no more.
void checkAlignment(Findings& findings, const Bytes& file) {
  const Model& model = findings.model;
  std::vector<TensorRef> misaligned;
  for (const SubgraphId subgraph : model.subgraphs.ids())
    for (const TensorId id : model.subgraphs[subgraph].tensors.ids()) {
      const Tensor& tensor = model[TensorRef{subgraph, id}];
      const Bytes data = model.storedData(tensor);
      // 32-bit processors read the 64-bit types as two words.
      const size_t alignment = std::clamp(storedBits(tensor.type) / 8, 1, 4);
      const uint64_t offset = reinterpret_cast<uintptr_t>(data.data()) - reinterpret_cast<uintptr_t>(file.data());
      if (!data.empty() && offset < file.size() && offset % alignment != 0) misaligned.push_back({subgraph, id});
    }
  if (misaligned.empty()) return;
  const std::string others = misaligned.size() > 1 ? ", like those of " + counted(misaligned.size() - 1, "other") : "";
  findings
      .warning("misaligned-buffer", misaligned.front(),
               "its elements are not aligned, so some processors cannot read them" + others)
      .fix = {"align-buffers"};
}

void checkSignatures(Findings& findings) {
  std::set<std::string_view> keys;
  for (const Signature& signature : findings.model.signatures) {
    const std::string name = fmt::format("the signature '{}'", printable(signature.key));
    if (!keys.insert(signature.key).second) findings.warning("bad-signature", {}, name + " is defined twice");
    const Subgraph* subgraph = findings.model.subgraphs.find(signature.subgraph);
    if (!subgraph) {
      findings.error("bad-signature", {}, name + " names a subgraph that does not exist").fix = {"remove-signature",
                                                                                                 signature.key};
      continue;
    }
    const auto check = [&](const std::vector<SignatureEntry>& entries, const std::vector<TensorId>& ports,
                           std::string_view noun) {
      const std::set<TensorId> known(ports.begin(), ports.end());
      for (const SignatureEntry& entry : entries)
        if (!known.contains(entry.tensor))
          findings.warning("bad-signature", signature.subgraph,
                           fmt::format("'{}' of {} is not one of its {}s", printable(entry.name), name, noun));
    };
    check(signature.inputs, subgraph->inputs, "input");
    check(signature.outputs, subgraph->outputs, "output");
  }
}

void checkMetadata(Findings& findings) {
  const Model& model = findings.model;
  if (const auto plan = model.findMetadata("OfflineMemoryAllocation")) {
    size_t tensors = 0;
    for (const SubgraphId id : model.subgraphs.ids()) tensors += model.subgraphs[id].tensors.size();
    const std::vector<int32_t> words = plan->toVector<int32_t>();
    if (words.size() < 3 + tensors || words[2] != static_cast<int64_t>(tensors))
      findings
          .warning("stale-metadata", {}, "OfflineMemoryAllocation lacks one offset per tensor, as TFLite Micro needs")
          .fix = {"remove-metadata", "OfflineMemoryAllocation"};
  }
  const auto info = model.findMetadata("TFLITE_METADATA");
  if (!info || model.subgraphs.size() == 0) return;
  try {
    const Record root = parseFlatbuffer(*info, tableType("metadata.ModelMetadata")).root;
    const Subgraph& main = model.subgraphs[model.mainSubgraph()];
    for (const Record& described : root.tables("subgraph_metadata")) {
      const size_t inputs = described.tables("input_tensor_metadata").size();
      const size_t outputs = described.tables("output_tensor_metadata").size();
      if ((inputs > 0 && inputs != main.inputs.size()) || (outputs > 0 && outputs != main.outputs.size()))
        fail("it describes {} and {}, but the model has {} and {}", counted(inputs, "input"),
             counted(outputs, "output"), main.inputs.size(), main.outputs.size());
    }
  } catch (const Error& error) {
    findings.warning("stale-metadata", {}, fmt::format("TFLITE_METADATA: {}", error.what()));
  }
}

}  // namespace

Findings::Findings(const Model& model, const Target& target)
    : model(model), target(target), reachable_(reachableSubgraphs(model, entrySubgraphs(model))) {}

Problem& Findings::error(std::string_view code, const EntityRef& where, std::string_view message) {
  const std::string subject = std::visit(
      [&]<typename Ref>(const Ref& ref) {
        if constexpr (std::is_same_v<Ref, std::monostate>)
          return std::string();
        else
          return describe(model, ref) + ": ";
      },
      where);
  return problems_.emplace_back(Problem{Severity::Error, code, where, subject + std::string(message)});
}

Problem& Findings::runError(std::string_view code, const EntityRef& where, std::string_view message) {
  const auto* op = std::get_if<OperatorRef>(&where);
  const SubgraphId subgraph = op ? op->subgraph : std::get<TensorRef>(where).subgraph;
  if (op) faulty.insert(*op);
  return isReachable(subgraph) ? error(code, where, message) : warning(code, where, message);
}

Problem& Findings::warning(std::string_view code, const EntityRef& where, std::string_view message) {
  Problem& problem = error(code, where, message);
  problem.severity = Severity::Warning;
  return problem;
}

std::vector<Problem> checkModel(const Model& model, const ModelFile& origin, const Target& target) {
  if (!model.dialect().canBeChecked) return {};
  Findings findings(model, target);
  checkRoot(findings);
  checkTensors(findings);
  for (const SubgraphId id : model.subgraphs.ids()) checkWiring(findings, id);
  checkCalls(findings);
  checkShapes(findings);
  checkState(findings);
  for (const SubgraphId id : model.subgraphs.ids()) checkOperatorQuantization(findings, id);
  checkKernels(findings);
  checkSignatures(findings);
  checkMetadata(findings);
  // Only a file can be misaligned, since every save aligns.
  if (&model == origin.model.get()) checkAlignment(findings, origin.bytes);
  std::vector<Problem> problems = findings.take();
  if (target.runtime == Runtime::Micro)
    std::erase_if(problems, [](const Problem& problem) { return problem.onlyInLiteRt; });
  std::ranges::move(target.findProblems(model), std::back_inserter(problems));
  std::ranges::stable_sort(problems, {}, &Problem::severity);
  return problems;
}

}  // namespace flatlens
