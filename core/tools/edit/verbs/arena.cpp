#include "core/base/text.h"
#include "core/model/operator_facts.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/targets/micro/offline_plan.h"
#include "core/tools/arena/lookup_tables.h"
#include "core/tools/arena/shrink.h"
#include "core/tools/edit/verbs/families.h"
#include "core/tools/fit/arena_plan.h"
#include "core/tools/fit/budget.h"

namespace flatlens {
namespace {

void noteResolver(Editing& e) {
  const auto typesOf = [](const Model& model) { return countOperatorsByType(model, model.subgraphs.ids()); };
  std::vector<std::string> added;
  for (const auto& [type, count] : typesOf(e.model))
    if (!typesOf(e.before).contains(type)) added.push_back(printable(type));
  if (!added.empty()) e.note({}, fmt::format("the op resolver now also needs {}", fmt::join(added, ", ")));
}

std::string changeText(std::string_view what, int64_t before, int64_t after) {
  return fmt::format("{} {} to {}", what, groupedDigits(before), groupedDigits(after));
}

void shrinkArena(Editing& e) {
  ShrinkOptions options{&e.target(microTarget)};
  if (options.target == &referenceTarget) options.target = &microTarget;
  if (e.has("--to")) options.mostArenaBytes = parseByteSize(*e.option("--to"));
  if (const std::optional<std::string> percent = e.option("--max-extra-macs"))
    options.mostExtraMacs = parseReal(percent->substr(0, percent->find('%'))) / 100;
  const std::vector<ArenaOption> found = findArenaOptions(e.before, options, e.progress);
  const ArenaOption &before = found.front(), &after = chooseArenaOption(found, options);
  if (&after == &before)
    return e.note(
        {}, fmt::format("the arena stays at {} bytes on {}", groupedDigits(before.arenaBytes), options.target->name));
  requireSameOutputs(e.before, *after.model, *options.target, e.progress);
  e.model = *after.model;
  e.note({}, fmt::format(
                 "on {}: {}; {}; {}", options.target->name, changeText("arena", before.arenaBytes, after.arenaBytes),
                 changeText("flash", before.fileBytes, after.fileBytes), changeText("MACs", before.macs, after.macs)));
  e.note({}, "by " + after.means);
  noteResolver(e);
}

void shrinkFlash(Editing& e) {
  const Target& target = e.target(microTarget);
  require(compressedTensors(e.before).empty(), "its weights are compressed already");
  Model packed = *performEdits(e.before, parseEditScript("prune\nmerge-buffers\nstrip-names")).back().model;
  std::erase_if(packed.metadata, [](const Metadata& entry) { return entry.name != offlinePlanName; });
  packed.metadataBuffers.clear();
  packed.appendix.archive = {};
  packed.description.clear();
  e.model = packed;
  if (e.has("--tables") && compressToLookupTables(e.model) > 0) {
    std::erase_if(e.model.metadata, [](const Metadata& entry) { return entry.name == offlinePlanName; });
    requireSameOutputs(e.before, e.model, target, e.progress);
    e.note({},
           changeText("arena", planArena(e.before, target).requiredBytes, planArena(e.model, target).requiredBytes));
    noteResolver(e);
  }
  e.note({}, changeText("flash", savedBytes(e.before), savedBytes(e.model)));
}

}  // namespace

std::vector<EditVerb> arenaVerbs() {
  return {{"shrink-arena", "[--to SIZE] [--max-extra-macs PERCENT] [--target NAME]",
           "Lowers TFLite Micro's arena as far as it can, or cheaply to SIZE, with the same outputs.", shrinkArena},
          {"shrink-flash", "[--tables] [--target NAME]",
           "Drops all that a board never reads; --tables also compresses weights that have few values.", shrinkFlash}};
}

}  // namespace flatlens
