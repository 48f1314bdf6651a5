#include <algorithm>

#include "app/cli/info_report.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/tools/fit/fit_report.h"

namespace flatlens::cli {
namespace {

Json withFootprint(Json object, const Model& model, const Footprint& footprint) {
  object["parameters"] = footprint.parameters;
  object["weight_bytes"] = footprint.weightBytes;
  const bool isKnown = model.dialect().declaresShapes;
  object["output_bytes"] = isKnown ? Json(footprint.outputBytes) : Json();
  object["macs_complete"] = isKnown && !footprint.hasHiddenWork;
  object["macs"] = isKnown && (footprint.multiplyAccumulates > 0 || !footprint.hasHiddenWork)
                       ? Json(footprint.multiplyAccumulates)
                       : Json();
  return object;
}

Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json subgraphFootprintJson(const Model& model, const SubgraphFootprint& subgraph, FitDetail detail) {
  Json json = withFootprint({{"subgraph", subgraph.id.value}}, model, subgraph.total);
  if (detail == FitDetail::Totals) return json;
  Json operators = Json::array(), groups = Json::array();
  for (const auto& [id, footprint] : subgraph.operators) {
    const OperatorRef ref{subgraph.id, id};
    operators.push_back(
        withFootprint({{"operator", referenceText(ref)}, {"type", model[ref].type()}}, model, footprint));
  }
  for (const GroupFootprint& group : subgraph.groups)
    groups.push_back(withFootprint({{"path", group.path}, {"depth", group.depth}, {"operators", group.operatorCount}},
                                   model, group.footprint));
  json["operators"] = std::move(operators);
  json["groups"] = std::move(groups);
  return json;
}

Json filePartsJson(const FileParts& file) {
  Json parts = Json::object();
  for (const FilePart& part : file.parts) parts[std::string(part.key)] = part.bytes;
  return {{"bytes", file.bytes}, {"parts", parts}, {"external_bytes", file.externalBytes}};
}

std::string stepPlace(const ArenaStep& step) {
  if (step.op) return referenceText(OperatorRef{step.subgraph, step.op});
  return locationText(step.beforeStart ? EntityRef() : step.subgraph);
}

Json arenaJson(const ArenaPlan& arena, FitDetail detail) {
  Json json{{"target", arena.target->name},
            {"required_bytes", arena.isExact() ? Json(arena.requiredBytes) : Json()},
            {"least_bytes", arena.requiredBytes},
            {"missing", arena.missing},
            {"activation_bytes", arena.bytes},
            {"variable_bytes", arena.variableBytes},
            {"record_bytes", arena.recordBytes},
            {"kernel_bytes", arena.kernelBytes},
            {"running_bytes", arena.runningBytes()},
            {"setup_peak_bytes", arena.setupPeakBytes},
            {"peak_live_bytes", arena.peakLiveBytes},
            {"peak_at", stepPlace(arena.steps[arena.peakStep])},
            {"offline", arena.offline},
            {"leaves_out", arena.isExact() ? "" : arenaCaveat(arena)},
            {"notes", arena.notes}};
  if (detail == FitDetail::Totals) return json;
  Json steps = Json::array(), blocks = Json::array(), scratch = Json::array();
  for (const ArenaStep& step : arena.steps) steps.push_back({{"at", stepPlace(step)}, {"live_bytes", step.liveBytes}});
  for (const ArenaBlock& block : arena.blocks)
    (block.scratchOf ? scratch : blocks)
        .push_back({{block.scratchOf ? "operator" : "tensor", locationText(block.owner())},
                    {"offset", block.offset},
                    {"bytes", block.bytes},
                    {"first_step", block.firstStep},
                    {"last_step", block.lastStep},
                    {"offline", block.offline}});
  json["steps"] = std::move(steps);
  json["tensors"] = std::move(blocks);
  json["scratch"] = std::move(scratch);
  return json;
}

Json runtimeJson(const RuntimeNeeds& needs) {
  Json operators = Json::array();
  for (const OperatorUse& use : needs.operators)
    operators.push_back({{"type", use.type},
                         {"version", use.version},
                         {"count", use.count},
                         {"since", textOrNull(use.since)},
                         {"micro", use.inMicro}});
  return {{"oldest", textOrNull(needs.oldestRuntime)},
          {"undated", needs.undated},
          {"declared", textOrNull(needs.declaredRuntime)},
          {"operators", operators}};
}

Json microJson(const FitReport& report) {
  Json problems = Json::array();
  for (const Problem& problem : report.microProblems) problems.push_back(problemJson(problem));
  return {{"problems", problems}, {"resolver", report.resolverSource}};
}

/// The first row has the headings. Columns from `firstNumber` to before `endNumber` are set flush right.
void printFitTable(std::string_view title, Rows rows, size_t firstNumber, size_t endNumber) {
  if (rows.size() < 2) return;
  for (size_t column = firstNumber; column < endNumber; ++column) {
    size_t width = 0;
    for (const auto& row : rows) width = std::max(width, row[column].size());
    for (auto& row : rows) row[column].insert(0, width - row[column].size(), ' ');
  }
  printSection(title, rows);
}

void printFootprints(const Model& model, const SubgraphFootprint& subgraph) {
  const size_t columns = model.dialect().declaresShapes ? 4 : 2;
  const auto row = [&](std::vector<std::string> numbers, std::string label) {
    numbers.resize(columns);
    numbers.push_back(std::move(label));
    return numbers;
  };
  const auto numbersOf = [](const Footprint& sum) {
    return std::vector{groupedDigits(sum.parameters), groupedDigits(sum.weightBytes), groupedDigits(sum.outputBytes),
                       multiplyAccumulatesText(sum)};
  };
  const std::vector<std::string> headings{"parameters", "weight bytes", "output bytes", "MACs"};
  Rows operators{row(headings, "operator")}, groups{row(headings, "group")};
  for (const auto& [id, footprint] : subgraph.operators)
    operators.push_back(row(numbersOf(footprint), describe(model, OperatorRef{subgraph.id, id})));
  operators.push_back(row(numbersOf(subgraph.total), "total"));
  for (const GroupFootprint& group : subgraph.groups)
    groups.push_back(
        row(numbersOf(group.footprint), fmt::format("{:{}}{} ({})", "", 2 * group.depth, printable(group.name),
                                                    counted(group.operatorCount, "operator"))));
  printFitTable("operators of " + describe(model, subgraph.id), std::move(operators), 0, columns);
  printFitTable("groups of " + describe(model, subgraph.id), std::move(groups), 0, columns);
}

void printArenaBlocks(const Model& model, const ArenaPlan& arena) {
  std::vector<ArenaBlock> blocks = arena.blocks;
  std::ranges::stable_sort(blocks, {}, &ArenaBlock::firstStep);
  const auto place = [&](int step) { return arena.steps[step].beforeStart ? "-" : stepPlace(arena.steps[step]); };
  Rows rows{{"offset", "bytes", "from", "to", "tensor"}};
  for (const ArenaBlock& block : blocks)
    rows.push_back({groupedDigits(block.offset), groupedDigits(block.bytes), place(block.firstStep),
                    place(block.lastStep), describe(model, block) + (block.offline ? ", offline" : "")});
  printFitTable("arena", std::move(rows), 0, 2);
}

void printFileParts(const FileParts& file) {
  Rows rows{{"bytes", "share", "part"}};
  for (const FilePart& part : file.parts)
    rows.push_back({groupedDigits(part.bytes),
                    fmt::format("{:.1f}%", 100 * static_cast<double>(part.bytes) / static_cast<double>(file.bytes)),
                    std::string(part.label)});
  printFitTable("where the file's bytes go", std::move(rows), 0, 2);
}

/// One row for each type and reason.
void printNotDelegated(const Model& model, const FitReport& report) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<OperatorRef>> groups;
  for (const auto& [op, why] : report.notDelegated) groups[{model[op].type(), why}].push_back(op);
  Rows rows{{"count", "first", "why"}};
  for (const auto& [key, operators] : groups)
    rows.push_back({groupedDigits(operators.size()), describe(model, operators.front()), std::string(key.second)});
  printFitTable(fmt::format("left out by {}", report.target->delegate), std::move(rows), 0, 1);
}

Json delegationJson(const FitReport& report) {
  Json leftOut = Json::array();
  for (const auto& [op, why] : report.notDelegated) leftOut.push_back({{"operator", referenceText(op)}, {"why", why}});
  return {{"name", report.target->delegate}, {"operators", report.delegated}, {"left_out", leftOut}};
}

void printOperatorVersions(const RuntimeNeeds& needs) {
  Rows rows{{"operator", "version", "count", "since", "TFLite Micro"}};
  for (const OperatorUse& use : needs.operators)
    rows.push_back({printable(use.type), std::to_string(use.version), groupedDigits(use.count),
                    use.since.empty() ? "-" : use.since, use.inMicro ? "has a kernel" : "no kernel"});
  printFitTable("operator versions", std::move(rows), 1, 3);
}

}  // namespace

