#include <QGridLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QMenu>
#include <QToolButton>

#include "views/document/document_panel.h"
#include "views/document/plain_text.h"
#include "views/document/timing_log.h"
#include "views/navigation/hit_list.h"
#include "views/navigation/navigation.h"
#include "views/navigation/search_index.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

class SearchPanel : public DocumentPanel {
 public:
  explicit SearchPanel(Workbench& workbench)
      : DocumentPanel(workbench),
        query_(new QLineEdit),
        pattern_(new QToolButton),
        count_(mutedLabel()),
        list_(new QListView),
        hits_(new HitList(this)) {
    query_->setObjectName("query");
    query_->setPlaceholderText("Type, name, index or shape");
    query_->setClearButtonEnabled(true);
    query_->installEventFilter(this);
    pattern_->setText(".*");
    pattern_->setObjectName("pattern");
    pattern_->setToolTip("Regular expressions (Alt+X)");
    pattern_->setShortcut(QKeySequence("Alt+X"));
    pattern_->setCheckable(true);
    pattern_->setAutoRaise(true);
    count_->setObjectName("hitCount");
    count_->setWordWrap(true);
    list_->setModel(hits_);
    list_->setItemDelegate(new HitDelegate(this));
    list_->setUniformItemSizes(true);
    list_->setFrameShape(QFrame::NoFrame);
    list_->setContextMenuPolicy(Qt::CustomContextMenu);
    auto* top = new QGridLayout;
    top->setContentsMargins(8, 2, 6, 6);
    top->setSpacing(4);
    top->addWidget(query_, 0, 0);
    top->addWidget(pattern_, 0, 1);
    top->addWidget(count_, 1, 0, 1, 2);
    layColumn(this, {top, {list_, 1}}, 0);

    connect(query_, &QLineEdit::textChanged, this, &SearchPanel::search);
    connect(pattern_, &QToolButton::toggled, this, &SearchPanel::search);
    const auto reveal = [this](const QModelIndex& index) {
      if (!index.isValid() || !document()) return;
      showCount();
      document()->reveal(EntityRef(hits_->hits()[index.row()]));
    };
    connect(list_->selectionModel(), &QItemSelectionModel::currentChanged, this, reveal);
    connect(list_, &QListView::clicked, this, reveal);
    connect(list_, &QWidget::customContextMenuRequested, this, [this](QPoint position) {
      if (list_->indexAt(position).isValid())
        this->workbench().showContextMenu(*document(), document()->selected(), list_->mapToGlobal(position));
    });
  }

  void focusQuery() {
    workbench().showDock(this);
    query_->setFocus();
    query_->selectAll();
  }

  /// Reveals the next hit, or with -1 the previous one, wrapping round.
  void step(int direction) {
    refreshNow();
    stepsWhenDone_ = indexing_.isRunning() || searching_.isRunning();
    const int count = static_cast<int>(hits_->hits().size());
    if (stepsWhenDone_ || count == 0) return;
    const int current = list_->currentIndex().row();
    const int row = (std::max(current, direction > 0 ? -1 : 0) + direction + count) % count;
    list_->setCurrentIndex(hits_->reach(row));
    if (row == current) document()->reveal(EntityRef(hits_->hits()[row]));
  }

 protected:
  void refresh() override {
    if (!document()) return;
    index_ = nullptr;
    searching_ = {};
    // The index is made as soon as the panel shows, so that the first key finds it ready.
    indexing_ = workbench().jobs().run(
        {}, *document(),
        [](const ModelPtr& model, const Progress&) { return std::make_shared<const SearchIndex>(model); },
        [this](std::shared_ptr<const SearchIndex> index) {
          index_ = std::move(index);
          search();
        });
  }

  void documentReplaced() override {
    indexing_ = {};
    searching_ = {};
    index_ = nullptr;
    showHits({});
  }

  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() != QEvent::KeyPress) return false;
    const auto* key = static_cast<QKeyEvent*>(event);
    switch (key->key()) {
      case Qt::Key_Return:
      case Qt::Key_Enter: step(key->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1); return true;
      case Qt::Key_Down: step(1); return true;
      case Qt::Key_Up: step(-1); return true;
      case Qt::Key_Escape:
        query_->clear();
        if (GraphView* view = workbench().currentGraphView()) view->setFocus();
        return true;
      default: return false;
    }
  }

 private:
  void search() {
    if (!document() || !index_ || index_->model() != document()->model()) return refreshNow();
    logTiming("search-began");
    searching_ = workbench().jobs().run(
        {}, *document(),
        [index = index_, query = query_->text(), isPattern = pattern_->isChecked()](
            const ModelPtr&, const Progress& progress) { return index->find(query, isPattern, progress); },
        [this](std::vector<EntityRef> hits) {
          showHits(std::move(hits));
          logTiming("search-ended");
          if (stepsWhenDone_) step(1);
        },
        [this](const QString& failure) {
          showHits({}, failure);
          logTiming("search-ended");
        });
  }

  void showHits(std::vector<EntityRef> hits, const QString& failure = {}) {
    if (highlighted_ && highlighted_ != document()) highlighted_->setSearchHits({});
    highlighted_ = document();
    if (highlighted_) highlighted_->setSearchHits(hits);
    hits_->setHits(index_ ? index_->model() : nullptr, std::move(hits));
    showCount();
    if (!failure.isEmpty()) count_->setText(failure.front().toUpper() + failure.mid(1));
  }

  void showCount() {
    const int64_t count = std::ssize(hits_->hits());
    const int row = list_->currentIndex().row();
    if (query_->text().trimmed().isEmpty())
      count_->setText("Such as conv, #12, int8 or 1x96x96. Every word must match.");
    else if (count == 0)
      count_->setText("No hits");
    else
      count_->setText((row < 0 ? "" : groupedNumber(row + 1) + " of ") + countText(count, "hit"));
  }

  QLineEdit* query_;
  QToolButton* pattern_;
  QLabel* count_;
  QListView* list_;
  HitList* hits_;
  std::shared_ptr<const SearchIndex> index_;
  QPointer<Document> highlighted_;
  Job indexing_;
  Job searching_;
  /// Enter was pressed before the hits were in.
  bool stepsWhenDone_ = false;
};

}  // namespace

void installSearch(Workbench& workbench) {
  auto* panel = new SearchPanel(workbench);
  workbench.addDock("search", "Search", panel, Qt::LeftDockWidgetArea, true);
  workbench.menu(MenuId::Edit).addSeparator();
  QAction* find = workbench.addDocumentCommand(MenuId::Edit, {"&Find", QKeySequence::Find, "search", "Find"},
                                               [panel](Document&) { panel->focusQuery(); });
  workbench.addDocumentCommand(MenuId::Edit, {"Find Next", QKeySequence("F3")}, [panel](Document&) { panel->step(1); });
  workbench.addDocumentCommand(MenuId::Edit, {"Find Previous", QKeySequence("Shift+F3")},
                               [panel](Document&) { panel->step(-1); });
  workbench.addToolBarActions({find});
}

}  // namespace flatlens
