#pragma once

#include <QAbstractListModel>
#include <QCache>
#include <QList>
#include <QPixmap>

#include "core/tools/evaluate/evaluation.h"
#include "views/document/jobs.h"

namespace flatlens {

/// Samples with their pictures, which are read as they come into view.
class GalleryModel : public QAbstractListModel {
 public:
  static constexpr int pictureSide = 128;

  GalleryModel(Jobs& jobs, QObject* parent) : QAbstractListModel(parent), jobs_(jobs) {}

  void show(std::shared_ptr<const Evaluation> evaluation, std::vector<SampleOutcome> outcomes);
  const SampleOutcome& at(const QModelIndex& index) const { return outcomes_[index.row()]; }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(outcomes_.size());
  }
  QVariant data(const QModelIndex& index, int role) const override;

 private:
  QString caption(const SampleOutcome& outcome) const;
  void loadNext();

  Jobs& jobs_;
  std::shared_ptr<const Evaluation> evaluation_;
  std::vector<SampleOutcome> outcomes_;
  QCache<int, QPixmap> pictures_{600};
  mutable QList<int> wanted_;  ///< rows, the most recent last
  Job job_;
};

}  // namespace flatlens
