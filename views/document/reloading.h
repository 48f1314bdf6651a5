#pragma once

#include <QDateTime>
#include <QFileSystemWatcher>
#include <QTimer>
#include <QWidget>

#include "views/document/workbench.h"

namespace flatlens {

/// Notices when another program writes a document's file. It is a child of that document.
class FileWatch : public QObject {
  Q_OBJECT

 public:
  explicit FileWatch(Document& document);

  /// Since the document was opened or saved. A file that is gone has not changed: there is nothing to lose or load.
  bool hasChanged() const;
  /// Until `start`, which takes the file as it then is. For a save of another model in the same file.
  void pause() { paused_ = true; }
  void start();

 signals:
  void changed();

 private:
  using Stamp = std::pair<QDateTime, qint64>;

  Stamp stamp() const;
  void check();

  Document& document_;
  QFileSystemWatcher watcher_;
  QTimer quiet_;
  Stamp known_;
  Stamp announced_;
  bool paused_ = false;
};

/// Offers to reload when the file changes. It is hidden until then.
class ReloadBanner : public QWidget {
  Q_OBJECT

 public:
  ReloadBanner(Workbench& workbench, Document& document);

 protected:
  void paintEvent(QPaintEvent* event) override;
};

/// Replaces the document with what its file holds now, in the same view. It asks first when that loses edits.
/// Fails, and keeps the document, when the file cannot be read.
void reloadDocument(Workbench& workbench, Document& document);

}  // namespace flatlens
