#include "views/tables/table_panel.h"

#include <QCheckBox>
#include <QGuiApplication>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QTableView>

#include "views/document/document_panel.h"
#include "views/document/plain_text.h"
#include "views/tables/entity_table_model.h"

namespace flatlens {
namespace {

/// The operators or the tensors, sorted and filtered on another thread.
class TablePanel : public DocumentPanel {
 public:
  TablePanel(Workbench& workbench, TableKind kind) : DocumentPanel(workbench), kind_(kind) {
    new QVBoxLayout(this);
    const auto askAgain = [this] {
      asked_.reset();
      invalidate();
    };
    listenTo(&Document::modelChanged, askAgain);
    if (kind == TableKind::Operators) listenTo(&Document::runTimesChanged, askAgain);
    refreshOn(&Document::currentSubgraphChanged);
    refreshOn(&Document::selectionChanged);
  }

  QSize sizeHint() const override { return {600, fontMetrics().height() * 20}; }

 protected:
  void refresh() override {
    if (!model_) build();
    if (!document()) return;
    const bool several = document()->model()->subgraphs.size() > 1;
    const bool all = several && everywhere_->isChecked();
    everywhere_->setVisible(several);
    table_->setColumnHidden(0, !all);
    const QHeaderView* header = table_->horizontalHeader();
    const TableQuery query{kind_, all ? SubgraphId() : document()->currentSubgraph(), filter_->text(),
                           header->sortIndicatorSection(), header->sortIndicatorOrder()};
    if (std::exchange(asked_, query) == query) return followSelection();
    querying_ = workbench().jobs().run(
        "Making the table", *document(),
        [query, times = kind_ == TableKind::Operators ? document()->runTimes() : RunTimes()](const ModelPtr& model,
                                                                                             const Progress& progress) {
          return queryRows(std::make_shared<const TableSource>(model, times), query, progress);
        },
        [this](TableRows rows) { showRows(std::move(rows)); },
        [this](const QString& cause) {
          documentReplaced();
          count_->setText(cause.isEmpty() ? "Cancelled" : cause);
        });
  }

  void documentReplaced() override {
    asked_.reset();
    querying_ = {};
    if (model_) model_->setRows({});
  }

 private:
  // Put off until the dock first shows, which most launches never come to.
  void build() {
    model_ = new EntityTableModel(kind_, this);
    filter_ = new QLineEdit;
    filter_->setPlaceholderText("Filter by any column");
    filter_->setClearButtonEnabled(true);
    everywhere_ = new QCheckBox("All subgraphs");
    count_ = mutedLabel();
    table_ = new QTableView;
    table_->setModel(model_);
    table_->setFrameShape(QFrame::NoFrame);
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setTextElideMode(Qt::ElideMiddle);
    table_->setAlternatingRowColors(true);
    table_->setTabKeyNavigation(false);
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    table_->setContextMenuPolicy(Qt::CustomContextMenu);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
    QHeaderView* header = table_->horizontalHeader();
    header->setHighlightSections(false);
    header->setSortIndicator(-1, Qt::AscendingOrder);
    header->setSortIndicatorShown(true);
    header->setSortIndicatorClearable(true);
    header->setStretchLastSection(true);
    for (int column = 0; column < model_->columnCount(); ++column)
      header->resizeSection(column, tableColumns(kind_)[column].characters * fontMetrics().averageCharWidth() + 16);
    auto* top = new QHBoxLayout;
    top->setContentsMargins(8, 0, 8, 6);
    top->setSpacing(10);
    top->addWidget(filter_, 1);
    top->addWidget(everywhere_);
    top->addStretch(1);
    top->addWidget(count_);
    auto* column = static_cast<QVBoxLayout*>(layout());
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(top);
    column->addWidget(table_, 1);

    connect(filter_, &QLineEdit::textChanged, this, &DocumentPanel::invalidate);
    connect(everywhere_, &QCheckBox::toggled, this, &DocumentPanel::invalidate);
    connect(header, &QHeaderView::sortIndicatorChanged, this, &DocumentPanel::invalidate);
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, &TablePanel::publishSelection);
    connect(table_, &QTableView::activated, this, [this](const QModelIndex& index) {
      if (const auto* tensor = std::get_if<TensorRef>(&model_->rows().entities[index.row()]))
        document()->inspect(*tensor);
    });
    connect(table_, &QWidget::customContextMenuRequested, this, [this](QPoint position) {
      if (table_->indexAt(position).isValid())
        workbench().showContextMenu(*document(), document()->selected(), table_->viewport()->mapToGlobal(position));
    });
  }

