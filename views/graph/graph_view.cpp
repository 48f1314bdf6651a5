#include "views/graph/graph_view.h"

#include <QTimer>

#include "core/base/text.h"
#include "views/graph/canvas_input.h"
#include "views/graph/layout_job.h"

namespace flatlens {
namespace {

constexpr double zoomStep = 1.25;

}  // namespace

/// Keeps the canvas's scene in step with the model and the options.
struct GraphView::Parts {
  explicit Parts(GraphView& owner) : view(owner), canvas(owner) {}

  GraphView& view;
  Canvas canvas;
  PointerInput pointer{canvas};
  ModelPtr model;
  SubgraphId subgraph;
  SceneOptions options{.collapsed = std::nullopt};
  bool isStale = false;  ///< the scene does not show the model with these options
  std::string toggledGroup;
  // What waits for the layout: a move of the camera, then something to reveal.
  std::function<void()> waitingMove;
  std::function<void()> waitingReveal;
  QTimer slowLayout;
  LayoutJob job;

  void invalidate() {
    isStale = model != nullptr;
    if (view.isVisible())
      layOut();
    else
      view.cancelLayout();
  }

  void layOut() {
    if (!isStale) return;
    const bool isNew = !job.isRunning();
    job.start(model, subgraph, options);
    if (!isNew) return;
    setNotice({});
    slowLayout.start();
    emit view.layoutStarted();
  }

  void setNotice(const QString& text, std::function<void()> onClicked = {}) {
    canvas.notice = text;
    canvas.onNoticeClicked = std::move(onClicked);
    view.update();
  }

  void show(const ScenePtr& scene, const QString& fault) {
    slowLayout.stop();
    isStale = false;
    pointer.abort();
    const ScenePtr before = canvas.scene;
    canvas.setScene(scene);
    setNotice(scene ? noticeFor(*scene) : "The graph cannot be drawn: " + fault);
    if (scene) {
      const bool isFirst = !before || (canvas.isAtOpening && before->nodes.empty());
      canvas.moveTo(isFirst ? canvas.camera.opening(*scene) : canvas.camera.carriedOver(*before, *scene, toggledGroup));
      canvas.isAtOpening = isFirst;
      toggledGroup.clear();
      options.collapsed = scene->collapsed;
      for (std::function<void()>* waiting : {&waitingMove, &waitingReveal})
        if (*waiting) std::exchange(*waiting, {})();
    }
    if (!job.isRunning()) emit view.layoutFinished();
  }

  static QString noticeFor(const Scene& scene) {
    if (scene.nodes.empty()) return "This subgraph is empty.";
    if (scene.layout.failedPieces == 0) return {};
    return QString::fromStdString(fmt::format("Graphviz failed on {} of this graph, arranged plainly instead.",
                                              counted(scene.layout.failedPieces, "piece")));
  }

  /// Whether a request has to wait. If so, `retry` makes it again after the layout.
  bool defers(std::function<void()>& slot, std::function<void()> retry) {
    if (canvas.scene && !isStale) return false;
    waitingReveal = {};
    slot = std::move(retry);
    return true;
  }

  /// Null without a subgraph.
  std::shared_ptr<const NameGroups> groups() const {
    if (canvas.scene && &canvas.scene->flow.model() == model.get()) return {canvas.scene, &canvas.scene->groups};
    const Subgraph* shown = model ? model->subgraphs.find(subgraph) : nullptr;
    return shown ? std::make_shared<const NameGroups>(NameGroups(*shown).withRepeatsGrouped(*shown)) : nullptr;
  }

  GroupPaths collapsed() const {
    if (options.collapsed) return *options.collapsed;
    const auto known = groups();
    return known ? groupsCollapsedAtFirst(*known) : GroupPaths();
  }

  /// Whether that changed anything.
  bool setCollapsed(GroupPaths paths) {
    if (options.collapsed == paths) return false;
    options.collapsed = std::move(paths);
    invalidate();
    return true;
  }

  /// Expands the group and those around it. Whether that changed anything.
  bool expose(int group) {
    GroupPaths paths = collapsed();
    for (; group > NameGroups::root; group = canvas.scene->groups[group].parent)
      paths.erase(canvas.scene->groups[group].path);
    return setCollapsed(std::move(paths));
  }

