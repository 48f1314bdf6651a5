#pragma once

#include <QAbstractListModel>
#include <QStyledItemDelegate>

#include "core/model/entity.h"
#include "core/model/model.h"

namespace flatlens {

/// Search hits. Rows are handed to the view a page at a time, since a list view lays out every row it has.
class HitList : public QAbstractListModel {
  Q_OBJECT

 public:
  static constexpr int detailRole = Qt::UserRole;

  using QAbstractListModel::QAbstractListModel;

  void setHits(ModelPtr model, std::vector<EntityRef> hits);
  const std::vector<EntityRef>& hits() const { return hits_; }
  /// Fetches rows up to that one.
  QModelIndex reach(int row);

  int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : fetched_; }
  QVariant data(const QModelIndex& index, int role) const override;
  bool canFetchMore(const QModelIndex& parent) const override;
  void fetchMore(const QModelIndex& parent) override;

 private:
  ModelPtr model_;
  std::vector<EntityRef> hits_;
  int fetched_ = 0;
};

/// An icon, a title, and the detail below it.
class HitDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

}  // namespace flatlens
