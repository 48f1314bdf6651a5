#include "views/diff/change_list.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QMenu>
#include <QPainter>
#include <QStyledItemDelegate>

#include "views/diff/diff_marks.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {

class ChangeModel : public QAbstractListModel {
 public:
  ChangeModel(const Comparison& comparison, QObject* parent) : QAbstractListModel(parent), comparison_(comparison) {}

  const std::vector<const Change*>& rows() const { return rows_; }
  void setRows(std::vector<const Change*> rows) {
    beginResetModel();
    rows_ = std::move(rows);
    endResetModel();
  }

  QString heading(const Change& change) const { return toQt(comparison_.title(change)); }
  static QString detail(const Change& change) {
    const std::string text = changeText(change), kind(kindName(change.kind));
    if (text.empty()) return toQt(kind + " " + entityReference(change.where[change.side()]));
    return toQt(text.starts_with(kind + ":") ? text : kind + " · " + text);
  }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(rows_.size());
  }
  QVariant data(const QModelIndex& index, int role) const override {
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole) return {};
    const QString text = heading(*rows_[index.row()]) + '\n' + detail(*rows_[index.row()]);
    return role == Qt::DisplayRole ? text : plainToolTip(text.left(600));
  }

 private:
  const Comparison& comparison_;
  std::vector<const Change*> rows_;
};

namespace {

/// A symbol, then what changed over how.
class ChangeDelegate : public QStyledItemDelegate {
 public:
  explicit ChangeDelegate(ChangeModel* model) : QStyledItemDelegate(model), model_(*model) {}

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
    return {100, 2 * option.fontMetrics.height() + 10};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const Change& change = *model_.rows()[index.row()];
    const QPalette& palette = option.palette;
    const OperatorTint tint = statusTint(statusOfKind(change.kind), palette);
    painter->save();
    if (option.state & QStyle::State_Selected)
      painter->fillRect(option.rect, blend(palette.base().color(), toneColor(Tone::Accent, palette), 0.2));
    const QRect text = option.rect.adjusted(30, 5, -6, -5);
    painter->setPen(palette.text().color());
    painter->drawText(text, Qt::AlignTop,
                      option.fontMetrics.elidedText(model_.heading(change), Qt::ElideMiddle, text.width()));
    painter->setPen(toneColor(Tone::Muted, palette));
    painter->drawText(
        text, Qt::AlignBottom,
        option.fontMetrics.elidedText(ChangeModel::detail(change).left(300), Qt::ElideRight, text.width()));
    QFont bold = bolded(option.font);
    bold.setPixelSize(17);
    painter->setFont(bold);
    painter->setPen(tint.colour);
    painter->drawText(QRect(option.rect.topLeft(), QSize(30, option.rect.height())), Qt::AlignCenter, tint.symbol);
    painter->restore();
  }

 private:
  const ChangeModel& model_;
};

}  // namespace