Json problemJson(const Problem& problem) {
  return {{"severity", severityName(problem.severity)},
          {"code", problem.code},
          {"where", locationText(problem.where)},
          {"message", problem.message}};
}

Json fitJson(const ModelFile& file, FitDetail detail, const Target& target) {
  const Model& model = *file.model;
  const FitReport report = reportFit(model, file, {}, detail, target);
  Json json = withFootprint(Json::object(), model, report.footprint.total);
  json["file"] = report.file ? filePartsJson(*report.file) : Json();
  json["target"] = target.name;
  json["delegate"] = target.delegate.empty() ? Json() : delegationJson(report);
  json["ethos_u"] = report.ethos ? Json{{"accelerator", textOrNull(report.ethos->accelerator)},
                                        {"arena_bytes", report.ethos->arenaBytes},
                                        {"flash_bytes", report.ethos->flashBytes}}
                                 : Json();
  json["arena_error"] = textOrNull(report.whyNoArena);
  json["runtime"] = model.dialect().hasTargets ? runtimeJson(report.runtime) : Json();
  json["micro"] = model.dialect().hasTargets ? microJson(report) : Json();
  json["arena"] = report.arena ? arenaJson(*report.arena, detail) : Json();
  Json& subgraphs = json["subgraphs"] = Json::array();
  for (const SubgraphFootprint& subgraph : report.footprint.subgraphs)
    subgraphs.push_back(subgraphFootprintJson(model, subgraph, detail));
  return json;
}

void printFit(const ModelFile& file, FitDetail detail, const Target& target) {
  const Model& model = *file.model;
  const FitReport report = reportFit(model, file, {}, detail, target);
  if (report.file) printFileParts(*report.file);
  printOperatorVersions(report.runtime);
  printNotDelegated(model, report);
  if (detail == FitDetail::Everything) {
    for (const SubgraphFootprint& subgraph : report.footprint.subgraphs) printFootprints(model, subgraph);
    if (report.arena) printArenaBlocks(model, *report.arena);
    if (!report.resolverSource.empty()) fmt::print("\nop resolver\n\n{}", report.resolverSource);
  }

  Rows figures;
  for (const auto& [label, text] : summarizeFit(model, report)) figures.push_back({std::string(label), text});
  printSection("will it fit?", figures);
  for (const Problem& problem : report.microProblems)
    fmt::print("    {}: {}\n", severityName(problem.severity), printable(problem.message));
  if (!report.arena) return;
  fmt::print("\n  {}\n", arenaCaveat(*report.arena));
  for (const std::string& note : report.arena->notes) fmt::print("  {}\n", note);
}

}  // namespace flatlens::cli
