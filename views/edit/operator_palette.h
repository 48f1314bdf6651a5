#pragma once

#include <functional>

#include <QDialog>

#include "core/model/model.h"

class QLineEdit;
class QTreeWidget;

namespace flatlens {

/// A searchable list of the operator types that a format has. It deletes itself when it closes.
class OperatorPalette : public QDialog {
  Q_OBJECT

 public:
  using Chosen = std::function<void(const std::string& type)>;

  /// Shows it without blocking.
  static void choose(QWidget* parent, const QString& title, const Format* format, Chosen chosen);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  OperatorPalette(QWidget* parent, const Format* format);
  void fill();

  const Format* format_;
  QLineEdit* search_;
  QTreeWidget* list_;
};

}  // namespace flatlens
