#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <QWidget>

namespace flatlens {

/// Choices as points, with what each costs across and what it gives upward. A click or the arrow keys choose one.
class TradeOffChart : public QWidget {
  Q_OBJECT

 public:
  struct Axis {
    QString title;
    std::function<QString(double)> format;
  };
  struct Point {
    QPointF place;
    QString label;
    bool isRuledOut = false;  ///< it is drawn hollow
  };

  TradeOffChart(Axis across, Axis upward);

  /// With `isCurve` they are joined in order, and only the chosen one is labelled.
  void setPoints(std::vector<Point> points, bool isCurve);
  void setUpwardAxis(Axis axis) { upward_ = std::move(axis); }
  /// A level line, such as a budget.
  void setLimit(std::optional<double> level);
  void choose(int index);
  int chosen() const { return chosen_; }
  QSize minimumSizeHint() const override { return {220, 130}; }

 signals:
  void chosenChanged();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QRectF plot() const;
  QRectF range() const;
  QPointF toPixels(QPointF place) const;
  void paintAxes(QPainter& painter) const;

  Axis across_, upward_;
  std::vector<Point> points_;
  std::optional<double> limit_;
  bool isCurve_ = false;
  int chosen_ = -1;
};

}  // namespace flatlens
