#pragma once

#include "views/document/document_panel.h"
#include "views/inspector/shown_values.h"

class QComboBox;
class QLabel;
class QToolButton;

namespace flatlens {

class TensorView;

/// The values of the selected tensor, constant or computed. For an operator, its output, or before a run its weights.
class InspectorPanel : public DocumentPanel {
  Q_OBJECT

 public:
  explicit InspectorPanel(Workbench& workbench);

  QSize sizeHint() const override { return {600, fontMetrics().height() * 23}; }

 protected:
  void refresh() override;
  void documentReplaced() override;

 private:
  /// What the values on show, or on their way, are made from.
  struct Source {
    ModelPtr model;
    TensorRef tensor;
    ArrayPtr computed;
    bool wantsReal = true;
    bool operator==(const Source&) const = default;
  };

  void build();
  void followSelection();
  void showValues(ShownValuesPtr values);
  void showMessage(const QString& message);
  InspectedElement elementAt(int64_t index) const;
  const ElementEditor* editorFor(int64_t index) const;
  void showElementMenu(QPoint position);
  void save();

  std::optional<TensorRef> target_;
  std::optional<int64_t> wantedElement_;
  bool followsSelection_ = true;
  Source source_;
  Job loading_;
  QLabel* name_ = nullptr;
  QLabel* facts_ = nullptr;
  QComboBox* form_ = nullptr;
  QToolButton* save_ = nullptr;
  QLabel* message_ = nullptr;
  TensorView* view_ = nullptr;
};

void installInspector(Workbench& workbench);

}  // namespace flatlens
