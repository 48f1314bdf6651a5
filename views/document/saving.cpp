#include "views/document/saving.h"

#include <QFileDialog>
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

QString askWhereToSave(Workbench& workbench, const Document& document) {
  const Format format = document.model()->format;
  const QString suffix = format == Format::GraphDef ? "pb" : toQt(formatName(format));
  QFileDialog dialog(&workbench, "Save As", {}, QString("Models (*.%1);;All files (*)").arg(suffix));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix(suffix);
  dialog.selectFile(document.path().isEmpty() ? QDir(lastModelFolder()).filePath(document.title()) : document.path());
  return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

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
  return saveDocumentAs(workbench, document, document.path());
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
    const ModelPtr snapshot = document.model();
    written = Jobs::wait(&workbench, "Saving " + QFileInfo(path).fileName(), [&](const Progress& progress) {
      saveModel(path.toStdString(), *snapshot, document.file(), UnknownContent::Drop, progress);
    });
    if (!written) return;
    document.markSaved(QFileInfo(path).absoluteFilePath(), snapshot);
    addRecentModel(document.path());
    workbench.showStatus("Saved " + document.path());
  });
  return written;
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
