#include "views/diff/graph_pane.h"

#include <map>

#include <QEvent>
#include <QLabel>
#include <QTabBar>

#include "views/diff/diff_marks.h"
#include "views/document/document.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

std::optional<QPointF> placeInDrawing(const GraphView& view, const EntityRef& entity) {
  const QRectF rect = view.entityRect(entity);
  if (rect.isNull()) return std::nullopt;
  return view.viewport().centre + (rect.center() - QRectF(view.rect()).center()) / view.viewport().zoom;
}

/// Without a title, `other` has no legend of its own, so its scale must reach as far as that of `leader`.
void useLegendOf(const Colouring& leader, Colouring& other) {
  other.title.clear();
  double& largest = other.values[OperatorId()];
  for (const auto& [op, value] : leader.values) largest = std::max(largest, value);
}

}  // namespace

GraphPane::GraphPane(ComparisonState& state)
    : state_(state),
      pairs_(subgraphPairs(state.comparison())),
      tabs_(new QTabBar),
      collapsed_(state.comparison().totals[SideB].operators > mostOperatorsShownWhole &&
                 std::ranges::any_of(state.comparison().changes,
                                     [](const Change& change) { return change.routine.empty(); })) {
  tabs_->setObjectName("subgraphTabs");
  tabs_->setExpanding(false);
  tabs_->setFocusPolicy(Qt::NoFocus);
  tabs_->setIconSize({14, 14});
  for (size_t i = 0; i < pairs_.size(); ++i) tabs_->addTab(themedIcon("subgraph", Tone::Muted), {});
  auto* splitter = new QSplitter;
  // B first, so that it is the page's first graph view.
  addCanvas(SideB, *splitter);
  addCanvas(SideA, *splitter);
  layColumn(this, {tabs_, {splitter, 1}}, 0);
  setFocusProxy(canvases_[SideB].view);

  connect(tabs_, &QTabBar::currentChanged, this, &GraphPane::redraw);
  connect(&state, &ComparisonState::ignoredChanged, this, &GraphPane::titleTabs);
  connect(&state, &ComparisonState::ignoredChanged, this, &GraphPane::redraw);
  connect(&state, &ComparisonState::numbersChanged, this, &GraphPane::mark);
  connect(&state, &ComparisonState::selectionChanged, this, &GraphPane::showSelection);
  connect(&state, &ComparisonState::revealRequested, this, &GraphPane::revealSelection);
  titleTabs();
  redraw();
}

void GraphPane::addCanvas(Side side, QSplitter& splitter) {
  Canvas& canvas = canvases_[side];
  const QString path = displayText(state_.comparison().sides[side].name);
  const QString other = displayText(state_.comparison().sides[side == SideA ? SideB : SideA].name);
  const QString name = path.section('/', path.section('/', -1) == other.section('/', -1) ? -2 : -1);
  QLabel* heading = plainLabel((side == SideA ? "A: " : "B: ") + name);
  heading->setToolTip(plainToolTip(path));
  heading->setMargin(4);
  heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  canvas = {new QWidget, heading, new GraphView};
  canvas.view->setObjectName(side == SideA ? "graphOfA" : "graphOfB");
  layColumn(canvas.frame, {heading, {canvas.view, 1}}, 0);
  splitter.insertWidget(0, canvas.frame);
  splitter.setSizes({1000, 1000});

  connect(canvas.view, &GraphView::selectionChanged, this, [this, side](const std::vector<EntityRef>& selection) {
    const std::optional<DiffDrawing>& drawing = canvases_[side].drawing;
    state_.select(selection.empty() || !drawing ? Both<EntityRef>() : drawing->origin(selection.back()));
    follow(side);
  });
  connect(canvas.view, &GraphView::activated, this, [this, side](const EntityRef& entity) { expand(side, entity); });
  connect(canvas.view, &GraphView::viewportChanged, this, [this, side] {
    if (!canvases_[side].awaitsLayout) follow(side);
  });
  connect(canvas.view, &GraphView::layoutFinished, this, [this, side] {
    canvases_[side].awaitsLayout = false;
    follow(SideB);
  });
  connect(canvas.view, &GraphView::subgraphLinkClicked, this, [this, side](OperatorRef caller, SubgraphId callee) {
    const Both<EntityRef> origin = canvases_[side].drawing->origin(caller);
    showPair(origin[side].index() != 0 ? side : opposite(side), callee);
  });
}

