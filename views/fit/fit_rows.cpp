#include "views/fit/fit_rows.h"

#include <algorithm>

#include "core/model/name_groups.h"
#include "views/document/entity_text.h"
#include "views/document/plain_text.h"

namespace flatlens {
namespace {

void addFootprintColumns(FigureRows& rows, const Model& model, const std::function<const Footprint&(int)>& at) {
  const auto add = [&](const QString& title, int characters, int64_t Footprint::*member) {
    rows.columns.push_back({title, characters, {}, [at, member](int row) { return at(row).*member; }});
  };
  add("Parameters", 12, &Footprint::parameters);
  add("Weight bytes", 13, &Footprint::weightBytes);
  if (!model.dialect().declaresShapes) return;
  add("Output bytes", 13, &Footprint::outputBytes);
  add("MACs", 15, &Footprint::multiplyAccumulates);
}

}  // namespace

const SubgraphFootprint* footprintOf(const FitSnapshot& snapshot, SubgraphId subgraph) {
  const std::vector<SubgraphFootprint>& all = snapshot.report.footprint.subgraphs;
  const auto found = std::ranges::find(all, subgraph, &SubgraphFootprint::id);
  return found == all.end() ? nullptr : &*found;
}

FigureRows operatorFootprintRows(const FitSnapshotPtr& snapshot, SubgraphId subgraph) {
  const SubgraphFootprint* part = footprintOf(*snapshot, subgraph);
  if (!part) return {};
  const auto refAt = [snapshot, part](int row) { return OperatorRef{part->id, part->operators[row].id}; };
  const Model* model = snapshot->model.get();
  FigureRows rows{static_cast<int>(part->operators.size())};
  rows.columns.push_back({"Operator", 28, [=](int row) { return operatorTitle(*model, refAt(row)); }});
  addFootprintColumns(rows, *model, [part](int row) -> const Footprint& { return part->operators[row].footprint; });
  rows.columns.push_back({"Name", 10, [=](int row) {
                            return displayText(operatorName(model->subgraphs[subgraph], (*model)[refAt(row)]));
                          }});
  rows.entities = [refAt](int row) { return std::vector<EntityRef>{refAt(row)}; };
  return rows;
}

FigureRows groupFootprintRows(const FitSnapshotPtr& snapshot, SubgraphId subgraph) {
  const SubgraphFootprint* part = footprintOf(*snapshot, subgraph);
  if (!part) return {};
  const auto whole = std::make_shared<const GroupFootprint>(
      GroupFootprint{"Whole subgraph", "", -1, static_cast<int>(part->operators.size()), part->total});
  const auto at = [snapshot, part, whole](int row) -> const GroupFootprint& {
    return row == 0 ? *whole : part->groups[row - 1];
  };
  FigureRows rows{static_cast<int>(part->groups.size()) + 1};
  rows.columns.push_back(
      {"Group", 24, [at](int row) { return QString("   ").repeated(at(row).depth + 1) + displayText(at(row).name); }});
  rows.columns.push_back({"Operators", 10, {}, [at](int row) { return at(row).operatorCount; }});
  addFootprintColumns(rows, *snapshot->model, [at](int row) -> const Footprint& { return at(row).footprint; });
  rows.entities = [snapshot, subgraph, at](int row) {
    if (row == 0) return std::vector<EntityRef>{subgraph};
    const NameGroups groups(snapshot->model->subgraphs[subgraph]);
    std::vector<EntityRef> entities;
    for (const OperatorId op : groups.allOperators(groups.find(at(row).path)))
      entities.emplace_back(OperatorRef{subgraph, op});
    return entities;
  };
  return rows;
}

FigureRows filePartRows(const FitSnapshotPtr& snapshot) {
  if (!snapshot->report.file) return {};
  const auto at = [snapshot](int row) { return snapshot->report.file->parts[row]; };
  const auto total = static_cast<double>(snapshot->report.file->bytes);
  return {static_cast<int>(snapshot->report.file->parts.size()),
          {{"Part", 32, [at](int row) { return toQt(at(row).label); }},
           {"Bytes", 40, {}, [at](int row) { return at(row).bytes; }},
           // Leading spaces let the shares sort as text.
           {"Share", 8, [at, total](int row) {
              return QString("%1 %").arg(100 * static_cast<double>(at(row).bytes) / total, 5, 'f', 1);
            }}}};
}

FigureRows operatorVersionRows(const FitSnapshotPtr& snapshot) {
  const auto at = [snapshot](int row) -> const OperatorUse& { return snapshot->report.runtime.operators[row]; };
  FigureRows rows{
      static_cast<int>(snapshot->report.runtime.operators.size()),
      {{"Operator", 32, [at](int row) { return displayText(at(row).type); }},
       {"Version", 8, {}, [at](int row) { return at(row).version; }, false},
       {"Count", 10, {}, [at](int row) { return at(row).count; }},
       {"Since", 10, [at](int row) { return toQt(at(row).since); }},
       {"TFLite Micro", 14, [at](int row) { return QString(at(row).inMicro ? "has a kernel" : "no kernel"); }}}};
  rows.entities = [snapshot, at](int row) {
    std::vector<EntityRef> entities;
    for (const SubgraphId id : snapshot->model->subgraphs.ids()) {
      const Subgraph& subgraph = snapshot->model->subgraphs[id];
      for (const OperatorId op : subgraph.order)
        if (const OperatorCode& code = *subgraph.operators[op].code;
            code.type == at(row).type && code.version == at(row).version)
          entities.emplace_back(OperatorRef{id, op});
    }
    return entities;
  };
  return rows;
}

}  // namespace flatlens
