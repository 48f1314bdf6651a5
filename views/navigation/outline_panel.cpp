#include <QHeaderView>
#include <QMenu>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTreeView>

#include "views/document/document_panel.h"
#include "views/document/plain_text.h"
#include "views/navigation/navigation.h"
#include "views/navigation/outline_model.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

/// The current subgraph by the hierarchy of its names.
class OutlinePanel : public DocumentPanel {
 public:
  explicit OutlinePanel(Workbench& workbench)
      : DocumentPanel(workbench), tree_(new QTreeView), model_(new OutlineModel(this)) {
    tree_->setModel(model_);
    tree_->setUniformRowHeights(true);
    tree_->setFrameShape(QFrame::NoFrame);
    tree_->setTextElideMode(Qt::ElideMiddle);
    tree_->setIconSize({14, 14});
    tree_->setContextMenuPolicy(Qt::CustomContextMenu);
    tree_->setHeaderHidden(true);
    tree_->header()->setStretchLastSection(false);
    tree_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    layColumn(this, {tree_});

    refreshOn(&Document::currentSubgraphChanged);
    refreshOn(&Document::selectionChanged);
    connect(tree_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
      // A view makes its first row current on getting the focus, which is no request to go there.
      QTimer::singleShot(0, this, [this, row = QPersistentModelIndex(index), byUser = !following_] {
        if (byUser && tree_->selectionModel()->isSelected(row)) goTo(row);
      });
    });
    connect(tree_, &QTreeView::clicked, this, &OutlinePanel::goTo);
    connect(tree_, &QWidget::customContextMenuRequested, this, &OutlinePanel::showMenu);
    const auto pathOf = [this](const QModelIndex& index) -> std::string {
      const int group = model_->member(index).group;
      return group < 0 ? "" : model_->outline()->groups[group].path;
    };
    connect(tree_, &QTreeView::expanded, this, [this, pathOf](const QModelIndex& at) { expanded_.insert(pathOf(at)); });
    connect(tree_, &QTreeView::collapsed, this, [this, pathOf](const QModelIndex& at) { expanded_.erase(pathOf(at)); });
  }

  QSize sizeHint() const override { return {fontMetrics().averageCharWidth() * 44, 400}; }

 protected:
  void refresh() override {
    const SubgraphId subgraph = document() ? document()->currentSubgraph() : SubgraphId();
    if (!subgraph) return documentReplaced();
    if (const Outline* shown = model_->outline();
        shown && shown->model == document()->model() && shown->subgraph == subgraph) {
      building_ = {};
      return followSelection();
    }
    building_ = workbench().jobs().run(
        {}, *document(),
        [subgraph](const ModelPtr& model, const Progress&) { return std::make_shared<const Outline>(model, subgraph); },
        [this](std::shared_ptr<const Outline> outline) { show(std::move(outline)); });
  }

  void documentReplaced() override {
    building_ = {};
    expanded_.clear();
    model_->setOutline(nullptr);
  }

 private:
  void show(std::shared_ptr<const Outline> outline) {
    const bool sameSubgraph = model_->outline() && model_->outline()->subgraph == outline->subgraph;
    const int scrolled = sameSubgraph ? tree_->verticalScrollBar()->value() : 0;
    model_->setOutline(std::move(outline));
    const NameGroups& groups = model_->outline()->groups;
    const QString widest = groups.size() > 1 ? groupedNumber(groups[NameGroups::root].operatorCount) + " ops"
                                             : '#' + QString::number(groups[NameGroups::root].operatorCount);
    tree_->header()->resizeSection(1, fontMetrics().horizontalAdvance(widest) + 14);
    tree_->setRootIsDecorated(groups.size() > 1);
    for (const std::string& path : std::exchange(expanded_, {})) tree_->expand(model_->groupIndex(groups.find(path)));
    // A group that holds most of the subgraph would hide it all.
    for (int group = 1; group < groups.size() && !sameSubgraph; ++group)
      if (groups[group].operatorCount * 2 > groups[NameGroups::root].operatorCount)
        tree_->expand(model_->groupIndex(group));
    if (scrolled > 0) tree_->doItemsLayout();
    tree_->verticalScrollBar()->setValue(scrolled);
    followSelection();
  }

  void followSelection() {
    const EntityRef selected = document()->selected();
    const auto* op = std::get_if<OperatorRef>(&selected);
    const QScopedValueRollback following(following_, true);
    tree_->setCurrentIndex(op ? model_->operatorIndex(*op) : QModelIndex());
    if (tree_->currentIndex().isValid()) tree_->scrollTo(tree_->currentIndex());
  }

  void goTo(const QModelIndex& index) {
    if (!index.isValid() || !document()) return;
    const auto [group, op] = model_->member(index);
    if (group < 0) return document()->reveal(OperatorRef{model_->outline()->subgraph, op});
    if (GraphView* view = workbench().currentGraphView()) view->revealGroup(model_->outline()->groups[group].path);
  }

  void showMenu(QPoint position) {
    const QModelIndex index = tree_->indexAt(position);
    GraphView* view = workbench().currentGraphView();
    if (!index.isValid() || !view) return;
    const Outline& outline = *model_->outline();
    const auto [group, op] = model_->member(index);
    const QPoint global = tree_->viewport()->mapToGlobal(position);
    if (group < 0) return workbench().showContextMenu(*document(), OperatorRef{outline.subgraph, op}, global);
    const std::string path = outline.groups[group].path;
    std::vector<EntityRef> operators;
    for (const OperatorId id : outline.groups.allOperators(group))
      operators.emplace_back(OperatorRef{outline.subgraph, id});
    QMenu menu(this);
    const bool collapsed = view->isGroupCollapsed(path);
    menu.addAction(collapsed ? "Expand in the Graph" : "Collapse in the Graph", view, [&] {
      view->setGroupCollapsed(path, !collapsed);
      view->revealGroup(path);
    });
    menu.addAction("Select Its Operators", document(), [&] { document()->select(operators); });
    menu.exec(global);
  }

  QTreeView* tree_;
  OutlineModel* model_;
  /// Paths, so that they stay open across edits.
  std::set<std::string> expanded_;
  Job building_;
  bool following_ = false;
};

}  // namespace

void installOutline(Workbench& workbench) {
  workbench.addDock("outline", "Outline", new OutlinePanel(workbench), Qt::LeftDockWidgetArea, true);
}

}  // namespace flatlens
