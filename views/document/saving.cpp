#include "views/document/saving.h"

#include <QDir>
#include <QPointer>

#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/document/reloading.h"

namespace flatlens {
namespace {

/// A field applies what was typed when it loses the focus, and a shortcut leaves the focus where it is.
void commitTyping(const Workbench& workbench) {
  const QPointer<QWidget> focused = workbench.focusWidget();
  if (focused) focused->clearFocus();
  if (focused) focused->setFocus();
}

bool liesInLiteRtLm(const Document& document) {
  const ModelSource& source = sourceOf(document.file());
  return source.container.packaging == Packaging::LiteRtLm &&
         isSameModel(fileOfModel(document.path()), toQt(source.file));
}

/// Pairs of a dialog's filter and its suffix.
QList<std::pair<QString, QString>> saveFilters(const Document& document) {
  const Format& format = *document.model()->format;
  const QString suffix = toQt(format.extensions.front().substr(1));
  QList<std::pair<QString, QString>> filters{{fileFilter("Models", format.extensions), suffix}};
  const bool isInZip = sourceOf(document.file()).container.packaging == Packaging::Zip;
  for (Wrapper wrapper : allWrappers()) {
    std::ranges::copy(wrapper.rareExtensions, std::back_inserter(wrapper.extensions));
    if (wrapper.isText() ? format.write != nullptr : isInZip && wrapper.packaging == Packaging::Zip)
      filters.emplaceBack(fileFilter(wrapper.title, wrapper.extensions), toQt(wrapper.extensions.front().substr(1)));
  }
  filters.emplaceBack("All files (*)", suffix);
  return filters;
}

QString askWhereToSave(Workbench& workbench, const Document& document) {
  QString offered =
      document.path().isEmpty() ? QDir(lastModelFolder()).filePath(document.title()) : fileOfModel(document.path());
  if (liesInLiteRtLm(document))
    offered = QFileInfo(offered).dir().filePath(QFileInfo(toQt(sourceOf(document.file()).member)).fileName());
  return askForNewFile(&workbench, "Save As", offered, saveFilters(document));
}

/// A save leaves the other models of a bundle as they are, so their tabs need not hear of it.
class QuietNeighbours {
 public:
  QuietNeighbours(const Workbench& workbench, const Document& saved, const QString& path) {
    const QString file = fileOfModel(saved.path());
    if (file == saved.path() || !(isSameModel(path, saved.path()) || isSameModel(path, file))) return;
    for (const Document* other : workbench.documents()) {
      auto* watch = other->findChild<FileWatch*>();
      if (other == &saved || !watch || watch->hasChanged() ||
          !isSameModel(fileOfModel(other->path()), fileOfModel(path)))
        continue;
      watch->pause();
      watches_.emplace_back(watch);
    }
  }
  ~QuietNeighbours() {
    for (FileWatch* watch : watches_)
      if (watch) watch->start();
  }

 private:
  std::vector<QPointer<FileWatch>> watches_;
};

bool confirmLoss(Workbench& workbench, const Document& document) {
  constexpr size_t mostListed = 8;
  const std::vector<std::string>& places = document.model()->unknownContent;
  if (places.empty() || document.model() == document.file().model) return true;
  QStringList lines;
  for (size_t i = 0; i < std::min(places.size(), mostListed); ++i) lines.append("• " + displayText(places[i]));
  if (places.size() > mostListed) lines.append(QString("and %1 more").arg(places.size() - mostListed));
  return askUser(&workbench, document.title() + " has content that is newer than flatlens. Saving the edits loses it:",
                 lines.join('\n'), {"Save Without It"}) == 0;
}

bool confirmOverwriting(Workbench& workbench, const Document& document) {
  const auto* watch = document.findChild<FileWatch*>();
  return !watch || !watch->hasChanged() ||
         askUser(&workbench, QString("Another program has changed %1.").arg(document.title()),
                 "Saving replaces what it wrote.", {"Overwrite"}) == 0;
}

}  // namespace

bool saveDocument(Workbench& workbench, Document& document) {
  return saveDocumentAs(workbench, document, liesInLiteRtLm(document) ? QString() : document.path());
}

bool saveDocumentAs(Workbench& workbench, Document& document, QString path) {
  commitTyping(workbench);
  bool written = false;
  attempt(&workbench, document.title() + " was not saved.", [&] {
    for (const auto& allows : workbench.hooks().saveGuards)
      if (!allows(document)) return;
    if (!confirmLoss(workbench, document)) return;
    if (!path.isEmpty() && path == document.path() && !confirmOverwriting(workbench, document)) return;
    if (path.isEmpty()) path = askWhereToSave(workbench, document);
    if (path.isEmpty()) return;
    const QuietNeighbours quiet(workbench, document, path);
    std::string home;
    const ModelPtr snapshot = document.model();
    written = Jobs::wait(&workbench, "Saving " + modelTitle(path), [&](const Progress& progress) {
      saveModel(path.toStdString(), *snapshot, document.file(), UnknownContent::Drop, progress);
      home = pathOfSaved(path.toStdString(), document.file());
    });
    if (!written) return;
    document.markSaved(absoluteModelPath(toQt(home)), snapshot);
    addRecentModel(document.path());
    workbench.showStatus("Saved " + document.path());
  });
  return written;
}

InputFiles inputFilesOf(const Document& document) {
  std::vector<std::string> files = filesOf(document.file());
  files.push_back(fileOfModel(document.path()).toStdString());
  return InputFiles(files);
}

bool confirmClosing(Workbench& workbench, Document& document) {
  commitTyping(workbench);
  if (!document.isModified()) return true;
  workbench.showDocument(document);
  const int choice = askUser(&workbench, QString("Save the edits to %1?").arg(document.title()),
                             "They are lost if you close it without saving.", {"Save", "Discard"});
  return choice == 1 || (choice == 0 && saveDocument(workbench, document));
}

}  // namespace flatlens