ChangeList::ChangeList(ComparisonState& state)
    : state_(state),
      model_(new ChangeModel(state.comparison(), this)),
      filter_(new QLineEdit),
      list_(new QListView),
      count_(plainLabel()) {
  filter_->setObjectName("changeFilter");
  filter_->setPlaceholderText("Filter changes");
  filter_->setClearButtonEnabled(true);
  list_->setObjectName("changes");
  list_->setModel(model_);
  list_->setItemDelegate(new ChangeDelegate(model_));
  list_->setUniformItemSizes(true);
  auto* kinds = new QToolButton;
  kinds->setText("Kinds");
  kinds->setPopupMode(QToolButton::InstantPopup);
  kinds->setMenu(makeKindMenu());

  QLayout* steps = layRow(nullptr, {{count_, 1}}, -1, {8, 0, 6, 0});
  for (const int direction : {-1, 1}) {
    auto* action =
        new QAction(themedIcon(direction < 0 ? "up" : "down"), direction < 0 ? "Previous Change" : "Next Change", this);
    action->setShortcut(QKeySequence(direction < 0 ? "Alt+Up" : "Alt+Down"));
    action->setToolTip(QString("%1 (%2)").arg(action->text(), action->shortcut().toString()));
    connect(action, &QAction::triggered, this, [this, direction] { step(direction); });
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    steps->addWidget(button);
  }
  QStringList groups;
  const ReportTable routine = routineTable({state.comparison()});
  for (const std::vector<std::string>& row : std::span(routine.rows).subspan(1)) groups << toQt(row[1] + ": " + row[0]);
  QLabel* grouped = plainLabel(groups.join('\n'));
  grouped->setObjectName("routineChanges");
  grouped->setWordWrap(true);
  showsRoutine_ = new QCheckBox("List these too");
  showsRoutine_->setObjectName("listRoutine");
  connect(showsRoutine_, &QCheckBox::toggled, this, &ChangeList::refilter);
  auto* box = new QWidget;
  QLabel* title = plainLabel(toQt(routine.title));
  title->setFont(bolded(font()));
  layColumn(box, {title, grouped, showsRoutine_}, 4, {8, 6, 6, 6});
  layColumn(this, {box, layRow(nullptr, {{filter_, 1}, kinds}, -1, {6, 6, 6, 0}), steps, {list_, 1}}, 2);
  box->setHidden(groups.isEmpty());

  const auto reveal = [this](const QModelIndex& index) {
    if (index.isValid()) state_.reveal(model_->rows()[index.row()]->where);
  };
  connect(list_->selectionModel(), &QItemSelectionModel::currentChanged, this,
          [this, reveal](const QModelIndex& index) {
            if (!list_->signalsBlocked()) reveal(index);
          });
  connect(list_, &QListView::clicked, this, reveal);
  connect(filter_, &QLineEdit::textChanged, this, &ChangeList::refilter);
  connect(&state, &ComparisonState::ignoredChanged, this, &ChangeList::refilter);
  connect(&state, &ComparisonState::selectionChanged, this, &ChangeList::followSelection);
  refilter();
}

QMenu* ChangeList::makeKindMenu() {
  auto* menu = new QMenu(this);
  for (size_t kind = 0; kind < changeKindNames.size(); ++kind) {
    const auto count = std::ranges::count(state_.comparison().changes, static_cast<ChangeKind>(kind), &Change::kind);
    QAction* action = menu->addAction(QString("%1\t%2").arg(toQt(changeKindNames[kind]), groupedNumber(count)));
    checkable(action, !state_.ignored()[kind])->setEnabled(count > 0);
    connect(action, &QAction::toggled, this,
            [this, kind](bool shown) { state_.setIgnored(state_.ignored().set(kind, !shown)); });
  }
  return menu;
}

void ChangeList::refilter() {
  std::vector<const Change*> rows = Report{state_.comparison(), nullptr, state_.ignored()}.changes();
  if (!showsRoutine_->isChecked()) std::erase_if(rows, [](const Change* change) { return !change->routine.empty(); });
  if (const QString text = filter_->text().trimmed(); !text.isEmpty())
    std::erase_if(rows, [&](const Change* change) {
      return !model_->heading(*change).contains(text, Qt::CaseInsensitive) &&
             !ChangeModel::detail(*change).contains(text, Qt::CaseInsensitive);
    });
  // Converters rename everything, which must not bury the rest.
  std::ranges::stable_partition(rows, [](const Change* change) { return change->kind != ChangeKind::Name; });
  const auto all = std::ssize(state_.comparison().changes), shown = std::ssize(rows);
  count_->setText(all == 0 ? "No changes"
                           : (shown < all ? groupedNumber(shown) + " of " : "") + countText(all, "change"));
  model_->setRows(std::move(rows));
  followSelection();
}

void ChangeList::followSelection() {
  const std::vector<const Change*>& rows = model_->rows();
  if (const int current = list_->currentIndex().row(); current >= 0 && rows[current]->where == state_.selection())
    return;
  const auto found = std::ranges::find(rows, state_.selection(), &Change::where);
  if (found == rows.end() || isWholeModel(state_.selection())) return list_->clearSelection();
  const QSignalBlocker quiet(list_);
  list_->setCurrentIndex(model_->index(static_cast<int>(found - rows.begin())));
}

void ChangeList::step(int direction) {
  const int count = static_cast<int>(model_->rows().size()), current = list_->currentIndex().row();
  if (count == 0) return;
  const int row = current < 0 && direction < 0 ? count - 1 : (current + direction + count) % count;
  list_->setCurrentIndex(model_->index(row));
  if (row == current) state_.reveal(model_->rows()[row]->where);
}

}  // namespace flatlens
