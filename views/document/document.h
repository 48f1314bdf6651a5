#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include <QObject>

#include "core/analysis/settled_shapes.h"
#include "core/formats/model_file.h"
#include "core/model/entity.h"
#include "core/tensor/array.h"
#include "core/tools/edit/history.h"
#include "views/graph/graph_view.h"

namespace flatlens {

/// Seconds, for the operators that have run.
using RunTimes = std::map<OperatorRef, double>;

/// One open model, and all that the panels share about it. It knows no widget.
class Document : public QObject {
  Q_OBJECT

 public:
  /// Without a path, the model has no file yet, and `title` is the name to offer for one.
  Document(ModelFile file, QString path, QString title = {});

  /// The current snapshot.
  const ModelPtr& model() const { return history_.current(); }
  /// The same for showing, with the shapes that a run has settled.
  ModelPtr settledModel() const { return withSettledShapes(model(), valueSource_); }
  /// As it was opened; a save keeps all ids.
  const ModelFile& file() const { return file_; }
  const QString& path() const { return path_; }
  const QString& title() const { return title_; }

  const History& history() const { return history_; }
  /// A refused edit changes nothing: it emits `editRefused`, which the window shows, and returns false.
  bool apply(const Edit& edit);
  /// For edits that were performed, one after the other, on the current snapshot.
  void append(std::vector<EditResult> results);
  void undo();
  void redo();
  /// Undoes or redoes until that many steps are applied.
  void goToStep(size_t position);
  bool isModified() const { return model() != saved_; }
  /// `saveDocument` (saving.h) asks the user, writes the file and calls this.
  void markSaved(const QString& path, ModelPtr snapshot);
  /// For a model that exists nowhere else, such as an extracted part: closing it then asks.
  void markUnsaved();

  /// The one whose tab is in front; "none" for a model without subgraphs.
  SubgraphId currentSubgraph() const { return place_.subgraph; }
  void showSubgraph(SubgraphId subgraph);
  /// Shows the callee, and remembers the way in for the breadcrumbs.
  void followCall(OperatorRef caller, SubgraphId callee);
  std::optional<OperatorRef> enteredFrom(SubgraphId callee) const;

  /// Only entities that exist: an edit takes out those it removes.
  const std::vector<EntityRef>& selection() const { return place_.selection; }
  /// The last of the selection, or the model when nothing is selected.
  EntityRef selected() const;
  /// Leaves the tabs and the viewport alone.
  void select(std::vector<EntityRef> entities);
  /// Selects it, and brings it into view in its tab.
  void reveal(const EntityRef& entity);
  /// Brings it into view in its tab, leaving the selection and the way back alone.
  void scrollTo(const EntityRef& entity);
  /// Selects the tensor and raises the inspector, at an element (row-major) if one is given.
  void inspect(TensorRef tensor, std::optional<int64_t> element = {});

  bool canGoBack() const { return !back_.empty(); }
  bool canGoForward() const { return !forward_.empty(); }
  void goBack() { travel(back_, forward_); }
  void goForward() { travel(forward_, back_); }
  /// For the tabs: what is in view now, and a viewport that the user has just jumped away from.
  void noteViewport(const GraphViewport& viewport) { place_.viewport = viewport; }
  void noteJump(const GraphViewport& from);

  /// Features share a subgraph's marks, so each changes only its own members.
  const GraphMarks& marks(SubgraphId subgraph) const;
  void editMarks(SubgraphId subgraph, const std::function<void(GraphMarks&)>& change);

  const std::vector<EntityRef>& searchHits() const { return searchHits_; }
  void setSearchHits(std::vector<EntityRef> hits);

  const RunTimes& runTimes() const { return runTimes_; }
  void setRunTimes(RunTimes times);

  /// Called on the UI thread for the tensors on show. It gives null where it has no value; emit `valuesChanged` when
  /// its answers change.
  using ValueSource = std::function<ArrayPtr(TensorRef)>;
  void setValueSource(ValueSource source);
  ArrayPtr computedValue(TensorRef tensor) const { return valueSource_ ? valueSource_(tensor) : nullptr; }

 signals:
  /// After an edit, an undo or a redo.
  void modelChanged();
  void editRefused(const QString& message);
  /// The path, the title or `isModified` may have changed.
  void fileStateChanged();
  void saved();
  void currentSubgraphChanged();
  void selectionChanged();
  /// `canGoBack` or `canGoForward` may have changed.
  void trailChanged();
  void scrollRequested(const flatlens::EntityRef& entity);
  void viewportRequested(const flatlens::GraphViewport& viewport);
  void inspectRequested(flatlens::TensorRef tensor, std::optional<int64_t> element);
  void marksChanged(flatlens::SubgraphId subgraph);
  void searchHitsChanged();
  void runTimesChanged();
  void valuesChanged();
  void choicesChanged();

 private:
  struct Place {
    SubgraphId subgraph;
    std::vector<EntityRef> selection;
    std::optional<GraphViewport> viewport;
  };

  void announceModel();
  Place whatIsLeftOf(Place place) const;
  void remember(Place left);
  void moveTo(Place place);
  void travel(std::vector<Place>& from, std::vector<Place>& to);

  ModelFile file_;
  QString path_;
  QString title_;
  History history_;
  ModelPtr saved_;
  Place place_;
  std::vector<Place> back_;
  std::vector<Place> forward_;
  std::map<SubgraphId, OperatorRef> callers_;
  std::map<SubgraphId, GraphMarks> marks_;
  std::vector<EntityRef> searchHits_;
  RunTimes runTimes_;
  ValueSource valueSource_;
};

bool entityExists(const Model& model, const EntityRef& entity);
/// Its name, or "Subgraph 2" when it has none.
QString subgraphTitle(const Model& model, SubgraphId id);

}  // namespace flatlens
