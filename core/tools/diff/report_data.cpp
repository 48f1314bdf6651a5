// The reports for programs.

#include <nlohmann/json.hpp>

#include "core/base/csv.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/tools/diff/report.h"

namespace flatlens {
namespace {

using ReportJson = nlohmann::ordered_json;

// JSON has no infinity, and a null would break a script's comparison with a threshold.
double finiteSqnr(const ErrorStats& stats) { return std::clamp(stats.sqnr(), -999.0, 999.0); }
double finite(double value) { return std::min(value, std::numeric_limits<double>::max()); }

ReportJson referenceJson(const EntityRef& entity) {
  return entity.index() == 0 ? ReportJson() : ReportJson(entityReference(entity));
}

ReportJson changeJson(const Change& change) {
  ReportJson json;
  json["kind"] = kindName(change.kind);
  json["a"] = referenceJson(change.where[SideA]);
  json["b"] = referenceJson(change.where[SideB]);
  json["routine"] = !change.routine.empty();
  ReportJson& details = json["details"] = ReportJson::array();
  for (const auto& [field, values] : change.details) {
    ReportJson& detail = details.emplace_back();
    detail["field"] = field;
    for (const Side side : bothSides)
      detail[side == SideA ? "a" : "b"] = values[side] ? ReportJson(*values[side]) : ReportJson();
  }
  if (const auto& weights = change.weights) {
    json["elements"] = weights->elements;
    json["changed"] = weights->changed;
    json["max_abs_change"] = finite(weights->largest);
    json["mean_abs_change"] = finite(weights->mean);
  }
  return json;
}

void addErrorFields(ReportJson& json, const ErrorStats& stats) {
  json["sqnr_db"] = finiteSqnr(stats);
  json["cosine"] = stats.cosine();
  json["max_abs_error"] = finite(stats.largest);
  json["saturation"] = stats.saturation();
}

ReportJson tensorJson(const TensorError& tensor) {
  ReportJson json;
  json["a"] = entityReference(tensor.tensors[SideA]);
  json["b"] = entityReference(tensor.tensors[SideB]);
  json["operator"] = referenceJson(tensor.producer ? EntityRef(tensor.op()) : EntityRef());
  json["output"] = tensor.isOutput;
  addErrorFields(json, tensor.accumulated);
  if (ReportJson& local = json["local"]; tensor.local.count > 0) addErrorFields(local, tensor.local);
  return json;
}

void addNumbers(ReportJson& json, const NumericComparison& numbers) {
  json["targets"] = {numbers.targets[SideA]->name, numbers.targets[SideB]->name};
  ReportJson tensors = ReportJson::array(), ranking = ReportJson::array(), agreements = ReportJson::array();
  for (const TensorError& tensor : numbers.tensors) tensors.push_back(tensorJson(tensor));
  for (const size_t index : numbers.ranking) ranking.push_back(entityReference(numbers.tensors[index].op()));
  for (const TopAgreement& agreement : numbers.agreements) {
    ReportJson& item = agreements.emplace_back();
    item["a"] = entityReference(agreement.outputs[SideA]);
    item["b"] = entityReference(agreement.outputs[SideB]);
    item["agreement"] = static_cast<double>(agreement.agreeing) / numbers.samples;
  }
  json["samples"] = numbers.samples;
  json["tensors"] = std::move(tensors);
  json["worst"] = ranking.empty() ? ReportJson() : ranking.front();
  json["blame"] = ReportJson::array();
  for (const Blame& blame : numbers.blame)
    json["blame"].push_back(
        {{"where", referenceText(blame.where)},
         {"output_sqnr_db", blame.outputSqnr},
         {"cause", blame.cause},
         {"fix", blame.fix.empty() ? ReportJson() : ReportJson(fmt::to_string(fmt::join(blame.fix, " ")))}});
  json["ranking"] = std::move(ranking);
  json["first_divergence"] = referenceJson(
      numbers.firstDivergence ? EntityRef(numbers.tensors[*numbers.firstDivergence].tensors[SideB]) : EntityRef());
  json["top1"] = std::move(agreements);
  json["rescaled_tensors"] = numbers.rescaledTensors;
  json["uncompared_outputs"] = numbers.uncomparedOutputs;
  json["within_limits"] = numbers.withinLimits ? ReportJson(*numbers.withinLimits) : ReportJson();
}

std::string csvErrors(const ErrorStats& stats) {
  if (stats.count == 0) return ",,,";
  return fmt::format("{},{},{},{}", stats.sqnr(), stats.cosine(), stats.largest, stats.saturation());
}

}  // namespace

std::string jsonReport(const Report& report) {
  const Comparison& comparison = report.comparison;
  ReportJson json, changes = ReportJson::array();
  for (const Side side : bothSides) {
    ReportJson& model = json[side == SideA ? "a" : "b"];
    const Bytes& file = comparison.sides[side].file;
    model["name"] = comparison.sides[side].name;
    model["file_bytes"] = file.empty() ? ReportJson() : ReportJson(file.size());
    model["weight_bytes"] = comparison.totals[side].weightBytes;
    model["operators"] = comparison.totals[side].operators;
    const std::optional<int64_t> products = comparison.totals[side].multiplyAccumulates;
    model["macs"] = products ? ReportJson(*products) : ReportJson();
  }
  json["summary"] = reportHeadline(report);
  json["matched_operators"] = comparison.matchedOperators;
  json["reordered"] = comparison.reordered;
  for (const Change* change : report.changes()) changes.push_back(changeJson(*change));
  json["changes"] = std::move(changes);
  if (report.numbers) addNumbers(json, *report.numbers);
  return printableJson(json.dump(-1, ' ', false, ReportJson::error_handler_t::replace)) + '\n';
}

std::string csvReport(const Report& report) {
  std::string csv =
      "kind,a,b,name,field,value_a,value_b,elements,changed,max_abs_change,mean_abs_change,sqnr_db,cosine,max_abs_"
      "error,"
      "saturation,local_sqnr_db,local_cosine,local_max_abs_error,local_saturation\n";
  const auto addRow = [&](std::string_view kind, const Both<EntityRef>& where, const std::string& title,
                          const ChangeDetail& detail, const std::optional<WeightChange>& weights,
                          const TensorError& errors) {
    csv += fmt::format(
        "{},{},{},{},{},{},{},{},{},{}\n", kind, entityReference(where[SideA]), entityReference(where[SideB]),
        csvText(title), csvText(detail.field), csvText(detail.values[SideA].value_or("")),
        csvText(detail.values[SideB].value_or("")),
        weights ? fmt::format("{},{},{},{}", weights->elements, weights->changed, weights->largest, weights->mean)
                : ",,,",
        csvErrors(errors.accumulated), csvErrors(errors.local));
  };
  for (const Change* change : report.changes())
    for (const ChangeDetail& detail : change->details.empty() ? std::vector<ChangeDetail>(1) : change->details)
      addRow(kindName(change->kind), change->where, report.comparison.title(*change), detail, change->weights, {});
  if (report.numbers)
    for (const TensorError& tensor : report.numbers->tensors)
      addRow("values", {tensor.tensors[SideA], tensor.tensors[SideB]},
             entityTitle(report.comparison.model(SideB), tensor.tensors[SideB]), {}, std::nullopt, tensor);
  return csv;
}

}  // namespace flatlens
