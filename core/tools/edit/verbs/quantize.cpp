#include "core/tools/quantize/quantize.h"

#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/tools/check/validator.h"
#include "core/tools/edit/verbs/families.h"
#include "core/tools/fit/budget.h"

namespace flatlens {
namespace {

QuantizeOptions quantizeOptions(const Editing& e) {
  QuantizeOptions options{&e.target(referenceTarget), requestedSamples(e), e.option("--signature").value_or("")};
  constexpr std::array<std::string_view, 4> precisions{"auto", "8", "16", "float"};
  const auto* precision = std::ranges::find(precisions, e.option("--activations").value_or("auto"));
  require(precision != precisions.end(), "--activations takes {}", fmt::join(precisions, ", "));
  options.activations = static_cast<QuantizeOptions::Activations>(precision - precisions.begin());
  options.weightBits = toDimension(parseInteger(e.option("--weights").value_or("8")));
  options.blockSize = toDimension(parseInteger(e.option("--block").value_or("0")));
  if (e.has("--io")) options.portType = parsePortType(*e.option("--io"));
  if (e.has("--reference")) options.reference = parseModelFile(e.file(e.flagged("--reference").back())).model;
  if (e.has("--max-size")) options.mostBytes = parseByteSize(*e.option("--max-size"));
  if (e.has("--max-arena")) options.mostArenaBytes = parseByteSize(*e.option("--max-arena"));
  if (e.has("--min-agreement")) options.leastAgreement = parseShare(*e.option("--min-agreement"));
  return options;
}

/// The result has the reference's graph, under the names that the model's users know.
void keepInterface(Editing& e) {
  e.model.format = e.before.format;
  e.model.signatures = e.before.signatures;
  for (const SubgraphId id : entrySubgraphs(e.before))
    for (const PortSide side : {PortSide::Inputs, PortSide::Outputs}) {
      const std::vector<TensorId> former = portsOf(e.before.subgraphs[id], side),
                                  now = portsOf(e.model.subgraphs[id], side);
      for (size_t i = 0; i < now.size(); ++i) {
        e.model.edit(TensorRef{id, now[i]}).name = e.before[TensorRef{id, former[i]}].name;
        e.predecessors[{id, now[i]}] = former[i];
      }
      for (Signature& signature : e.model.signatures)
        for (SignatureEntry& entry : entriesOf(signature, side))
          if (const size_t i = std::ranges::find(former, entry.tensor) - former.begin();
              signature.subgraph == id && i < now.size())
            entry.tensor = now[i];
    }
}

void quantize(Editing& e) {
  const QuantizeOptions options = quantizeOptions(e);
  requireSound(options.reference ? *options.reference : e.before);
  QuantizeReport report = quantizeModel(e.model, options, e.progress);
  if (options.reference) keepInterface(e);
  require(!report.hasCollapsed() || e.has("--force"),
          "the model collapses: on {}, its outputs have {}; --force keeps it anyway", report.judgedOn,
          report.after.distance.value_or(OutputDistance()).text());
  for (const std::string& note : report.notes) e.note({}, note);
  for (const auto& [op, why] : report.floats) e.note(op, "it stays float: " + why);
  if (report.after.distance)
    e.note({}, fmt::format("{} against the float model, on {}", report.after.distance->text(), report.judgedOn));
  e.report = std::move(report);
}

void setTensorRange(Editing& e) {
  setRange(e.model, e.tensor(0), {static_cast<float>(parseReal(e.text(1))), static_cast<float>(parseReal(e.text(2)))});
}

}  // namespace

ElementType parsePortType(std::string_view name) {
  for (const ElementType type : {ElementType::Int8, ElementType::UInt8, ElementType::Int16, ElementType::Float32})
    if (lowerCase(name) == lowerCase(typeName(type)) || (isFloat(type) && name == "float")) return type;
  fail("'{}' is none of int8, uint8, int16 and float", printable(name));
}

void requireSound(const Model& model) {
  requireWeights(model);
  for (const Problem& problem : checkModel(model))
    require(problem.severity != Severity::Error || problem.onlyInLiteRt, "the model has an error: {}",
            printable(problem.message));
}

std::vector<EditVerb> quantizeVerbs() {
  return {{"quantize",
           "[SAMPLES] [--target NAME] [--signature KEY] [--weights BITS] [--activations BITS] [--block SIZE] [--io "
           "TYPE] [--reference FILE] [--max-size SIZE] [--max-arena SIZE] [--min-agreement SHARE] [--force]",
           "Does what `flatlens quantize` does.", quantize},
          {"set-range", "TENSOR LOW HIGH",
           "Quantizes an activation for that range, with those that share its scale, and rescales biases.",
           setTensorRange}};
}

}  // namespace flatlens