Both<SubgraphId> GraphPane::subgraphs() const {
  return pairs_.empty() ? Both<SubgraphId>() : pairs_[tabs_->currentIndex()];
}

void GraphPane::setSideBySide(bool sideBySide) {
  sideBySide_ = sideBySide;
  redraw();
  revealSelection();
}

void GraphPane::setUnchangedCollapsed(bool collapsed) {
  collapsed_ = collapsed;
  keptOpen_.clear();
  redraw();
  revealSelection();
}

void GraphPane::setErrorShown(ErrorStats TensorError::*error) {
  errorShown_ = error;
  mark();
}

void GraphPane::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) mark();
  QWidget::changeEvent(event);
}

void GraphPane::titleTabs() {
  Both<std::map<SubgraphId, int64_t>> counts;
  for (const Change* change : Report{state_.comparison(), nullptr, state_.ignored()}.changes())
    counts[change->side()][owningSubgraph(change->where[change->side()])] += change->routine.empty();
  for (int i = 0; i < std::ssize(pairs_); ++i) {
    const auto [a, b] = pairs_[i];
    const QString title = subgraphTitle(state_.comparison().model(b ? SideB : SideA), b ? b : a);
    const int64_t count = a && b ? counts[SideA][a] + counts[SideB][b] : 0;
    const QString note = !a          ? " (added)"
                         : !b        ? " (removed)"
                         : count > 0 ? QString(" (%1)").arg(groupedNumber(count))
                                     : "";
    tabs_->setTabText(i, withoutMnemonics(fontMetrics().elidedText(title, Qt::ElideMiddle, 200)) + note);
  }
}

void GraphPane::redraw() {
  const Both<SubgraphId> pair = subgraphs();
  const bool split = sideBySide_ && pair[SideA] && pair[SideB];
  canvases_[SideA].frame->setVisible(split);
  canvases_[SideB].heading->setVisible(split);
  for (const Side side : bothSides) {
    Canvas& canvas = canvases_[side];
    canvas.drawing.reset();
    if (pairs_.empty() || (side == SideA && !split)) continue;
    canvas.drawing.emplace(state_.comparison(), pair,
                           DrawingOptions{.only = split ? std::optional(side) : std::nullopt,
                                          .ignored = unmarkedKinds({state_.comparison(), nullptr, state_.ignored()}),
                                          .collapseUnchanged = collapsed_,
                                          .keptOpen = keptOpen_[tabs_->currentIndex()]});
    canvas.awaitsLayout = true;
    canvas.view->setModel(canvas.drawing->model(), canvas.drawing->subgraph());
    if (collapsed_) canvas.view->expandAllGroups();
  }
  mark();
  showSelection();
}

void GraphPane::mark() {
  const NumericComparison* numbers = state_.numbers().get();
  const bool byError = errorShown_ && numbers;
  Both<Colouring> colourings;
  for (const Side side : bothSides)
    if (byError && canvases_[side].drawing)
      colourings[side] = errorColouring(*canvases_[side].drawing, *numbers, errorShown_);
  useLegendOf(colourings[SideB], colourings[SideA]);
  for (const Side side : bothSides) {
    const Canvas& canvas = canvases_[side];
    if (!canvas.drawing) continue;
    GraphMarks marks = diffMarks(*canvas.drawing, numbers, palette());
    // In a quantized model every operator has changed, and those marks would drown the colours.
    if (byError) {
      std::erase_if(marks.tints, [&](const auto& entry) {
        return canvas.drawing->operators()[entry.first.value].status == OperatorStatus::Changed;
      });
      marks.portTints.clear();
    }
    canvas.view->setMarks(std::move(marks));
    canvas.view->setColouring(std::move(colourings[side]));
  }
}

