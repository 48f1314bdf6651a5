#include "app/cli/debug_report.h"

#include "app/cli/run_report.h"
#include "core/analysis/tensor_statistics.h"
#include "core/base/text.h"
#include "core/model/references.h"

namespace flatlens::cli {
namespace {

constexpr int64_t mostPrintedValues = 256;
constexpr int64_t mostJsonValues = 1 << 20;
constexpr int64_t mostGlimpsedValues = 8;
constexpr size_t mostPrintedRows = 40;

std::string_view reasonName(Pause::Reason reason) {
  constexpr std::string_view names[] = {"step", "breakpoint", "difference", "interrupted", "failure", "finished"};
  return names[static_cast<int>(reason)];
}

std::string glimpse(const ArrayPtr& value) {
  if (!value) return "(no value)";
  std::string text = value->arrayType().text();
  for (int64_t i = 0; i < std::min(value->size(), mostGlimpsedValues); ++i)
    text += " " + printable(value->elementText(i));
  return value->size() > mostGlimpsedValues ? text + " ..." : text;
}

void printRowsWithin(Rows rows, size_t total) {
  rows.resize(std::min(rows.size(), mostPrintedRows + 1));
  printTable(rows);
  if (total > mostPrintedRows) fmt::print("  ... ({} in all; --json lists more)\n", total);
}

}  // namespace

Json DebugReport::positionJson() const {
  const Pause& pause = debugger_.pause();
  Json json{{"status", pause.reason == Pause::Reason::Finished ? "finished" : "paused"}, {"frames", Json::array()}};
  for (const FramePosition& frame : pause.stack) {
    Json& entry =
        json["frames"].emplace_back(Json{{"subgraph", frame.op.subgraph.value}, {"operator", frame.op.id.value}});
    if (frame.iteration) entry["iteration"] = *frame.iteration;
  }
  json["step"] = debugger_.time();
  json["invocation"] = debugger_.timeline().invocation();
  json["reason"] = reasonName(pause.reason);
  if (pause.hasRun) json["has_run"] = true;
  if (pause.breakpoint != 0) json["breakpoint"] = pause.breakpoint;
  if (!pause.detail.empty()) json[pause.reason == Pause::Reason::Failure ? "error" : "detail"] = pause.detail;
  return json;
}

void DebugReport::printPosition() const {
  const Pause& pause = debugger_.pause();
  const size_t invocation = debugger_.timeline().invocation();
  if (pause.breakpoint != 0) fmt::print("breakpoint {}{}", pause.breakpoint, pause.detail.empty() ? "\n" : ": ");
  if (!pause.detail.empty()) fmt::print("{}\n", pause.detail);
  const std::string when =
      fmt::format("step {}{}", debugger_.time(),
                  debugger_.timeline().invocations().size() > 1 ? fmt::format(", invocation {}", invocation) : "");
  if (pause.stack.empty()) return fmt::print("finished at {}\n", when);
  for (auto frame = pause.stack.rbegin(); frame != pause.stack.rend(); ++frame) {
    const bool innermost = frame == pause.stack.rbegin();
    fmt::print("{} {} in {}{}{}\n",
               !innermost     ? "  called by"
               : pause.hasRun ? "after"
                              : "before",
               describe(model_, frame->op), describe(model_, frame->op.subgraph),
               frame->iteration ? fmt::format(", iteration {}", *frame->iteration) : "", innermost ? ", " + when : "");
  }
}

void DebugReport::position(const std::vector<TensorRef>& watched) const {
  Json json = json_ ? positionJson() : Json();
  if (!json_) printPosition();
  for (const TensorRef tensor : watched) {
    const ArrayPtr value = debugger_.timeline().machine().value(tensor);
    if (json_)
      json["watches"].push_back(value ? valueJson(model_, tensor, *value, mostPrintedValues)
                                      : Json{{"tensor", referenceText(tensor)}});
    else
      fmt::print("  {}  {}\n", describe(model_, tensor), glimpse(value));
  }
  if (json_) printJson(json);
}

void DebugReport::value(TensorRef tensor, const Array& value) const {
  const bool measurable = hasNumbers(value.type()) && value.size() > 0;
  const TensorStatistics real = measurable ? tensorStatistics(RealValues(model_, tensor, value)) : TensorStatistics();
  if (json_) {
    Json json = valueJson(model_, tensor, value, mostJsonValues);
    if (measurable)
      json["statistics"] = {{"min", real.min},
                            {"max", real.max},
                            {"mean", real.mean},
                            {"zeros", real.zeros},
                            {"nans", real.nans},
                            {"infinities", real.infinities},
                            {"saturated", real.atLowest + real.atHighest}};
    return printJson(json);
  }
  printValue(model_, tensor, value, mostPrintedValues);
  if (measurable && value.size() > 1)
    fmt::print("  min {:.6g}, max {:.6g}, mean {:.6g}, {} zero, {} NaN, {} infinite, {} saturated\n", real.min,
               real.max, real.mean, real.zeros, real.nans, real.infinities, real.atLowest + real.atHighest);
}

void DebugReport::explanation(TensorRef tensor, const ExplainedElement& element) const {
  const Explanation& explanation = element.explanation;
  const Operator& op = model_[element.op];
  const OpSpec& spec = opSpec(op.type());
  Json json{{"tensor", referenceText(tensor)}, {"operator", referenceText(element.op)},
            {"value", element.computed},       {"result", explanation.result()},
            {"terms", Json::array()},          {"stages", Json::array()}};
  Rows terms{{"contribution", "from"}};
  Rows stages;
  for (const Explanation::Term& term : explanation.terms) {
    Json elements = Json::array();
    std::vector<std::string>& row = terms.emplace_back(std::vector{fmt::format("{:.9g}", term.contribution)});
    for (const Explanation::Element& part : term.elements) {
      elements.push_back({{"tensor", referenceText(TensorRef{tensor.subgraph, op.inputs[part.input]})},
                          {"index", part.index},
                          {"value", part.value}});
      row.push_back(fmt::format("{}{} = {:.9g}", spec.inputRole(part.input),
                                indexText(element.inputShapes[part.input], part.index), part.value));
    }
    json["terms"].push_back({{"elements", std::move(elements)}, {"contribution", term.contribution}});
  }
  for (const Explanation::Stage& stage : explanation.stages) {
    json["stages"].push_back({{"name", stage.name}, {"detail", stage.detail}, {"value", stage.value}});
    stages.push_back({stage.name, stage.detail, fmt::format("= {:.12g}", stage.value)});
  }
  if (json_) return printJson(json);
  fmt::print("{} computes it from {}:\n", describe(model_, element.op), counted(explanation.terms.size(), "term"));
  printRowsWithin(terms, explanation.terms.size());
  fmt::print("and then:\n");
  printTable(stages);
  if (explanation.result() != element.computed && !std::isnan(element.computed))
    fmt::print("The fast kernel rounds in another order and gave {:.9g}; --kernels reference runs as shown.\n",
               element.computed);
}

void DebugReport::trace(TensorRef tensor, const std::vector<TracePoint>& points) const {
  Json json{{"tensor", referenceText(tensor)}, {"points", Json::array()}};
  Rows rows{{"step", "invocation", "iteration", "min", "mean", "max"}};
  for (const TracePoint& point : points) {
    if (json_)
      json["points"].push_back({{"step", point.time},
                                {"invocation", point.invocation},
                                {"iteration", point.iteration ? Json(*point.iteration) : Json()},
                                {"min", point.min},
                                {"mean", point.mean},
                                {"max", point.max}});
    else
      rows.push_back({std::to_string(point.time), std::to_string(point.invocation),
                      point.iteration ? std::to_string(*point.iteration) : "-", fmt::format("{:.6g}", point.min),
                      fmt::format("{:.6g}", point.mean), fmt::format("{:.6g}", point.max)});
  }
  if (json_) return printJson(json);
  printTable(rows);
}

void DebugReport::match(const DeviceMatch& match, const std::vector<std::string>& ignored) const {
  Json json = positionJson();
  json.update({{"compared", match.compared},
               {"differing", match.differences.size()},
               {"ignored", ignored},
               {"difference", nullptr}});
  Rows rows{{"element", "here", "expected"}};
  Rows all{{"invocation", "elements", "by up to", "tensor"}};
  json["differences"] = json["explained_by"] = Json::array();
  for (const Target* target : match.explainedBy) json["explained_by"].push_back(target->name);
  for (const TensorDifference& each : match.differences) {
    json["differences"].push_back({{"tensor", referenceText(each.tensor)},
                                   {"invocation", each.invocation},
                                   {"count", each.count},
                                   {"largest", std::min(each.largest, std::numeric_limits<double>::max())}});
    all.push_back({std::to_string(each.invocation), fmt::format("{} of {}", each.count, each.actual->size()),
                   fmt::format("{:.7g}", each.largest), describe(model_, each.tensor)});
  }
  const TensorDifference* first = match.differences.empty() ? nullptr : match.differences.data();
  if (first) {
    json["difference"] = {{"tensor", referenceText(first->tensor)},
                          {"count", first->count},
                          {"largest", std::min(first->largest, std::numeric_limits<double>::max())},
                          {"elements", Json::array()}};
    for (const int64_t i : first->elements) {
      json["difference"]["elements"].push_back(
          {{"index", i}, {"actual", elementJson(*first->actual, i)}, {"expected", elementJson(*first->expected, i)}});
      rows.push_back({indexText(first->actual->shape(), i), printable(first->actual->elementText(i)),
                      printable(first->expected->elementText(i))});
    }
  }
  if (json_) return printJson(json);
  if (!ignored.empty()) printMessage(fmt::format("no tensor is named like {}", fmt::join(ignored, ", ")));
  if (!first) return fmt::print("{} compared, and all agree\n", counted(match.compared, "tensor"));
  fmt::print("{} of {} tensors differ. {}\n", match.differences.size(), match.compared, match.explanation());
  printRowsWithin(all, std::ssize(match.differences));
  fmt::print("The first:\n");
  if (debugger_.pause().detail.empty()) fmt::print("before any operator, {}\n", first->summary());
  printPosition();
  if (first->count > 0) printRowsWithin(rows, first->count);
}

void DebugReport::breakpoints() const {
  Json list = Json::array();
  for (const auto& [number, breakpoint] : debugger_.breakpoints()) {
    list.push_back({{"number", number}, {"text", breakpoint.text()}});
    if (!json_) fmt::print("{}: {}\n", number, breakpoint.text());
  }
  if (json_)
    printJson({{"breakpoints", list}});
  else if (list.empty())
    fmt::print("no breakpoints\n");
}

void DebugReport::state() const {
  const Resources& resources = debugger_.timeline().machine().state().resources;
  Json json{{"variables", Json::array()}, {"tables", Json::array()}};
  Rows rows;
  for (const ResourceVariable& variable : resources.variables) {
    json["variables"].push_back(
        {{"name", variable.name}, {"value", variable.value ? arrayJson(*variable.value, mostJsonValues) : Json()}});
    rows.push_back({"variable", printable(variable.name), glimpse(variable.value)});
  }
  for (const auto& [tensor, value] : resources.variableTensors) {
    json["variables"].push_back({{"name", model_[tensor].name},
                                 {"tensor", referenceText(tensor)},
                                 {"value", arrayJson(*value, mostJsonValues)}});
    rows.push_back({"variable", describe(model_, tensor), glimpse(value)});
  }
  for (const auto& [id, table] : resources.tables) {
    json["tables"].push_back({{"id", id},
                              {"keys", table ? arrayJson(table->keys, mostJsonValues) : Json()},
                              {"values", table ? arrayJson(table->values, mostJsonValues) : Json()}});
    rows.push_back({fmt::format("table {}", id), "keys", glimpse(table ? share(table->keys) : nullptr)});
    rows.push_back({"", "values", glimpse(table ? share(table->values) : nullptr)});
  }
  if (json_) return printJson(json);
  if (rows.empty()) fmt::print("no variable or table has been written\n");
  printTable(rows);
}

void DebugReport::history() const {
  const Timeline& timeline = debugger_.timeline();
  const Checkpoints& kept = timeline.checkpoints();
  done(fmt::format("at step {} of {} so far; {} hold {}", debugger_.time(), timeline.furthest(),
                   counted(kept.count(), "checkpoint"), byteSizeText(kept.bytes())),
       {{"step", debugger_.time()},
        {"furthest", timeline.furthest()},
        {"checkpoints", kept.count()},
        {"bytes", kept.bytes()}});
}

void DebugReport::done(const std::string& message, Json fields) const {
  fields["message"] = message;
  if (json_)
    printJson(fields);
  else
    fmt::print("{}\n", message);
}

void DebugReport::error(const std::string& message) const {
  if (json_) printJson({{"error", message}});
  printMessage(message);
}

}  // namespace flatlens::cli