  void showRows(TableRows rows) {
    const int64_t shown = std::ssize(rows.entities);
    count_->setText((shown < rows.unfiltered ? groupedNumber(shown) + " of " : "") +
                    countText(rows.unfiltered, kind_ == TableKind::Operators ? "operator" : "tensor"));
    model_->setRows(std::move(rows));
    followSelection();
  }

  void followSelection() {
    const std::set<EntityRef> selected(document()->selection().begin(), document()->selection().end());
    const std::vector<EntityRef>& entities = model_->rows().entities;
    QItemSelection rows;
    for (int row = 0; row < std::ssize(entities) && !selected.empty(); ++row) {
      const int first = row;
      while (row < std::ssize(entities) && selected.contains(entities[row])) ++row;
      if (row > first) rows.select(model_->index(first, 0), model_->index(row - 1, model_->columnCount() - 1));
    }
    const QScopedValueRollback syncing(syncing_, true);
    QItemSelectionModel& selection = *table_->selectionModel();
    // Rows that the user is dragging over must stay a selection in the making.
    if (table_->hasFocus() && QGuiApplication::mouseButtons() != Qt::NoButton) return;
    selection.select(rows, QItemSelectionModel::ClearAndSelect);
    if (rows.isEmpty() || rows.contains(selection.currentIndex())) return;
    selection.setCurrentIndex(model_->index(rows.front().top(), 1), QItemSelectionModel::NoUpdate);
    // The header learns of new rows only when the view is next laid out.
    QTimer::singleShot(0, table_, [this] { table_->scrollTo(table_->currentIndex()); });
  }

  void publishSelection() {
    if (syncing_ || !document()) return;
    std::vector<EntityRef> entities;
    for (const QItemSelectionRange& range : table_->selectionModel()->selection())
      for (int row = range.top(); row <= range.bottom(); ++row) entities.push_back(model_->rows().entities[row]);
    if (entities.size() == 1)
      document()->reveal(entities.front());
    else
      document()->select(std::move(entities));
  }

  TableKind kind_;
  std::optional<TableQuery> asked_;
  Job querying_;
  bool syncing_ = false;
  EntityTableModel* model_ = nullptr;
  QTableView* table_ = nullptr;
  QLineEdit* filter_ = nullptr;
  QCheckBox* everywhere_ = nullptr;
  QLabel* count_ = nullptr;
};

}  // namespace

void installTables(Workbench& workbench) {
  auto* operators = new TablePanel(workbench, TableKind::Operators);
  auto* tensors = new TablePanel(workbench, TableKind::Tensors);
  workbench.addDock("operators", "Operators", operators, Qt::BottomDockWidgetArea);
  workbench.addDock("tensors", "Tensors", tensors, Qt::BottomDockWidgetArea);

  workbench.addDocumentCommand(MenuId::View, {"Table of O&perators", QKeySequence("Ctrl+Shift+O"), "table"},
                               [&workbench, operators](Document&) { workbench.showDock(operators); });
  workbench.addDocumentCommand(MenuId::View, {"Table of Tenso&rs", QKeySequence("Ctrl+Shift+T"), "tensor"},
                               [&workbench, tensors](Document&) { workbench.showDock(tensors); });
}

}  // namespace flatlens
