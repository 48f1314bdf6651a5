#include "views/document/reloading.h"

#include <QFileInfo>
#include <QLabel>
#include <QPainter>
#include <QPointer>
#include <QPushButton>

#include "core/base/mapped_files.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {

FileWatch::FileWatch(Document& document) : QObject(&document), document_(document) {
  // A converter writes its file in many steps, so the check waits until they stop.
  quiet_.setSingleShot(true);
  quiet_.setInterval(300);
  connect(&watcher_, &QFileSystemWatcher::fileChanged, &quiet_, qOverload<>(&QTimer::start));
  connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, [this] {
    if (!quiet_.isActive()) quiet_.start();
  });
  connect(&quiet_, &QTimer::timeout, this, &FileWatch::check);
  connect(&document, &Document::saved, this, &FileWatch::start);
  start();
}

FileWatch::Stamp FileWatch::stamp() const {
  const QFileInfo info(fileOfModel(document_.path()));
  return info.exists() ? Stamp(info.fileTime(QFile::FileModificationTime), info.size()) : known_;
}

bool FileWatch::hasChanged() const { return stamp() != known_; }

void FileWatch::start() {
  paused_ = false;
  if (const QStringList old = watcher_.files() + watcher_.directories(); !old.isEmpty()) watcher_.removePaths(old);
  if (document_.path().isEmpty()) return;
  announced_ = known_ = stamp();
  // The folder too, since a file that is deleted and made again leaves the watch.
  const QString file = fileOfModel(document_.path());
  watcher_.addPaths({file, QFileInfo(file).absolutePath()});
}

void FileWatch::check() {
  const QString file = fileOfModel(document_.path());
  if (watcher_.files().isEmpty() && QFileInfo::exists(file)) watcher_.addPath(file);
  if (anyMappedFileChanged()) emit document_.valuesChanged();
  if (!paused_ && std::exchange(announced_, stamp()) != announced_ && hasChanged()) emit changed();
}

ReloadBanner::ReloadBanner(Workbench& workbench, Document& document) {
  auto* reload = new QPushButton(themedIcon("reload"), "Reload");
  auto* ignore = new QPushButton("Ignore");
  reload->setObjectName("reload");
  QLabel* text = plainLabel("Another program has changed this file.");
  text->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  layRow(this, {{text, 1}, reload, ignore}, -1, {12, 6, 8, 6});
  hide();
  connect(new FileWatch(document), &FileWatch::changed, this, &QWidget::show);
  connect(&document, &Document::saved, this, &QWidget::hide);
  connect(ignore, &QPushButton::clicked, this, &QWidget::hide);
  connect(reload, &QPushButton::clicked, this, [&workbench, &document] {
    // Reloading destroys this button.
    QTimer::singleShot(0, &workbench, [&workbench, stale = QPointer(&document)] {
      if (stale) attempt(&workbench, "Reload failed.", [&] { reloadDocument(workbench, *stale); });
    });
  });
}

void ReloadBanner::paintEvent(QPaintEvent* /*event*/) {
  QPainter(this).fillRect(rect(), blend(palette().base().color(), QColor(0xf0b429), 0.22));
}

void reloadDocument(Workbench& workbench, Document& document) {
  if (document.path().isEmpty()) return workbench.showStatus("This model has no file to reload.");
  if (document.isModified() && askUser(&workbench, QString("Reload %1?").arg(document.title()),
                                       "The edits that are not saved will be lost.", {"Reload"}) != 0)
    return;
  ModelFile file;
  const auto read = [&file, path = document.path().toStdString()](const Progress& progress) {
    file = openModelFile(path);
    progress.throwIfCancelled();
  };
  if (!Jobs::wait(&workbench, "Reloading " + document.title(), read)) return;
  workbench.showDocument(document);
  const SubgraphId subgraph = document.currentSubgraph();
  const GraphView* former = workbench.currentGraphView();
  const std::optional<GraphViewport> viewport = former ? std::optional(former->viewport()) : std::nullopt;
  Document& fresh = workbench.addDocument(std::make_unique<Document>(std::move(file), document.path()));
  workbench.discardDocument(document);
  fresh.scrollTo(subgraph);
  if (viewport && fresh.currentSubgraph() == subgraph) emit fresh.viewportRequested(*viewport);
}

}  // namespace flatlens
