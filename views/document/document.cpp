#include "views/document/document.h"

#include "core/formats/model_file.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"

namespace flatlens {

Document::Document(ModelFile file, QString path, QString title)
    : file_(std::move(file)),
      path_(std::move(path)),
      title_(path_.isEmpty() ? std::move(title) : modelTitle(path_)),
      history_(file_.model),
      saved_(file_.model) {
  place_ = whatIsLeftOf({});
}

bool Document::apply(const Edit& edit) {
  if (const QString refusal = failureOf([&] { requireUnchanged(file_), history_.apply(edit); }); !refusal.isNull()) {
    emit editRefused(refusal);
    return false;
  }
  announceModel();
  return true;
}

void Document::append(std::vector<EditResult> results) {
  for (EditResult& result : results) history_.append(std::move(result));
  if (!results.empty()) announceModel();
}

void Document::undo() { goToStep(history_.position() - history_.canUndo()); }

void Document::redo() { goToStep(history_.position() + 1); }

void Document::goToStep(size_t position) {
  position = std::min(position, history_.steps().size());
  if (position == history_.position()) return;
  while (history_.position() > position) history_.undo();
  while (history_.position() < position) history_.redo();
  announceModel();
}

void Document::announceModel() {
  // Whichever signal a panel hears first, the selection must already fit the model.
  const Place before = std::exchange(place_, whatIsLeftOf(place_));
  if (!runTimes_.empty()) setRunTimes({});
  emit modelChanged();
  if (before.subgraph != place_.subgraph) emit currentSubgraphChanged();
  if (before.selection != place_.selection) emit selectionChanged();
  emit fileStateChanged();
}

void Document::markSaved(const QString& path, ModelPtr snapshot) {
  path_ = path;
  title_ = modelTitle(path);
  saved_ = std::move(snapshot);
  emit fileStateChanged();
  emit saved();
}

void Document::markUnsaved() {
  saved_ = nullptr;
  emit fileStateChanged();
}

Document::Place Document::whatIsLeftOf(Place place) const {
  std::erase_if(place.selection, [&](const EntityRef& entity) {
    return std::holds_alternative<std::monostate>(entity) || !entityExists(*model(), entity);
  });
  if (model()->subgraphs.find(place.subgraph)) return place;
  return {model()->subgraphs.size() > 0 ? model()->mainSubgraph() : SubgraphId(), std::move(place.selection), {}};
}

void Document::remember(Place left) {
  constexpr size_t longestTrail = 200;
  if (back_.size() == longestTrail) back_.erase(back_.begin());
  back_.push_back(std::move(left));
  forward_.clear();
  emit trailChanged();
}

void Document::moveTo(Place place) {
  const Place before = std::exchange(place_, whatIsLeftOf(std::move(place)));
  if (before.subgraph == place_.subgraph) place_.viewport = before.viewport;
  if (before.subgraph != place_.subgraph) emit currentSubgraphChanged();
  if (before.selection != place_.selection) emit selectionChanged();
}

void Document::travel(std::vector<Place>& from, std::vector<Place>& to) {
  if (from.empty()) return;
  const Place target = whatIsLeftOf(std::move(from.back()));
  from.pop_back();
  to.push_back(place_);
  moveTo(target);
  if (target.viewport) {
    emit viewportRequested(*target.viewport);
  } else if (!target.selection.empty()) {
    emit scrollRequested(target.selection.back());
  }
  emit trailChanged();
}

void Document::noteJump(const GraphViewport& from) { remember({place_.subgraph, place_.selection, from}); }

void Document::showSubgraph(SubgraphId subgraph) {
  if (subgraph != place_.subgraph) reveal(subgraph);
}

void Document::followCall(OperatorRef caller, SubgraphId callee) {
  callers_[callee] = caller;
  showSubgraph(callee);
}

std::optional<OperatorRef> Document::enteredFrom(SubgraphId callee) const {
  const auto caller = callers_.find(callee);
  return caller == callers_.end() ? std::nullopt : std::optional(caller->second);
}

EntityRef Document::selected() const { return place_.selection.empty() ? EntityRef() : place_.selection.back(); }

void Document::select(std::vector<EntityRef> entities) {
  Place target = whatIsLeftOf({place_.subgraph, std::move(entities), {}});
  if (target.selection == place_.selection) return;
  // The user may have scrolled far from the former selection, so the way back leads to it, not to this viewport.
  if (!place_.selection.empty()) remember({place_.subgraph, place_.selection, {}});
  moveTo(std::move(target));
}

void Document::reveal(const EntityRef& entity) {
  const SubgraphId subgraph = owningSubgraph(entity);
  if (!subgraph) return select({});
  if (!entityExists(*model(), entity)) return;
  if (subgraph != place_.subgraph || place_.selection != std::vector{entity}) remember(place_);
  moveTo({subgraph, {entity}, {}});
  emit scrollRequested(entity);
}

void Document::scrollTo(const EntityRef& entity) {
  const SubgraphId subgraph = owningSubgraph(entity);
  if (!subgraph || !entityExists(*model(), entity)) return;
  moveTo({subgraph, place_.selection, {}});
  emit scrollRequested(entity);
}

void Document::inspect(TensorRef tensor, std::optional<int64_t> element) {
  if (!model()->find(tensor)) return;
  select({tensor});
  emit inspectRequested(tensor, element);
}

const GraphMarks& Document::marks(SubgraphId subgraph) const {
  static const GraphMarks none;
  const auto found = marks_.find(subgraph);
  return found == marks_.end() ? none : found->second;
}

void Document::editMarks(SubgraphId subgraph, const std::function<void(GraphMarks&)>& change) {
  change(marks_[subgraph]);
  emit marksChanged(subgraph);
}

void Document::setSearchHits(std::vector<EntityRef> hits) {
  if (hits == searchHits_) return;
  searchHits_ = std::move(hits);
  emit searchHitsChanged();
}

void Document::setRunTimes(RunTimes times) {
  runTimes_ = std::move(times);
  emit runTimesChanged();
}

void Document::setValueSource(ValueSource source) {
  valueSource_ = std::move(source);
  emit valuesChanged();
}

bool entityExists(const Model& model, const EntityRef& entity) {
  if (const auto* op = std::get_if<OperatorRef>(&entity)) return model.find(*op) != nullptr;
  if (const auto* tensor = std::get_if<TensorRef>(&entity)) return model.find(*tensor) != nullptr;
  const auto* subgraph = std::get_if<SubgraphId>(&entity);
  return !subgraph || model.subgraphs.find(*subgraph) != nullptr;
}

QString subgraphTitle(const Model& model, SubgraphId id) {
  const Subgraph* subgraph = model.subgraphs.find(id);
  return subgraph && !subgraph->name.empty() ? displayText(subgraph->name) : QString("Subgraph %1").arg(id.value);
}

}  // namespace flatlens
