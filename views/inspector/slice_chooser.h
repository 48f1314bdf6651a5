#pragma once

#include <QWidget>

#include "views/inspector/slice.h"

class QComboBox;
class QSpinBox;

namespace flatlens {

/// The cursor's index along each axis, and the axes that run down and across.
class SliceChooser : public QWidget {
  Q_OBJECT

 public:
  SliceChooser();

  void setSlice(const Slice& slice);

 signals:
  void chosen(const flatlens::Slice& slice);

 private:
  void rebuild();
  void chooseAxis(int Slice::*role, int Slice::*other, int axis);

  Slice slice_;
  std::vector<QSpinBox*> indices_;
  QComboBox* rows_;
  QComboBox* columns_;
  QWidget* axes_;
};

}  // namespace flatlens
