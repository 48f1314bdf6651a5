#include "views/graph/graph_view.h"

namespace flatlens {

struct GraphView::Parts {
  ModelPtr model;
  SubgraphId subgraph;
  std::vector<EntityRef> selection;
  Flow flow = Flow::None;
  GraphViewport viewport;
  bool folded = true;
  Colouring colouring;
  GraphMarks marks;
};

GraphView::GraphView(QWidget* parent) : QWidget(parent), parts_(std::make_unique<Parts>()) {}
GraphView::~GraphView() = default;
void GraphView::setModel(ModelPtr model, SubgraphId subgraph) {
  parts_->model = std::move(model);
  parts_->subgraph = subgraph;
}
const ModelPtr& GraphView::model() const { return parts_->model; }
SubgraphId GraphView::subgraph() const { return parts_->subgraph; }
bool GraphView::isLayingOut() const { return false; }
void GraphView::cancelLayout() {}
const std::vector<EntityRef>& GraphView::selection() const { return parts_->selection; }
void GraphView::setSelection(std::vector<EntityRef> entities) { parts_->selection = std::move(entities); }
void GraphView::reveal(const EntityRef&) {}
QRectF GraphView::entityRect(const EntityRef&) const { return {}; }
EntityRef GraphView::entityAt(QPointF) const { return {}; }
void GraphView::setSearchHits(std::vector<EntityRef>) {}
void GraphView::setFlowHighlight(Flow flow) { parts_->flow = flow; }
Flow GraphView::flowHighlight() const { return parts_->flow; }
GraphViewport GraphView::viewport() const { return parts_->viewport; }
void GraphView::setViewport(const GraphViewport& viewport) { parts_->viewport = viewport; }
void GraphView::zoomIn() {}
void GraphView::zoomOut() {}
void GraphView::zoomToFit() {}
void GraphView::zoomToActualSize() {}
void GraphView::zoomToSelection() {}
void GraphView::setConstantsFolded(bool folded) { parts_->folded = folded; }
bool GraphView::constantsFolded() const { return parts_->folded; }
void GraphView::setGroupCollapsed(const std::string&, bool) {}
bool GraphView::isGroupCollapsed(const std::string&) const { return false; }
void GraphView::revealGroup(const std::string&) {}
std::string GraphView::groupAt(QPointF) const { return {}; }
void GraphView::collapseAllGroups() {}
void GraphView::expandAllGroups() {}
void GraphView::setColouring(Colouring colouring) { parts_->colouring = std::move(colouring); }
const Colouring& GraphView::colouring() const { return parts_->colouring; }
void GraphView::setMarks(GraphMarks marks) { parts_->marks = std::move(marks); }
const GraphMarks& GraphView::marks() const { return parts_->marks; }
void GraphView::setMinimapVisible(bool) {}
void GraphView::setLegendVisible(bool) {}
void GraphView::setRewiringEnabled(bool) {}
QSize GraphView::sizeHint() const { return {800, 600}; }
bool GraphView::event(QEvent* event) { return QWidget::event(event); }

}  // namespace flatlens
