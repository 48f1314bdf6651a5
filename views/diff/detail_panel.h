#pragma once

#include <QWidget>

#include "views/diff/comparison_state.h"
#include "views/document/jobs.h"

class QComboBox;
class QLabel;
class QTreeWidget;

namespace flatlens {

class ValuePlot;

/// The selection's properties on both sides, and plots of its weights and activations.
class DetailPanel : public QWidget {
  Q_OBJECT

 public:
  DetailPanel(ComparisonState& state, Jobs& jobs);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  struct Plottable {
    Both<TensorRef> tensors;
    Both<ArrayPtr> activations;  ///< null for weights
  };

  void refresh();
  void fillTable();
  void addRow(const QString& name, const Both<std::optional<std::string>>& values, bool differs);
  void addErrorRows(const TensorError& tensor);
  void offerPlot(const QString& title, TensorRef tensorOfB);
  void plot();

  ComparisonState& state_;
  Jobs& jobs_;
  QLabel* title_;
  QTreeWidget* table_;
  QWidget* plots_;
  QComboBox* choice_;
  ValuePlot* plot_;
  std::vector<Plottable> plottables_;
  Job job_;
};

}  // namespace flatlens
