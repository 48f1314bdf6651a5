#include "views/fit/figure_table.h"

#include <algorithm>
#include <numeric>

#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

#include "views/document/plain_text.h"
#include "views/theme/theme.h"

namespace flatlens {
namespace {

constexpr int barShareRole = Qt::UserRole;

class BarDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyledItemDelegate::paint(painter, option, index);
    QRectF bar = option.rect.adjusted(6, 3, 0, -3);
    bar.setLeft(bar.right() - bar.width() * index.data(barShareRole).toDouble());
    QColor colour = toneColor(Tone::Accent, option.palette);
    colour.setAlpha(48);
    painter->fillRect(bar, colour);
  }
};

}  // namespace

class FigureTable::RowModel : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void setRows(FigureRows given) {
    beginResetModel();
    rows = std::move(given);
    largest_.assign(rows.columns.size(), 1);
    for (size_t column = 0; column < largest_.size(); ++column)
      for (int row = 0; row < rows.count && rows.columns[column].number; ++row)
        largest_[column] = std::max(largest_[column], rows.columns[column].number(row));
    arrange();
    endResetModel();
  }

  void sort(int column, Qt::SortOrder direction) override {
    beginResetModel();
    sortColumn_ = column;
    direction_ = direction;
    arrange();
    endResetModel();
  }

  int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : rows.count; }
  int columnCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(rows.columns.size());
  }

  QVariant data(const QModelIndex& index, int role) const override {
    const FigureRows::Column& column = rows.columns[index.column()];
    const int row = order[index.row()];
    if (role == Qt::DisplayRole) return column.text ? column.text(row) : groupedNumber(column.number(row));
    if (role == Qt::ToolTipRole && column.text) return plainToolTip(column.text(row));
    if (role == barShareRole && column.number && column.hasBars)
      return static_cast<double>(column.number(row)) / static_cast<double>(largest_[index.column()]);
    return role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role) : QVariant();
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (orientation != Qt::Horizontal || section < 0 || section >= std::ssize(rows.columns)) return {};
    if (role == Qt::TextAlignmentRole)
      return static_cast<int>(Qt::AlignVCenter | (rows.columns[section].number ? Qt::AlignRight : Qt::AlignLeft));
    return role == Qt::DisplayRole ? rows.columns[section].title : QVariant();
  }

  FigureRows rows;
  std::vector<int> order;  ///< of the rows as given

 private:
  template <typename Key>
  void sortBy(const std::function<Key(int)>& keyOf) {
    std::vector<Key> keys(rows.count);
    std::ranges::transform(order, keys.begin(), keyOf);
    std::ranges::stable_sort(
        order, [&](int a, int b) { return direction_ == Qt::AscendingOrder ? keys[a] < keys[b] : keys[b] < keys[a]; });
  }

  void arrange() {
    order.resize(rows.count);
    std::iota(order.begin(), order.end(), 0);
    if (sortColumn_ < 0 || sortColumn_ >= std::ssize(rows.columns)) return;
    if (const FigureRows::Column& column = rows.columns[sortColumn_]; column.number)
      sortBy(column.number);
    else
      sortBy(column.text);
  }

  std::vector<int64_t> largest_;
  int sortColumn_ = -1;
  Qt::SortOrder direction_ = Qt::AscendingOrder;
};

FigureTable::FigureTable(const QString& name) : rows_(new RowModel(this)) {
  setObjectName(name);
  setModel(rows_);
  setItemDelegate(new BarDelegate(this));
  setFrameShape(QFrame::NoFrame);
  setShowGrid(false);
  setWordWrap(false);
  setTextElideMode(Qt::ElideMiddle);
  setAlternatingRowColors(true);
  setTabKeyNavigation(false);
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  setHorizontalScrollMode(ScrollPerPixel);
  verticalHeader()->hide();
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
  horizontalHeader()->setSortIndicatorClearable(true);
  horizontalHeader()->setStretchLastSection(true);
  setSortingEnabled(true);
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& chosen) {
    if (!syncing_ && !chosen.isEmpty() && rows_->rows.entities)
      emit picked(rows_->rows.entities(rows_->order[chosen.front().top()]));
  });
}

void FigureTable::setRows(FigureRows rows) {
  const bool sameColumns = rows.columns.size() == rows_->rows.columns.size();
  rows_->setRows(std::move(rows));
  const std::vector<FigureRows::Column>& columns = rows_->rows.columns;
  for (int column = 0; column < std::ssize(columns) && !sameColumns; ++column)
    setColumnWidth(column, columns[column].characters * fontMetrics().averageCharWidth() + 16);
}

void FigureTable::showRow(std::optional<int> row) {
  const QScopedValueRollback syncing(syncing_, true);
  if (!row) return clearSelection();
  const auto place = static_cast<int>(std::ranges::find(rows_->order, *row) - rows_->order.begin());
  setCurrentIndex(rows_->index(place, 0));
}

}  // namespace flatlens