void GraphPane::showSelection() {
  for (const Canvas& canvas : canvases_) {
    if (!canvas.drawing) continue;
    const std::vector<EntityRef>& shown = canvas.view->selection();
    if (!shown.empty() && canvas.drawing->origin(shown.back()) == state_.selection()) continue;
    const EntityRef drawn = canvas.drawing->drawn(state_.selection());
    canvas.view->setSelection(drawn.index() == 0 ? std::vector<EntityRef>() : std::vector{drawn});
  }
}

void GraphPane::showPair(Side side, SubgraphId subgraph) {
  const auto found = std::ranges::find(pairs_, subgraph, [side](Both<SubgraphId> pair) { return pair[side]; });
  if (subgraph && found != pairs_.end()) tabs_->setCurrentIndex(static_cast<int>(found - pairs_.begin()));
}

void GraphPane::revealSelection() {
  const Both<EntityRef> selection = state_.selection();
  const Side side = selection[SideB].index() != 0 ? SideB : SideA;
  showPair(side, owningSubgraph(selection[side]));
  const Side leader = canvases_[side].drawing ? side : SideB;
  const Canvas& canvas = canvases_[leader];
  if (!canvas.drawing) return;
  const auto *a = std::get_if<OperatorRef>(&selection[SideA]), *b = std::get_if<OperatorRef>(&selection[SideB]);
  if (a && b && canvas.drawing->origin(canvas.drawing->drawn(selection)) != selection) {
    keptOpen_[tabs_->currentIndex()].insert({a->id, b->id});
    redraw();
  }
  if (const EntityRef drawn = canvas.drawing->drawn(selection); drawn.index() != 0) canvas.view->reveal(drawn);
  follow(leader);
}

void GraphPane::expand(Side side, const EntityRef& drawn) {
  const auto* op = std::get_if<OperatorRef>(&drawn);
  if (!op || !canvases_[side].drawing || op->id.value >= std::ssize(canvases_[side].drawing->operators())) return;
  const std::vector<Both<OperatorId>> members = canvases_[side].drawing->operators()[op->id.value].stretch;
  if (members.empty()) return;
  keptOpen_[tabs_->currentIndex()].insert(members.begin(), members.end());
  redraw();
  const Both<SubgraphId> pair = subgraphs();
  state_.reveal(
      Both<EntityRef>{OperatorRef{pair[SideA], members[0][SideA]}, OperatorRef{pair[SideB], members[0][SideB]}});
}

std::optional<QPointF> GraphPane::offsetAt(Side leader, const EntityRef& drawn) const {
  if (!std::holds_alternative<OperatorRef>(drawn)) return std::nullopt;
  const Both<EntityRef> origin = canvases_[leader].drawing->origin(drawn);
  const auto a = placeInDrawing(*canvases_[SideA].view, canvases_[SideA].drawing->drawn(origin));
  const auto b = placeInDrawing(*canvases_[SideB].view, canvases_[SideB].drawing->drawn(origin));
  return a && b ? std::optional(*b - *a) : std::nullopt;
}

/// The two drawings drift apart at every change, so they are lined up at the selection if that is in view, or else at
/// an operator near the middle.
void GraphPane::follow(Side leader) {
  if (following_ || !canvases_[SideA].drawing || !canvases_[SideB].drawing) return;
  const GraphView& view = *canvases_[leader].view;
  if (view.isLayingOut() || canvases_[opposite(leader)].view->isLayingOut()) return;
  std::optional<QPointF> offset;
  if (!view.selection().empty() && view.entityRect(view.selection().back()).intersects(view.rect()))
    offset = offsetAt(leader, view.selection().back());
  constexpr int rings = 6;
  const QPointF middle = QRectF(view.rect()).center();
  for (int ring = 0; ring < rings && !offset; ++ring)
    for (int x = -ring; x <= ring && !offset; ++x)
      for (int y = -ring; y <= ring && !offset; ++y)
        if (std::max(std::abs(x), std::abs(y)) == ring)
          offset = offsetAt(leader, view.entityAt(middle + QPointF(x * middle.x(), y * middle.y()) / rings));
  offset_ = offset.value_or(offset_);
  following_ = true;
  canvases_[opposite(leader)].view->setViewport(
      {view.viewport().centre + (leader == SideA ? offset_ : -offset_), view.viewport().zoom});
  following_ = false;
}

}  // namespace flatlens