  void zoomTo(double zoom) {
    if (canvas.scene) canvas.moveTo(canvas.camera.zoomedAt(QRectF(view.rect()).center(), zoom, *canvas.scene));
  }
};

GraphView::GraphView(QWidget* parent) : QWidget(parent), parts_(std::make_unique<Parts>(*this)) {
  setAttribute(Qt::WA_OpaquePaintEvent);
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setAccessibleName("Graph");
  parts_->job.onProgress = [this](double fraction) { emit layoutProgress(fraction); };
  parts_->job.onDone = [this](const ScenePtr& scene, const QString& fault) { parts_->show(scene, fault); };
  // A notice for a quick layout would only flicker.
  parts_->slowLayout.setSingleShot(true);
  parts_->slowLayout.setInterval(250);
  connect(&parts_->slowLayout, &QTimer::timeout, this, [this] { parts_->setNotice("Laying out the graph…"); });
}

GraphView::~GraphView() = default;

void GraphView::setModel(ModelPtr model, SubgraphId subgraph) {
  Parts& parts = *parts_;
  if (model == parts.model && subgraph == parts.subgraph) return;
  if (!model || (parts.subgraph && subgraph != parts.subgraph)) {
    cancelLayout();
    parts.pointer.abort();
    parts.canvas.setScene(nullptr);
    parts.setNotice({});
    parts.options.collapsed.reset();
    parts.waitingMove = parts.waitingReveal = {};
  }
  parts.model = std::move(model);
  parts.subgraph = subgraph;
  std::erase_if(parts.canvas.selection, [&](const EntityRef& entity) {
    const auto* op = std::get_if<OperatorRef>(&entity);
    const auto* tensor = std::get_if<TensorRef>(&entity);
    return !parts.model || (op && !parts.model->find(*op)) || (tensor && !parts.model->find(*tensor));
  });
  parts.invalidate();
}

const ModelPtr& GraphView::model() const { return parts_->model; }
SubgraphId GraphView::subgraph() const { return parts_->subgraph; }
bool GraphView::isLayingOut() const { return parts_->job.isRunning(); }

void GraphView::cancelLayout() {
  if (!isLayingOut()) return;
  parts_->job.cancel();
  parts_->slowLayout.stop();
  parts_->setNotice(parts_->canvas.scene ? "This drawing is out of date. Click here to lay it out again."
                                         : "The layout was cancelled. Click here to start it again.",
                    [this] { parts_->layOut(); });
  emit layoutFinished();
}

const std::vector<EntityRef>& GraphView::selection() const { return parts_->canvas.selection; }

void GraphView::setSelection(std::vector<EntityRef> entities) {
  parts_->canvas.selection = std::move(entities);
  parts_->canvas.restyle();
}

void GraphView::reveal(const EntityRef& entity) {
  const auto retry = [this, entity] { reveal(entity); };
  if (parts_->defers(parts_->waitingReveal, retry)) return;
  Canvas& canvas = parts_->canvas;
  const Scene& scene = *canvas.scene;
  const int node = nodeShowing(scene, entity);
  if (node < 0) return;
  if (scene.nodes[node].kind == SceneNode::Kind::Group &&
      parts_->expose(scene.groups.groupOf(operatorShowing(scene, entity))))
    parts_->waitingReveal = retry;
  else
    canvas.moveTo(canvas.camera.revealing(rectShowing(scene, entity)));
}

QRectF GraphView::entityRect(const EntityRef& entity) const {
  const Canvas& canvas = parts_->canvas;
  const QRectF rect = canvas.scene ? rectShowing(*canvas.scene, entity) : QRectF();
  return rect.isNull() ? rect : canvas.camera.toWidget(rect);
}

EntityRef GraphView::entityAt(QPointF position) const {
  return parts_->canvas.entityOf(parts_->canvas.hitAt(position));
}

void GraphView::setSearchHits(std::vector<EntityRef> hits) {
  parts_->canvas.searchHits = std::move(hits);
  parts_->canvas.restyle();
}

void GraphView::setFlowHighlight(Flow flow) {
  parts_->canvas.flow = flow;
  parts_->canvas.restyle();
}

Flow GraphView::flowHighlight() const { return parts_->canvas.flow; }

GraphViewport GraphView::viewport() const { return parts_->canvas.camera.viewport; }

void GraphView::setViewport(const GraphViewport& viewport) {
  if (!parts_->defers(parts_->waitingMove, [this, viewport] { setViewport(viewport); }))
    parts_->canvas.moveTo(viewport);
}

void GraphView::zoomIn() { parts_->zoomTo(viewport().zoom * zoomStep); }
void GraphView::zoomOut() { parts_->zoomTo(viewport().zoom / zoomStep); }

void GraphView::zoomToActualSize() {
  if (!parts_->defers(parts_->waitingMove, [this] { zoomToActualSize(); })) parts_->zoomTo(1);
}

void GraphView::zoomToFit() {
  if (parts_->defers(parts_->waitingMove, [this] { zoomToFit(); })) return;
  parts_->canvas.moveTo(parts_->canvas.camera.fitting(parts_->canvas.scene->bounds(), 1.5));
}

void GraphView::zoomToSelection() {
  if (parts_->defers(parts_->waitingMove, [this] { zoomToSelection(); })) return;
  Canvas& canvas = parts_->canvas;
  QRectF rect;
  for (const EntityRef& entity : canvas.selection) rect |= rectShowing(*canvas.scene, entity);
  if (!rect.isNull()) canvas.moveTo(canvas.camera.fitting(rect, 1.5));
}

void GraphView::setConstantsFolded(bool folded) {
  if (std::exchange(parts_->options.foldConstants, folded) != folded) parts_->invalidate();
}

bool GraphView::constantsFolded() const { return parts_->options.foldConstants; }

void GraphView::setGroupCollapsed(const std::string& path, bool collapsed) {
  GroupPaths paths = parts_->collapsed();
  if (!(collapsed ? paths.insert(path).second : paths.erase(path) > 0)) return;
  parts_->toggledGroup = path;
  parts_->setCollapsed(std::move(paths));
}

bool GraphView::isGroupCollapsed(const std::string& path) const {
  if (!parts_->options.collapsed && parts_->model) parts_->options.collapsed = parts_->collapsed();
  return parts_->options.collapsed && parts_->options.collapsed->contains(path);
}

void GraphView::revealGroup(const std::string& path) {
  const auto retry = [this, path] { revealGroup(path); };
  if (parts_->defers(parts_->waitingReveal, retry)) return;
  Canvas& canvas = parts_->canvas;
  const int group = canvas.scene->groups.find(path);
  if (group < 0) return;
  if (parts_->expose(canvas.scene->groups[group].parent))
    parts_->waitingReveal = retry;
  else
    canvas.moveTo(canvas.camera.revealing(groupRect(*canvas.scene, group)));
}

std::string GraphView::groupAt(QPointF position) const {
  const Canvas& canvas = parts_->canvas;
  if (!canvas.scene) return {};
  const Scene& scene = *canvas.scene;
  if (const int rail = canvas.rails.groupAt(position, canvas.camera); rail >= 0) return scene.groups[rail].path;
  const int box = canvas.hitAt(position).box;
  if (box < 0 || scene.tag(box) || scene.nodes[box].isPill()) return {};
  const SceneNode& node = scene.nodes[box];
  return scene.groups[node.kind == SceneNode::Kind::Group ? node.id : scene.groups.groupOf(OperatorId(node.id))].path;
}

void GraphView::collapseAllGroups() {
  const auto groups = parts_->groups();
  if (!groups) return;
  GroupPaths paths;
  for (int group = 1; group < groups->size(); ++group) paths.insert((*groups)[group].path);
  parts_->setCollapsed(std::move(paths));
}

void GraphView::expandAllGroups() { parts_->setCollapsed({}); }

void GraphView::setColouring(Colouring colouring) {
  parts_->canvas.colouring = std::move(colouring);
  parts_->canvas.recolour();
}

const Colouring& GraphView::colouring() const { return parts_->canvas.colouring; }

void GraphView::setMarks(GraphMarks marks) {
  parts_->canvas.marks = std::move(marks);
  parts_->canvas.restyle();
}

const GraphMarks& GraphView::marks() const { return parts_->canvas.marks; }

void GraphView::setMinimapVisible(bool visible) {
  parts_->canvas.minimap.isEnabled = visible;
  update();
}

void GraphView::setLegendVisible(bool visible) {
  parts_->canvas.showsLegend = visible;
  update();
}

void GraphView::setRewiringEnabled(bool enabled) {
  parts_->pointer.rewires = enabled;
  parts_->pointer.abort();
}

QSize GraphView::sizeHint() const { return {800, 600}; }

bool GraphView::event(QEvent* event) {
  Canvas& canvas = parts_->canvas;
  if (canvas.scene && parts_->pointer.handle(*event)) return true;
  switch (event->type()) {
    case QEvent::Paint: {
      QPainter painter(this);
      canvas.paint(painter);
      if (canvas.scene) parts_->pointer.paint(painter);
      return true;
    }
    case QEvent::KeyPress: {
      const auto& key = *static_cast<QKeyEvent*>(event);
      if (canvas.scene && ((key.key() == Qt::Key_Escape && parts_->pointer.abort()) || handleKey(canvas, key)))
        return true;
      break;
    }
    case QEvent::MouseButtonPress:
      if (!canvas.scene && !isLayingOut()) parts_->layOut();
      break;
    case QEvent::Show:
      if (!isLayingOut()) parts_->layOut();
      break;
    case QEvent::Resize: canvas.resize(size()); break;
    case QEvent::PaletteChange: canvas.recolour(); break;
    default: break;
  }
  return QWidget::event(event);
}

}  // namespace flatlens
