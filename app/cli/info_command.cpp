#include "app/cli/command.h"
#include "app/cli/info_report.h"
#include "app/cli/output.h"
#include "app/cli/target_argument.h"
#include "core/analysis/settled_shapes.h"
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/model/operator_facts.h"
#include "core/model/real_values.h"
#include "core/model/references.h"
#include "core/targets/micro/support.h"
#include "core/tools/export/model_json.h"
#include "core/tools/export/model_tables.h"

namespace flatlens::cli {
namespace {

/// A library of functions is left out, since any part may be unused.
std::map<std::string, int64_t> countOperators(const Model& model) {
  return countOperatorsByType(model,
                              model.dialect().hasLibrary ? std::vector{model.mainSubgraph()} : model.subgraphs.ids());
}

Json portsJson(const Model& model, SubgraphId subgraph, const std::vector<TensorId>& ids) {
  Json ports = Json::array();
  for (const TensorId id : ids) {
    const Tensor* tensor = model.find(TensorRef{subgraph, id});
    if (!tensor) {
      ports.push_back(nullptr);
      continue;
    }
    Json port{{"name", tensor->name},
              {"type", typeName(tensor->type)},
              {"shape", tensor->shape},
              {"tensor", referenceText(TensorRef{subgraph, id})}};
    if (!model.dialect().declaresShapes) port["has_rank"] = tensor->hasRank;
    if (!tensor->shapeSignature.empty()) port["shape_signature"] = tensor->shapeSignature;
    if (const Quantization& quantization = tensor->quantization; quantization.isAffine())
      port["quantization"] = {
          {"scale", quantization.scales}, {"zero_point", quantization.zeroPoints}, {"axis", quantization.axis}};
    ports.push_back(std::move(port));
  }
  return ports;
}

Json infoJson(const ModelFile& file) {
  const Model& model = *file.model;
  Json info{
      {"format", model.format->name},       {"bytes", file.bytes.size()}, {"description", model.description},
      {"op_counts", countOperators(model)}, {"subgraphs", Json::array()}, {"signatures", Json::array()},
      {"metadata", Json::array()},          {"files", Json::array()},     {"unknown_content", model.unknownContent}};
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    info["subgraphs"].push_back({{"name", subgraph.name},
                                 {"operators", subgraph.order.size()},
                                 {"tensors", subgraph.tensors.size()},
                                 {"op_counts", countOperatorsByType(model, std::array{id})},
                                 {"inputs", portsJson(model, id, subgraph.inputs)},
                                 {"outputs", portsJson(model, id, subgraph.outputs)}});
  }
  for (const Signature& signature : model.signatures) info["signatures"].push_back(signatureJson(signature));
  addContentsJson(info, file);
  return info;
}

void printSubgraph(const Model& model, SubgraphId id) {
  const Subgraph& subgraph = model.subgraphs[id];
  fmt::print("\n{}: {}, {}\n", describe(model, id), counted(subgraph.order.size(), "operator"),
             counted(subgraph.tensors.size(), "tensor"));
  Rows rows;
  const auto addPorts = [&](const std::string& side, const std::vector<TensorId>& ports) {
    for (const TensorId port : ports) {
      if (const Tensor* tensor = subgraph.tensors.find(port))
        rows.push_back({side, describe(model, TensorRef{id, port}), declaredArrayText(model, *tensor),
                        quantizationFormula(tensor->quantization)});
      else
        rows.push_back({side, "(no such tensor)"});
    }
  };
  const bool suggested = !model.dialect().declaresEnds && model.signatures.empty() && id == model.mainSubgraph();
  addPorts(suggested ? "suggested input" : "input", subgraph.inputs);
  addPorts(suggested ? "suggested output" : "output", subgraph.outputs);
  printTable(rows);
}

void printInfo(const ModelFile& file) {
  const ModelPtr settled = withSettledShapes(file.model);
  const Model& model = *file.model;
  fmt::print("{} model, {}\n", model.format->name, byteSizeText(file.bytes.size()));
  if (!model.description.empty()) fmt::print("{}\n", printable(model.description));
  for (const SubgraphId id : model.subgraphs.ids()) printSubgraph(*settled, id);

  Rows operators, signatures, unknown;
  for (const auto& [type, count] : countOperators(model)) operators.push_back({printable(type), std::to_string(count)});
  for (const Signature& signature : model.signatures)
    signatures.push_back({printable(signature.key), describe(model, signature.subgraph)});
  for (const std::string& place : model.unknownContent) unknown.push_back({place});
  printSection("operators", operators);
  printSection("signatures", signatures);
  printContents(file);
  printSection("content newer than flatlens", unknown);
}

}  // namespace

Command infoCommand() {
  struct Options {
    std::string model;
    bool json = false;
    bool fit = false;
    bool resolver = false;
    std::string target{microTarget.name};
  };
  const auto options = std::make_shared<Options>();
  return {"info",
          "Describe a model: subgraphs, inputs and outputs, operators, metadata, and whether it will fit",
          {{"MODEL", &options->model, "FILE", "The model", true},
           {"--json", &options->json, "", "Print JSON"},
           {"--fit", &options->fit, "", "Add each operator, group and tensor of the arena, and the op resolver"},
           {"--target", &options->target, "NAME", targetHelp("Whose arena, or whose delegate, to describe")},
           {"--resolver", &options->resolver, "", "Print only the C++ of an op resolver for TFLite Micro"}},
          [options] {
            const Target& target = targetNamed(options->target);
            const Container container = openContainer(options->model);
            if (!options->resolver && listsMembers(container, options->model, options->json)) return ExitStatus::Fine;
            const ModelFile file = openModelIn(container, options->model);
            const FitDetail detail = options->fit ? FitDetail::Everything : FitDetail::Totals;
            if (options->resolver) {
              require(!options->json && !options->fit, "--resolver prints C++ alone, without --json or --fit");
              require(file.model->dialect().hasTargets, "a {} has no op resolver; convert it first",
                      file.model->format->title);
              fmt::print("{}", microResolverSource(*file.model));
            } else if (options->json) {
              Json info = infoJson(file);
              info["fit"] = fitJson(file, detail, target);
              printJson(info);
            } else {
              printInfo(file);
              printFit(file, detail, target);
            }
            return ExitStatus::Fine;
          }};
}

}  // namespace flatlens::cli
