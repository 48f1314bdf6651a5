#pragma once

#include <QWidget>

#include "core/analysis/tensor_statistics.h"
#include "core/tools/diff/pairing.h"

namespace flatlens {

/// Two arrays of one layout, reduced to what can be painted.
struct ValuePlotData {
  /// With `isPicture`, the first two axes longer than 1 are the map's; otherwise the first, and all others together.
  ValuePlotData(const Both<RealValues>& values, bool isPicture, const Progress& progress = {});

  Both<Histogram> histograms;  ///< over the same range
  QSize size;                  ///< of the map
  std::vector<double> map;     ///< by rows: of the elements in each cell, the B − A farthest from zero
  double largest = 0;          ///< of the finite ones
};

/// Overlaid histograms above a heat map of the difference.
class ValuePlot : public QWidget {
  Q_OBJECT

 public:
  void setData(std::optional<ValuePlotData> data);
  const std::optional<ValuePlotData>& data() const { return data_; }

  QSize minimumSizeHint() const override { return {200, 220}; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void paintHistograms(QPainter& painter, const QRectF& area) const;
  void paintMap(QPainter& painter, const QRectF& area) const;

  std::optional<ValuePlotData> data_;
};

}  // namespace flatlens
