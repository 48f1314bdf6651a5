#include "views/inspector/slice_chooser.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QSpinBox>

#include "views/document/plain_text.h"
#include "views/theme/widgets.h"

namespace flatlens {

SliceChooser::SliceChooser() : rows_(new QComboBox), columns_(new QComboBox), axes_(new QWidget) {
  rows_->setObjectName("rowAxis");
  columns_->setObjectName("columnAxis");
  QLayout* axes = layRow(axes_, {}, -1, {10, 0, 0, 0});
  for (const auto& [caption, box] : {std::pair{"Down", rows_}, {"Across", columns_}}) {
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    box->setAccessibleName(caption);
    axes->addWidget(mutedLabel(caption));
    axes->addWidget(box);
  }
  layRow(this, {mutedLabel("Index"), axes_}, 4)->addStretch();
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  connect(rows_, &QComboBox::activated, this,
          [this](int item) { chooseAxis(&Slice::rowAxis, &Slice::columnAxis, item - 1); });
  connect(columns_, &QComboBox::activated, this,
          [this](int item) { chooseAxis(&Slice::columnAxis, &Slice::rowAxis, item - 1); });
}

void SliceChooser::setSlice(const Slice& slice) {
  if (std::exchange(slice_, slice).shape != slice.shape) rebuild();
  for (size_t axis = 0; axis < indices_.size(); ++axis) {
    const QSignalBlocker quiet(indices_[axis]);
    if (indices_[axis]->value() != slice_.cursor[axis]) indices_[axis]->setValue(slice_.cursor[axis]);
  }
  rows_->setCurrentIndex(slice_.rowAxis + 1);
  columns_->setCurrentIndex(slice_.columnAxis + 1);
}

void SliceChooser::rebuild() {
  qDeleteAll(std::exchange(indices_, {}));
  QStringList axisNames{"none"};
  for (int axis = 0; axis < std::ssize(slice_.shape); ++axis) {
    const int size = slice_.shape[axis];
    axisNames.append(QString("axis %1 (%2)").arg(axis).arg(size));
    auto* index = new QSpinBox;
    index->setObjectName(QString("index%1").arg(axis));
    index->setToolTip(QString("Axis %1, from 0 to %2").arg(axis).arg(size - 1));
    index->setAccessibleName(index->toolTip());
    index->setRange(0, std::max(size - 1, 0));
    index->setEnabled(size > 1);
    connect(index, &QSpinBox::valueChanged, this, [this, axis](int position) {
      slice_.move(axis, position);
      emit chosen(Slice(slice_));
    });
    static_cast<QHBoxLayout*>(layout())->insertWidget(axis + 1, index);
    indices_.push_back(index);
  }
  for (QComboBox* box : {rows_, columns_}) {
    box->clear();
    box->addItems(axisNames);
  }
  axes_->setVisible(std::ranges::count_if(slice_.shape, [](int32_t size) { return size > 1; }) > 1);
}

void SliceChooser::chooseAxis(int Slice::*role, int Slice::*other, int axis) {
  if (slice_.*other == axis) slice_.*other = slice_.*role;
  slice_.*role = axis;
  emit chosen(Slice(slice_));
}

}  // namespace flatlens
