
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QScrollBar>
#include <QSlider>
#include <QStyledItemDelegate>

#include "core/tools/edit/edit.h"
#include "views/debug/run_commands.h"
#include "views/debug/run_views.h"
#include "views/debug/session_panel.h"
#include "views/document/entity_text.h"
#include "views/document/list_elision.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

constexpr int64_t mostRowsInSection = 200;
constexpr int64_t mostElementsInRow = 6;
constexpr uint64_t mostSliderSteps = 1 << 30;

QString pauseHeadline(const RunSnapshot& run) {
  if (run.pause.stack.empty()) return "Finished";
  const QString op = operatorTitle(*run.model, run.pause.stack.back().op);
  if (run.pause.reason == Pause::Reason::Failure) return "Stopped at " + op;
  return (run.pause.hasRun ? "Paused after " : "Paused before ") + op;
}

QString breakpointTitle(const Model& model, const Breakpoint& breakpoint) {
  switch (breakpoint.kind) {
    case Breakpoint::Kind::Operator:
      return operatorTitle(model, breakpoint.op) +
             (breakpoint.iteration ? QString(", iteration %1").arg(*breakpoint.iteration) : "");
    case Breakpoint::Kind::NonFinite: return "A new NaN or infinity";
    case Breakpoint::Kind::OperatorType: return "Every " + toQt(breakpoint.text());
    default: return toQt(breakpoint.text());
  }
}

class ValueDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    constexpr int margins = 8;
    QStyledItemDelegate::initStyleOption(option, index);
    option->text = elidedList(option->fontMetrics, option->text, option->rect.width() - margins);
  }
};

