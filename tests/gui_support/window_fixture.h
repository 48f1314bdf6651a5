#pragma once

#include <functional>

#include <QTemporaryDir>
#include <QTimer>

#include "app/gui/main_window.h"

namespace flatlens::test {

/// The real window with every feature, on show, with fresh settings.
class WindowFixture {
 public:
  WindowFixture();

  gui::MainWindow& window() { return *window_; }
  /// Closes the window and starts another on the same settings.
  void restart();

  /// Saves the model in a temporary folder and returns the path.
  QString write(const Model& model, const QString& name = "model.tflite") const;
  QString pathOf(const QString& name) const { return folder_.filePath(name); }
  /// These wait until the document is in front.
  Document& open(const QString& path);
  Document& open(const Model& model, const QString& name = "model.tflite") { return open(write(model, name)); }
  void drop(const QStringList& paths);

  /// The menu item whose text starts so, without "&". Fails when there is none.
  QAction& action(const QString& text);
  /// Shows the dock, lets it refresh, and returns its content.
  QWidget& panel(const QString& id);
  /// Until no job runs and all panels have refreshed.
  void settle();

  /// Fails when there is no such widget.
  template <typename Widget>
  Widget& find(const QString& objectName = {}) {
    auto* widget = window_->findChild<Widget*>(objectName);
    require(widget != nullptr, "there is no widget named '{}'", objectName.toStdString());
    return *widget;
  }

 private:
  QTemporaryDir folder_;
  std::unique_ptr<gui::MainWindow> window_;
};

/// While it lives, presses these buttons, in turn, in the message boxes that appear.
class BoxAnswers {
 public:
  explicit BoxAnswers(QStringList buttons);

  /// The texts of the boxes so far.
  const QStringList& seen() const { return seen_; }

 private:
  QStringList buttons_;
  QStringList seen_;
  QTimer timer_;
};

/// "main": x, then ADD with the constant "bias" (1, 2, 3, 4), then a WHILE over "cond" and "body".
Model loopModel();

}  // namespace flatlens::test
