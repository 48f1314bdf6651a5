#pragma once

#include <functional>
#include <optional>

#include <QTableView>

#include "core/model/entity.h"

namespace flatlens {

/// Rows whose cells are made when they are looked at.
struct FigureRows {
  struct Column {
    QString title;
    int characters = 12;  ///< its width at first
    /// One of these two is set.
    std::function<QString(int row)> text;
    std::function<int64_t(int row)> number;
    bool hasBars = true;  ///< behind its numbers, in proportion to the largest
  };

  int count = 0;
  std::vector<Column> columns;
  /// What a row stands for in the graph; may be unset.
  std::function<std::vector<EntityRef>(int row)> entities;
};

/// A click on a heading sorts it.
class FigureTable : public QTableView {
  Q_OBJECT

 public:
  explicit FigureTable(const QString& name);

  void setRows(FigureRows rows);
  /// Selects the row that was given at that place, or none, without `picked`.
  void showRow(std::optional<int> row);

 signals:
  void picked(const std::vector<flatlens::EntityRef>& entities);

 private:
  class RowModel;

  RowModel* rows_;
  bool syncing_ = false;
};

}  // namespace flatlens
