#pragma once

#include <QPointer>
#include <QTimer>
#include <QWidget>

#include "views/document/workbench.h"

class QDockWidget;

namespace flatlens {

/// A dock's content that follows the current document. Changes are gathered into one `refresh`, which is put off while
/// the panel is hidden or behind another tab.
class DocumentPanel : public QWidget {
  Q_OBJECT

 public:
  explicit DocumentPanel(Workbench& workbench);

  /// Asks for a refresh. Another document, another target and `Document::modelChanged` do so by themselves.
  void invalidate();
  /// Does a refresh that is due at once, on show or not.
  void refreshNow();

 protected:
  Workbench& workbench() const { return workbench_; }
  /// May be null.
  Document* document() const { return document_; }

  /// Call these in the constructor, as in `refreshOn(&Document::selectionChanged)`. They hold for whichever document
  /// is current.
  template <typename Signal>
  void refreshOn(Signal signal) {
    listenTo(signal, [this] { invalidate(); });
  }
  template <typename Signal, typename Slot>
  void listenTo(Signal signal, Slot slot) {
    subscriptions_.emplace_back([this, signal, slot] { connect(document_, signal, connections_.get(), slot); });
    if (document_) subscriptions_.back()();
  }

  /// An exception goes to the status bar.
  virtual void refresh() = 0;
  /// Called at once, also on a hidden panel: the place to let go of the former document's data.
  virtual void documentReplaced() {}

  void showEvent(QShowEvent* event) override;

 private:
  void follow(Document* document);
  void refreshIfOnShow();
  QDockWidget* dock() const;

  Workbench& workbench_;
  QPointer<Document> document_;
  std::vector<std::function<void()>> subscriptions_;
  std::unique_ptr<QObject> connections_ = std::make_unique<QObject>();
  QTimer timer_;
  bool stale_ = true;
};

}  // namespace flatlens
