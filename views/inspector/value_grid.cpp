#include "views/inspector/value_grid.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScopedValueRollback>

#include "core/base/mapped_files.h"
#include "views/document/plain_text.h"
#include "views/inspector/shown_values.h"
#include "views/theme/theme.h"

namespace flatlens {
namespace {

int cellCharacters(const ShownValues& values) {
  const ElementType type = values.stored().type();
  if (type == ElementType::String) return 40;
  if (type == ElementType::Complex64 || type == ElementType::Complex128) return 26;
  if (values.isReal() || isFloat(type)) return 12;
  return elementSize(type) <= 2 ? 6 : elementSize(type) == 4 ? 11 : 20;
}

}  // namespace

void GridModel::show(ShownValuesPtr values, const Slice& slice) {
  QRect page;
  if (values && values->stored().size() > 0) {
    const int top = slice.at(slice.rowAxis) / pageSize * pageSize;
    const int left = slice.at(slice.columnAxis) / pageSize * pageSize;
    page = {left, top, std::min(pageSize, slice.size(slice.columnAxis) - left),
            std::min(pageSize, slice.size(slice.rowAxis) - top)};
  }
  const bool resets = page != page_ || slice.rowAxis != slice_.rowAxis || slice.columnAxis != slice_.columnAxis;
  const bool changes =
      resets || values != values_ || slice.shape != slice_.shape || slice.index(0, 0) != slice_.index(0, 0);
  if (resets) beginResetModel();
  values_ = std::move(values);
  slice_ = slice;
  page_ = page;
  if (resets)
    endResetModel();
  else if (changes && !page_.isEmpty())
    emit dataChanged(index(0, 0), index(page_.height() - 1, page_.width() - 1));
}

QModelIndex GridModel::cursorCell() const {
  return index(slice_.at(slice_.rowAxis) - page_.top(), slice_.at(slice_.columnAxis) - page_.left());
}

int64_t GridModel::element(const QModelIndex& cell) const {
  return slice_.index(page_.top() + cell.row(), page_.left() + cell.column());
}

QVariant GridModel::data(const QModelIndex& cell, int role) const {
  if (!cell.isValid() || !failureOf([&] { requireUnchanged(values_->stored().bytes().text()); }).isNull()) return {};
  switch (role) {
    case Qt::DisplayRole: return values_->shortText(element(cell));
    case Qt::EditRole: return toQt(values_->exactText(element(cell)));
    case Qt::ToolTipRole: return plainToolTip(values_->describe(element(cell)));
    case Qt::TextAlignmentRole:
      return static_cast<int>((values_->isNumeric() ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
    case Qt::ForegroundRole:
      if (const double value = values_->isNumeric() ? values_->number(element(cell)) : 1; !std::isnormal(value))
        return toneColor(std::isfinite(value) ? Tone::Muted : Tone::Bad, QApplication::palette());
      return {};
    default: return {};
  }
}

QVariant GridModel::headerData(int section, Qt::Orientation orientation, int role) const {
  const bool across = orientation == Qt::Horizontal;
  if (role == Qt::ForegroundRole) return toneColor(Tone::Muted, QApplication::palette());
  if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (role != Qt::DisplayRole) return {};
  if ((across ? slice_.columnAxis : slice_.rowAxis) == Slice::noAxis) return across ? "value" : "";
  return QString::number(section + (across ? page_.left() : page_.top()));
}

Qt::ItemFlags GridModel::flags(const QModelIndex& cell) const {
  return QAbstractTableModel::flags(cell) | (cell.isValid() && editable_ ? Qt::ItemIsEditable : Qt::NoItemFlags);
}

bool GridModel::setData(const QModelIndex& cell, const QVariant& value, int role) {
  if (!cell.isValid() || !editable_ || role != Qt::EditRole || value == data(cell, role)) return false;
  emit edited(element(cell), value.toString());
  return true;
}

ValueGrid::ValueGrid() : cells_(new GridModel(this)) {
  setModel(cells_);
  setFont(fixedFont());
  setFrameShape(NoFrame);
  setWordWrap(false);
  setCornerButtonEnabled(false);
  setSelectionMode(ContiguousSelection);
  setEditTriggers(DoubleClicked | EditKeyPressed);
  setContextMenuPolicy(Qt::CustomContextMenu);
  setTabKeyNavigation(false);
  verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  verticalHeader()->setMinimumSectionSize(8);
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
  // Highlighting asks of each section whether all of its cells are selected.
  for (QHeaderView* header : {horizontalHeader(), verticalHeader()}) {
    header->setHighlightSections(false);
    header->setSectionsClickable(false);
  }
}

void ValueGrid::showSlice(ShownValuesPtr values, const Slice& slice) {
  const QScopedValueRollback placing(placing_, true);
  const int width = values ? fontMetrics().horizontalAdvance(QString(cellCharacters(*values), '0')) + 14 : 80;
  if (width != horizontalHeader()->defaultSectionSize()) horizontalHeader()->setDefaultSectionSize(width);
  cells_->show(std::move(values), slice);
  if (currentIndex() == cells_->cursorCell()) return;
  selectionModel()->setCurrentIndex(cells_->cursorCell(), QItemSelectionModel::ClearAndSelect);
  scrollTo(currentIndex());
}

void ValueGrid::copySelection() const {
  constexpr int64_t mostCopied = 1'000'000;
  const QItemSelectionRange range = selectionModel()->selection().value(0);
  if (!range.isValid()) return;
  require(int64_t{range.width()} * range.height() <= mostCopied,
          "at most a million cells can be copied; save the tensor instead");
  std::string text;
  for (int row = range.top(); row <= range.bottom(); ++row) {
    for (int column = range.left(); column <= range.right(); ++column) {
      text += spreadsheetCell(*cells_->values(), cells_->element(cells_->index(row, column)));
      if (column < range.right() || row < range.bottom()) text += column < range.right() ? '\t' : '\n';
    }
  }
  QApplication::clipboard()->setText(toQt(text));
}

bool ValueGrid::event(QEvent* event) {
  // The window's own commands for these keys are about the graph.
  if (event->type() == QEvent::ShortcutOverride) {
    const auto* key = static_cast<QKeyEvent*>(event);
    if (key->matches(QKeySequence::Copy) || key->matches(QKeySequence::SelectAll) || key->key() == Qt::Key_F2 ||
        key->key() == Qt::Key_Delete)
      event->accept();
  }
  return QTableView::event(event);
}

void ValueGrid::keyPressEvent(QKeyEvent* event) {
  if (!event->matches(QKeySequence::Copy)) return QTableView::keyPressEvent(event);
  attempt(this, "Nothing was copied.", [this] { copySelection(); });
}

void ValueGrid::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
  QTableView::currentChanged(current, previous);
  if (current.isValid() && !placing_) emit cursorMoved(cells_->element(current));
}

}  // namespace flatlens
