#pragma once

#include <functional>

#include <QAbstractTableModel>
#include <QTableView>

#include "views/inspector/shown_values.h"
#include "views/inspector/slice.h"

namespace flatlens {

/// The page of a slice that holds its cursor. A table view keeps a record for each row, so it cannot have them all.
class GridModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  static constexpr int pageSize = 100'000;

  using QAbstractTableModel::QAbstractTableModel;

  void show(ShownValuesPtr values, const Slice& slice);
  void setEditable(bool editable) { editable_ = editable; }
  const ShownValuesPtr& values() const { return values_; }
  QModelIndex cursorCell() const;
  int64_t element(const QModelIndex& cell) const;

  int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : page_.height(); }
  int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : page_.width(); }
  QVariant data(const QModelIndex& cell, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  Qt::ItemFlags flags(const QModelIndex& cell) const override;
  bool setData(const QModelIndex& cell, const QVariant& value, int role) override;

 signals:
  void edited(qint64 element, const QString& text);

 private:
  ShownValuesPtr values_;
  Slice slice_;
  QRect page_;
  bool editable_ = false;
};

class ValueGrid : public QTableView {
  Q_OBJECT

 public:
  ValueGrid();

  GridModel& cells() const { return *cells_; }
  void showSlice(ShownValuesPtr values, const Slice& slice);
  /// The selected rectangle, with tabs between exact values.
  void copySelection() const;

  /// It would format every cell of the column for each letter typed.
  void keyboardSearch(const QString& /*text*/) override {}

 signals:
  void cursorMoved(qint64 element);

 protected:
  bool event(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

 private:
  GridModel* cells_;
  bool placing_ = false;
};

}  // namespace flatlens
