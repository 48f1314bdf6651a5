#pragma once

#include <QDialog>

#include "core/tools/convert/conversion.h"
#include "views/document/workbench.h"

class QComboBox;
class QPlainTextEdit;

namespace flatlens {

/// File > Convert: at once to a format of the same dialect, and else by the dialog.
void installConversion(Workbench& workbench);

class EndList;

/// Asks for the inputs and outputs, and opens the converted model as a new document. It stays open, with the
/// reason, when the conversion fails.
class ConversionDialog : public QDialog {
  Q_OBJECT

 public:
  ConversionDialog(Workbench& workbench, const Document& document);

  void accept() override;

 private:
  ConversionEnds chosenEnds() const;

  Workbench& workbench_;
  ModelPtr graph_;
  QString stem_;
  EndList* inputs_;
  EndList* outputs_;
  QComboBox* format_;
  QPlainTextEdit* failure_;
};

}  // namespace flatlens
