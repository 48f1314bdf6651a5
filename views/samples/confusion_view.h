#pragma once

#include <QAbstractTableModel>

#include "core/tools/evaluate/evaluation.h"

namespace flatlens {

/// True classes downward, and chosen ones across.
class ConfusionModel : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  /// May be null.
  void show(std::shared_ptr<const Evaluation> evaluation, size_t model);
  std::pair<int64_t, int64_t> cellOf(const QModelIndex& index) const {
    return {classes_[index.row()], classes_[index.column()]};
  }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(classes_.size());
  }
  int columnCount(const QModelIndex& parent) const override { return rowCount(parent); }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  std::shared_ptr<const Evaluation> evaluation_;
  const Confusion* confusion_ = nullptr;
  std::map<int64_t, ClassRates> rates_;
  std::vector<int64_t> classes_;
};

}  // namespace flatlens
