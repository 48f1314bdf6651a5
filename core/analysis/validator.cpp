#include "core/analysis/validator.h"

#include "core/analysis/checks.h"
#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer_reader.h"
#include "core/model/references.h"

namespace flatlens {
namespace {

void checkRoot(Findings& findings) {
  const Model& model = findings.model;
  if (model.subgraphs.size() == 0) findings.error("no-subgraph", {}, "the model has no subgraph");
  if (model.format == Format::TfLite && model.rest && model.rest.integer("version") != 3)
    findings.error("schema-version", {},
                   fmt::format("the model has schema version {}; runtimes take only 3", model.rest.integer("version")));
  if (model.format == Format::TfLite && model.buffers.size() == 0 && !(model.rest && model.rest.has("buffers")))
    findings.error("no-buffers", {}, "the model has no list of buffers").fix = {"align-buffers"};
  if (!model.unknownContent.empty())
    findings.warning("unknown-content", {}, "the file has content newer than flatlens: " + model.unknownContent[0]);
}

void checkAlignment(Findings& findings, const Bytes& file) {
  const Model& model = findings.model;
  std::vector<TensorRef> misaligned;
  for (const SubgraphId subgraph : model.subgraphs.ids())
    for (const TensorId id : model.subgraphs[subgraph].tensors.ids()) {
      const Bytes data = model.storedData(model[TensorRef{subgraph, id}]);
      const uint64_t offset = reinterpret_cast<uintptr_t>(data.data()) - reinterpret_cast<uintptr_t>(file.data());
      if (!data.empty() && offset < file.size() && offset % 16 != 0) misaligned.push_back({subgraph, id});
    }
  if (misaligned.empty()) return;
  const std::string others = misaligned.size() > 1 ? ", like that of " + counted(misaligned.size() - 1, "other") : "";
  findings.warning("misaligned-buffer", misaligned.front(), "its data is not on a 16-byte boundary" + others).fix = {
      "align-buffers"};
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

Findings::Findings(const Model& model) : model(model), reachable_(reachableSubgraphs(model, entrySubgraphs(model))) {}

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
  return isReachable(subgraph) ? error(code, where, message) : warning(code, where, message);
}

Problem& Findings::warning(std::string_view code, const EntityRef& where, std::string_view message) {
  Problem& problem = error(code, where, message);
  problem.severity = Severity::Warning;
  return problem;
}

std::vector<Problem> validate(const Model& model, const ValidationOptions& options) {
  Findings findings(model);
  checkRoot(findings);
  checkTensors(findings);
  for (const SubgraphId id : model.subgraphs.ids()) checkWiring(findings, id);
  checkCalls(findings);
  checkShapes(findings, options.evaluator);
  for (const SubgraphId id : model.subgraphs.ids()) checkOperatorQuantization(findings, id);
  checkSignatures(findings);
  checkMetadata(findings);
  if (!options.file.empty()) checkAlignment(findings, options.file);
  std::vector<Problem> problems = findings.take();
  std::ranges::stable_sort(problems, {}, &Problem::severity);
  return problems;
}

}  // namespace flatlens
