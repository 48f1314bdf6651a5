#pragma once

#include <functional>

#include <QAbstractTableModel>

#include "core/base/progress.h"
#include "views/document/document.h"

namespace flatlens {

/// What the cells of a table are computed from. It is immutable, so another thread can sort and filter it.
struct TableSource {
  ModelPtr model;
  RunTimes runTimes;
  std::set<TensorRef> inputs;
  std::set<TensorRef> outputs;

  TableSource(ModelPtr snapshot, RunTimes times);
};

struct TableColumn {
  QString title;
  int characters = 10;  ///< its width at first
  std::function<QString(const TableSource&, const EntityRef&)> text;
  /// For a column that sorts by number.
  std::function<double(const TableSource&, const EntityRef&)> number;
};

enum class TableKind : uint8_t { Operators, Tensors };

/// The first two are the subgraph and the index.
const std::vector<TableColumn>& tableColumns(TableKind kind);

struct TableQuery {
  TableKind kind = TableKind::Operators;
  SubgraphId subgraph;  ///< "none" for all
  QString filter;       ///< words, each of which some cell must contain
  int sortColumn = -1;
  Qt::SortOrder order = Qt::AscendingOrder;
  bool operator==(const TableQuery&) const = default;
};

struct TableRows {
  std::shared_ptr<const TableSource> source;
  std::vector<EntityRef> entities;
  int64_t unfiltered = 0;
};

TableRows queryRows(std::shared_ptr<const TableSource> source, const TableQuery& query, const Progress& progress = {});

class EntityTableModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  EntityTableModel(TableKind kind, QObject* parent) : QAbstractTableModel(parent), columns_(tableColumns(kind)) {}

  void setRows(TableRows rows);
  const TableRows& rows() const { return rows_; }

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  const std::vector<TableColumn>& columns_;
  TableRows rows_;
};

}  // namespace flatlens
