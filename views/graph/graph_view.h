#pragma once

#include <memory>
#include <string>
#include <vector>

#include <QWidget>

#include "core/model/entity.h"
#include "core/model/model.h"
#include "views/graph/colouring.h"
#include "views/graph/graph_marks.h"

namespace flatlens {

/// The part of the drawing that is in view.
struct GraphViewport {
  QPointF centre;
  double zoom = 1;
  bool operator==(const GraphViewport&) const = default;
};

enum class Flow : uint8_t { None, Upstream, Downstream };

/// A tensor that the user dragged, from an operator's output or from an edge, onto an operator.
struct RewireRequest {
  TensorRef tensor;
  OperatorRef target;
  int input = -1;  ///< the target's input whose row it was dropped on, or -1: ask the user
  QPoint globalPosition;
};

/// Shows one subgraph. It is dark when its palette is. Entities of other subgraphs are ignored throughout, and
/// anything that needs the layout waits for it.
///
/// It handles the wheel, arrow keys, Home, End, Page Up and Down, Enter and Escape. Other shortcuts are the host's.
class GraphView : public QWidget {
  Q_OBJECT

 public:
  explicit GraphView(QWidget* parent = nullptr);
  ~GraphView() override;

  /// Lays out on another thread, once the view is visible; the former drawing stays until then. Another snapshot of
  /// the same subgraph keeps the viewport, the groups' states and what is left of the selection.
  void setModel(ModelPtr model, SubgraphId subgraph);
  const ModelPtr& model() const;
  SubgraphId subgraph() const;
  bool isLayingOut() const;
  void cancelLayout();

  /// Operators and tensors. Selecting a collapsed group selects its operators.
  const std::vector<EntityRef>& selection() const;
  /// Emits nothing and does not scroll.
  void setSelection(std::vector<EntityRef> entities);
  /// Scrolls to it unless it is in plain view, expanding its groups. It does not select.
  void reveal(const EntityRef& entity);
  /// Where it is drawn, in the widget's coordinates; null when it is not.
  QRectF entityRect(const EntityRef& entity) const;
  /// The empty alternative where there is no operator or tensor.
  EntityRef entityAt(QPointF position) const;

  void setSearchHits(std::vector<EntityRef> hits);
  /// Fades all but what the selection depends on, or what depends on it. It follows the selection.
  void setFlowHighlight(Flow flow);
  Flow flowHighlight() const;

  GraphViewport viewport() const;
  void setViewport(const GraphViewport& viewport);
  void zoomIn();
  void zoomOut();
  void zoomToFit();
  void zoomToActualSize();
  void zoomToSelection();

  /// On from the start: operators computed from constants alone show as rows of their consumers.
  void setConstantsFolded(bool folded);
  bool constantsFolded() const;

  /// Groups go by `NameGroup::path`.
  void setGroupCollapsed(const std::string& path, bool collapsed);
  bool isGroupCollapsed(const std::string& path) const;
  void revealGroup(const std::string& path);
  /// The collapsed group drawn there, else the innermost group of the operator there, else empty.
  std::string groupAt(QPointF position) const;
  void collapseAllGroups();
  void expandAllGroups();

  void setColouring(Colouring colouring);
  const Colouring& colouring() const;
  void setMarks(GraphMarks marks);
  const GraphMarks& marks() const;

  void setMinimapVisible(bool visible);
  /// Off from the start for categories; other colourings always have a legend.
  void setLegendVisible(bool visible);
  /// Off from the start. When on, cards under the pointer offer their outputs for dragging.
  void setRewiringEnabled(bool enabled);

  QSize sizeHint() const override;

 signals:
  /// Only for the user's own clicks and keys.
  void selectionChanged(const std::vector<flatlens::EntityRef>& selection);
  /// A double click or Enter.
  void activated(const flatlens::EntityRef& entity);
  void subgraphLinkClicked(flatlens::OperatorRef caller, flatlens::SubgraphId callee);
  /// The entity is selected first. It is the empty alternative for the background and for a group: see `groupAt`.
  void contextMenuRequested(const flatlens::EntityRef& entity, QPoint globalPosition);
  void rewireRequested(const flatlens::RewireRequest& request);

  void layoutStarted();
  void layoutProgress(double fraction);
  /// Also after a cancellation. A layout that a newer one replaces does not finish.
  void layoutFinished();
  void viewportChanged();
  /// The user left `from` by a stub: a place for "back" to return to.
  void jumped(const flatlens::GraphViewport& from);

 protected:
  bool event(QEvent* event) override;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace flatlens
