#pragma once

#include "views/debug/session_panel.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QTreeWidget;

namespace flatlens {

/// Chooses the signature and each input's source, shows the input as the model gets it, and the top classes.
class InputsPanel : public SessionPanel {
  Q_OBJECT

 public:
  explicit InputsPanel(Workbench& workbench);

  /// Gives the files to `input`, or each to the first input it fits, and runs anew. More files than inputs make a
  /// sequence of invocations.
  void feed(const QStringList& paths, std::optional<TensorRef> input = {});

 private:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void documentReplaced() override;
  void refresh() override;
  /// The inputs of each invocation, after asking what the model does not state. Empty when the user cancels.
  std::vector<RunInputs> readFiles(RunInputs inputs, const QStringList& paths, std::optional<TensorRef> input);
  void refreshInputs();
  void refreshPreview();
  /// False after showing why the change is refused.
  bool changeInputs(const std::function<void(RunInputs&)>& change);
  void applyPictureOptions();
  void askForValues(TensorRef input);
  void chooseLabels();
  std::optional<TensorRef> currentInput() const;

  QComboBox* signature_;
  QTreeWidget* list_;
  QLabel* preview_;
  QLabel* notes_;
  QWidget* pictureOptions_;
  QLineEdit* mean_;
  QLineEdit* deviation_;
  QCheckBox* bgr_;
  QTreeWidget* classes_;
  std::vector<Port> ports_;
  bool inputsStale_ = true;
  Job previewJob_;
};

}  // namespace flatlens
