#pragma once

#include <functional>

#include <QDialog>
#include <QTimer>

#include "views/document/workbench.h"

class QCheckBox;
class QComboBox;
class QDialogButtonBox;
class QFormLayout;
class QLineEdit;
class QListWidget;
class QStringListModel;

namespace flatlens {

/// A dialog whose fields make edits. While they are filled in, it tries the edits on a copy, and shows what they would
/// do, which problems they would cause, or why they are refused. It deletes itself when it closes.
class EditForm : public QDialog {
  Q_OBJECT

 public:
  /// Gives no edits while there is nothing to change. It may fail, which shows as a refusal.
  using Composer = std::function<std::vector<Edit>()>;

  EditForm(Workbench& workbench, Document& document, const QString& title, const QString& button = "Apply");

  // Each field's object name is its label.
  QLineEdit* addLine(const QString& label, const QString& text, const QString& placeholder = {});
  QComboBox* addChoice(const QString& label, const QStringList& choices, const QString& current);
  QCheckBox* addCheck(const QString& label, bool checked);
  /// A line with a button that browses.
  QLineEdit* addFile(const QString& label, const QString& filter);
  /// A searchable list of the subgraph's tensors; `chosenTensor` reads it.
  QComboBox* addTensor(const QString& label, TensorRef current);
  /// As many such lists as the user fills in. The result gives their references.
  std::function<std::vector<std::string>()> addTensors(const QString& label, SubgraphId subgraph,
                                                       const std::vector<TensorId>& current);
  void addHint(const QString& text);
  /// A changed text becomes the last word of the edit.
  void addLineForEdit(const QString& label, std::string_view text, const Edit& start);
  void addCheckForEdit(const QString& label, bool checked, const Edit& edit);

  /// Shows the dialog without blocking. Accepting it applies the edits, or else hands their result to `deliver`.
  /// The edits of `compose` follow those of the fields that stand for one.
  void start(const Composer& compose = {}, std::function<void(const ModelPtr&)> deliver = {});
  void accept() override;

 private:
  struct Line {
    QString icon;
    QString text;
  };

  template <typename Field>
  Field* addField(const QString& label, Field* field);
  QComboBox* makeTensorBox(TensorRef current);
  std::vector<Edit> compose() const;
  void noteChange();
  void preview();
  void showLines(const std::vector<Line>& lines, bool acceptable);

  Workbench& workbench_;
  Document& document_;
  QFormLayout* fields_;
  QListWidget* outcome_;
  QDialogButtonBox* buttons_;
  QStringListModel* tensors_ = nullptr;
  std::vector<Composer> composers_;
  std::function<void(const ModelPtr&)> deliver_;
  QTimer pause_;
  Job job_;
};

/// The reference that a list of `EditForm::addTensor` shows, or whatever was typed; "none" when it is empty.
std::string chosenTensor(const QComboBox& box);
std::string typedText(const QLineEdit& line);

/// Applies all, or none when one is refused, which is then shown.
bool applyAll(Document& document, const std::vector<Edit>& edits);

}  // namespace flatlens
