#pragma once

#include <QScrollArea>

#include "core/analysis/tensor_statistics.h"

namespace flatlens {

class StatisticsView : public QScrollArea {
  Q_OBJECT

 public:
  StatisticsView();

  /// Without statistics, only the count.
  void showStatistics(const Array& stored, const std::optional<TensorStatistics>& statistics);

 signals:
  void nonFiniteClicked();

 private:
  void setRow(const QString& name, const QString& text);
};

}  // namespace flatlens
