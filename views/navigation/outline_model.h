#pragma once

#include <QAbstractItemModel>

#include "core/model/name_groups.h"

namespace flatlens {

/// One subgraph's groups and operators, each group's members in the order of execution.
struct Outline {
  /// A group's index, or an operator.
  struct Member {
    int group = -1;
    OperatorId op;
  };

  Outline(ModelPtr snapshot, SubgraphId id);

  ModelPtr model;
  SubgraphId subgraph;
  NameGroups groups;
  std::vector<std::vector<Member>> members;  ///< by group
  std::vector<int> groupRows;
  std::vector<int> operatorRows;  ///< by id
};

/// An index's internal id is the group that it is a member of.
class OutlineModel : public QAbstractItemModel {
  Q_OBJECT

 public:
  using QAbstractItemModel::QAbstractItemModel;

  void setOutline(std::shared_ptr<const Outline> outline);
  const Outline* outline() const { return outline_.get(); }
  Outline::Member member(const QModelIndex& index) const;
  /// These give an invalid index for what is not there.
  QModelIndex groupIndex(int group) const;
  QModelIndex operatorIndex(OperatorRef op) const;

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& /*parent*/ = {}) const override { return 2; }
  QVariant data(const QModelIndex& index, int role) const override;

 private:
  std::shared_ptr<const Outline> outline_;
};

}  // namespace flatlens
