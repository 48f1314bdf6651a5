#pragma once

#include <QWidget>

#include "views/diff/comparison_state.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QListView;
class QMenu;

namespace flatlens {

class ChangeModel;

/// The changes, filtered by kind and by text.
class ChangeList : public QWidget {
  Q_OBJECT

 public:
  explicit ChangeList(ComparisonState& state);

  /// To the next change for 1 and the previous for -1, going round at the ends.
  void step(int direction);

 private:
  QMenu* makeKindMenu();
  void refilter();
  void followSelection();

  ComparisonState& state_;
  ChangeModel* model_;
  QLineEdit* filter_;
  QListView* list_;
  QLabel* count_;
  QCheckBox* showsRoutine_ = nullptr;
};

}  // namespace flatlens
