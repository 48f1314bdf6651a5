#pragma once

#include <memory>
#include <string>

#include <QPaintDevice>
#include <QSize>

namespace flatlens {

/// Takes what the graph's painter draws: plain colours and upright text. QSvgGenerator repeats the whole state for
/// every shape, which makes a graph five times the size, and keeps only six digits of a tall graph's coordinates.
class SvgDevice : public QPaintDevice {
 public:
  SvgDevice(QSize size, const QString& title);
  ~SvgDevice() override;

  /// The `svg` element, once the painter has ended.
  std::string takeElement();

  QPaintEngine* paintEngine() const override;

 protected:
  int metric(PaintDeviceMetric metric) const override;

 private:
  class Engine;

  QSize size_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace flatlens