class RunPanel : public SessionPanel {
 public:
  explicit RunPanel(Workbench& workbench)
      : SessionPanel(workbench),
        status_(plainLabel()),
        detail_(plainLabel()),
        restart_(new QPushButton(themedIcon("restart"), "Restart")),
        supply_(new QPushButton("Supply Its Outputs…")),
        timeline_(new QSlider(Qt::Horizontal)),
        step_(mutedLabel()),
        tree_(new QTreeWidget),
        newBreakpoint_(new QLineEdit) {
    status_->setObjectName("runStatus");
    status_->setFont(bolded(status_->font()));
    for (QLabel* label : {status_, detail_}) label->setWordWrap(true);
    detail_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    timeline_->setToolTip("The whole run so far; drag to go to any step");
    tree_->setColumnCount(2);
    tree_->setHeaderHidden(true);
    tree_->setFrameShape(QFrame::NoFrame);
    tree_->setItemsExpandable(false);
    tree_->setRootIsDecorated(false);
    tree_->setIndentation(10);
    tree_->setTextElideMode(Qt::ElideMiddle);
    tree_->setIconSize({14, 14});
    tree_->setItemDelegateForColumn(1, new ValueDelegate(tree_));
    tree_->setContextMenuPolicy(Qt::CustomContextMenu);
    newBreakpoint_->setPlaceholderText("Add a breakpoint: when t:5 max > 6");
    newBreakpoint_->setToolTip(toQt(breakpointSyntax).replace(" | ", "\n"));

    QLayout* top = layColumn(nullptr, {status_, detail_, restart_, supply_, timeline_, step_}, 6, {8, 8, 8, 4});
    layColumn(this, {top, {tree_, 1}, layColumn(nullptr, {newBreakpoint_}, -1, {6, 4, 6, 6})}, 0);

    connect(restart_, &QPushButton::clicked, this, [this] { session()->move([](Debugger&, const Progress&) {}); });
    connect(supply_, &QPushButton::clicked, this, [this, &workbench] { supplyOutputs(workbench, *session()); });
    connect(timeline_, &QSlider::valueChanged, this, [this](int position) {
      if (const RunSnapshot* run = currentRun())
        session()->seek(
            std::llround(static_cast<double>(run->furthest) * position / std::max(timeline_->maximum(), 1)));
    });
    connect(tree_, &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* item) {
      if (const auto open = actions_[item].open) open();
    });
    connect(tree_, &QTreeWidget::itemChanged, this, [this](const QTreeWidgetItem* item) {
      if (const auto check = actions_[item].check) check(item->checkState(0) == Qt::Checked);
    });
    connect(tree_, &QWidget::customContextMenuRequested, this, [this](QPoint position) {
      if (!actions_[tree_->currentItem()].remove) return;
      QMenu menu;
      menu.addAction(themedIcon("delete"), "Remove", this, &RunPanel::removeCurrentRow);
      menu.exec(tree_->viewport()->mapToGlobal(position));
    });
    tree_->installEventFilter(this);
    connect(newBreakpoint_, &QLineEdit::returnPressed, this, &RunPanel::addTypedBreakpoint);
  }

 private:
  struct RowActions {
    std::function<void()> open;
    std::function<void()> remove;
    std::function<void(bool)> check;
  };

  /// Delete in the tree removes a watch or a breakpoint, not the operator that is selected in the graph.
  bool eventFilter(QObject* watched, QEvent* event) override {
    const bool key = event->type() == QEvent::ShortcutOverride || event->type() == QEvent::KeyPress;
    if (!key || !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Delete))
      return SessionPanel::eventFilter(watched, event);
    event->accept();
    if (event->type() == QEvent::KeyPress) removeCurrentRow();
    return true;
  }

  void refresh() override {
    if (!session()) return;
    refreshStatus();
    refreshTimeline();
    const QSignalBlocker quiet(tree_);
    const int scroll = tree_->verticalScrollBar()->value();
    documentReplaced();
    const RunSnapshot* run = currentRun();
    if (run) {
      for (auto frame = run->pause.stack.rbegin(); frame != run->pause.stack.rend(); ++frame) {
        const QString iteration = frame->iteration ? QString(", iteration %1").arg(*frame->iteration) : "";
        addRow("Call stack",
               operatorTitle(*run->model, frame->op) + "\n  in " + subgraphTitle(*run->model, frame->op.subgraph) +
                   iteration,
               {}, {[this, op = frame->op] { document()->reveal(op); }});
      }
      if (run->pause.stack.empty()) {
        for (const TensorId output : run->model->subgraphs[run->entry].outputs)
          addTensorRow("Outputs", {run->entry, output});
      } else {
        const OperatorRef at = run->pause.stack.back().op;
        for (const TensorId tensor : run->pause.hasRun ? (*run->model)[at].outputs : (*run->model)[at].inputs)
          if (run->value({at.subgraph, tensor}))
            addTensorRow(run->pause.hasRun ? "Its outputs" : "Its inputs", {at.subgraph, tensor});
      }
    }
    for (const TensorRef tensor : session()->watches())
      addTensorRow("Watches", tensor, [this, tensor] { session()->toggleWatch(tensor); });
    if (run) addState(*run);
    addBreakpoints();
    tree_->expandAll();
    tree_->resizeColumnToContents(0);
    tree_->setColumnWidth(0, std::min(tree_->columnWidth(0), tree_->viewport()->width() / 2));
    tree_->verticalScrollBar()->setValue(scroll);
  }

  void documentReplaced() override {
    actions_.clear();
    sections_.clear();
    tree_->clear();
  }

  void refreshStatus() {
    const RunSnapshot* run = currentRun();
    const bool stale = session()->isStale();
    status_->setText(session()->isBusy() ? "Running…"
                     : stale             ? "The run is stale"
                     : run               ? pauseHeadline(*run)
                                         : "Not running");
    QString detail = stale ? "The model was edited after this run began."
                           : "F5 runs the model and F11 steps into it. F9 sets a breakpoint on the selected operator.";
    if (session()->isBusy()) detail = "F6 pauses.";
    if (run) detail = toQt(run->pause.detail);
    if (run && run->pause.reason == Pause::Reason::Breakpoint && detail.isEmpty()) detail = "At a breakpoint.";
    detail_->setText(detail);
    detail_->setVisible(!detail.isEmpty());
    restart_->setVisible(stale);
    supply_->setVisible(run && run->pause.reason == Pause::Reason::Failure && !run->pause.stack.empty());
  }

  void refreshTimeline() {
    const RunSnapshot* run = currentRun();
    timeline_->setVisible(run != nullptr);
    step_->setVisible(run != nullptr);
    if (!run) return;
    const QString invocation = run->invocationCount > 1
                                   ? QString(", invocation %1 of %2").arg(run->invocation + 1).arg(run->invocationCount)
                                   : "";
    step_->setText(QString("Step %1 of %2%3").arg(groupedNumber(run->time), groupedNumber(run->furthest), invocation));
    if (timeline_->isSliderDown() || session()->isBusy()) return;
    const QSignalBlocker quiet(timeline_);
    timeline_->setMaximum(static_cast<int>(std::min(run->furthest, mostSliderSteps)));
    timeline_->setPageStep(std::max(timeline_->maximum() / 10, 1));
    timeline_->setValue(
        run->furthest == 0 ? 0 : qRound(static_cast<double>(run->time) / run->furthest * timeline_->maximum()));
  }

  QTreeWidgetItem* addRow(const QString& section, const QString& name, const QString& value, RowActions actions = {}) {
    QTreeWidgetItem*& heading = sections_[section];
    if (!heading) {
      heading = new QTreeWidgetItem(tree_, {" " + section});
      heading->setFont(0, status_->font());
      heading->setFlags(Qt::ItemIsEnabled);
      heading->setFirstColumnSpanned(true);
      heading->setSizeHint(0, {0, fontMetrics().height() + 12});
      heading->setTextAlignment(0, Qt::AlignBottom);
    }
    auto* row = new QTreeWidgetItem(heading, {name, value});
    row->setFirstColumnSpanned(value.isEmpty());
    for (const int column : {0, 1}) row->setToolTip(column, plainToolTip((name + '\n' + value).trimmed()));
    row->setForeground(1, toneColor(Tone::Muted, palette()));
    actions_[row] = std::move(actions);
    return row;
  }

  void addTensorRow(const QString& section, TensorRef tensor, std::function<void()> remove = {}) {
    const Model& model = *document()->model();
    if (!model.find(tensor) || (sections_[section] && sections_[section]->childCount() >= mostRowsInSection)) return;
    const ArrayPtr value = document()->computedValue(tensor);
    const QString text = value ? valueRangeText(model, tensor, *value) : "no value";
    addRow(section, tensorTitle(model, tensor), text,
           {[this, tensor] { document()->inspect(tensor); }, std::move(remove)});
  }

  void addState(const RunSnapshot& run) {
    const Resources& resources = run.state.resources;
    for (const ResourceVariable& variable : resources.variables)
      addRow("Variables", displayText(variable.name),
             variable.value ? firstElementsText(*variable.value, mostElementsInRow) : "not assigned");
    for (const auto& [tensor, value] : resources.variableTensors) addTensorRow("Variables", tensor);
    for (const auto& [id, table] : resources.tables) {
      const int64_t size = table ? table->keys.size() : 0;
      const QString section = QString("Hash table %1").arg(id);
      for (int64_t i = 0; i < std::min(size, mostRowsInSection); ++i)
        addRow(section, displayText(table->keys.elementText(i)), displayText(table->values.elementText(i)));
      if (size == 0 || size > mostRowsInSection) addRow(section, countText(size, "key") + " in all", {});
    }
  }

  void addBreakpoints() {
    for (const auto& [key, breakpoint] : session()->breakpoints()) {
      const auto change = [this, number = key](std::optional<bool> enabled) {
        Breakpoints all = session()->breakpoints();
        if (enabled)
          all[number].enabled = *enabled;
        else
          all.erase(number);
        session()->setBreakpoints(std::move(all));
      };
      const auto open = [this, op = breakpoint.op] {
        if (document()->model()->find(op)) document()->reveal(op);
      };
      QTreeWidgetItem* row = addRow("Breakpoints", breakpointTitle(*document()->model(), breakpoint), {},
                                    {open, [change] { change(std::nullopt); }, change});
      row->setCheckState(0, breakpoint.enabled ? Qt::Checked : Qt::Unchecked);
    }
  }

  void addTypedBreakpoint() {
    attempt(this, "That is not a breakpoint.", [&] {
      for (const Edit& line : parseEditScript(newBreakpoint_->text().toStdString()))
        session()->addBreakpoint(parseBreakpoint(*document()->model(), line.words));
      newBreakpoint_->clear();
    });
  }

  void removeCurrentRow() {
    if (const auto remove = actions_[tree_->currentItem()].remove) remove();
  }

  QLabel* status_;
  QLabel* detail_;
  QPushButton* restart_;
  QPushButton* supply_;
  QSlider* timeline_;
  QLabel* step_;
  QTreeWidget* tree_;
  QLineEdit* newBreakpoint_;
  std::map<QString, QTreeWidgetItem*> sections_;
  std::map<const QTreeWidgetItem*, RowActions> actions_;
};

}  // namespace

QWidget* makeRunPanel(Workbench& workbench) { return new RunPanel(workbench); }

}  // namespace flatlens
