#pragma once

#include <QWidget>

#include "views/document/jobs.h"
#include "views/inspector/shown_values.h"
#include "views/inspector/slice.h"

class QCheckBox;
class QLabel;
class QStackedWidget;
class QTabBar;

namespace flatlens {

class HistogramView;
class ImageView;
class SliceChooser;
class StatisticsView;
class ValueGrid;

/// Every view of one tensor's values. All that grows with the tensor is worked out on another thread.
class TensorView : public QWidget {
  Q_OBJECT

 public:
  explicit TensorView(Jobs& jobs);

  /// The slice stays while the shape does. Null lets go of the values.
  void setValues(ShownValuesPtr values);
  const ShownValuesPtr& values() const { return values_; }
  void goToElement(int64_t element);
  ValueGrid& grid() const { return *grid_; }

 protected:
  void changeEvent(QEvent* event) override;

 private:
  enum Tab : uint8_t { Grid, HeatMap, Tiles, Picture, Distribution };

  void setSlice(const Slice& slice);
  void showTab();
  void summarise();
  void drawImages(bool evenIfDrawn);
  void findNextNonFinite();
  void describe(const QString& hovered);

  Jobs& jobs_;
  ShownValuesPtr values_;
  Slice slice_;
  std::optional<TensorStatistics> statistics_;
  QTabBar* tabs_;
  SliceChooser* chooser_;
  QCheckBox* logarithmic_;
  QStackedWidget* stack_;
  ValueGrid* grid_;
  ImageView* image_;
  HistogramView* histogram_;
  StatisticsView* summary_;
  QLabel* readout_;
  Job summarising_;
  Job drawing_;
  Job finding_;
};

}  // namespace flatlens
