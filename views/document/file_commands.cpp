#include "views/document/file_commands.h"

#include <QMenu>

#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/document/reloading.h"
#include "views/document/saving.h"

namespace flatlens {
namespace {

void fillRecentMenu(Workbench& workbench, QMenu& menu) {
  menu.clear();
  for (const QString& path : recentModels())
    menu.addAction(withoutMnemonics(path), &workbench, [&workbench, path] { workbench.openFile(path); });
  const bool any = !menu.isEmpty();
  menu.addSeparator();
  menu.addAction("Clear the List", clearRecentModels)->setEnabled(any);
}

void describeStep(QAction& action, const QString& verb, const History::Step* step) {
  action.setEnabled(step != nullptr);
  action.setText(step ? verb + ' ' + withoutMnemonics(displayText(step->edit.words.front())) : verb);
}

void installUndo(Workbench& workbench) {
  QAction* undo = workbench.addDocumentCommand(MenuId::Edit, {"&Undo", QKeySequence::Undo, "undo"}, &Document::undo);
  QAction* redo = workbench.addDocumentCommand(MenuId::Edit, {"&Redo", {}, "redo"}, &Document::redo);
  redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
  workbench.addToolBarActions({undo, redo});
  const auto update = [&workbench, undo, redo] {
    const History* history = workbench.currentDocument() ? &workbench.currentDocument()->history() : nullptr;
    describeStep(*undo, "&Undo", history && history->canUndo() ? &history->steps()[history->position() - 1] : nullptr);
    describeStep(*redo, "&Redo", history && history->canRedo() ? &history->steps()[history->position()] : nullptr);
  };
  QObject::connect(&workbench, &Workbench::currentDocumentChanged, undo, update);
  QObject::connect(&workbench, &Workbench::documentOpened, undo, [undo, update](const Document* document) {
    QObject::connect(document, &Document::modelChanged, undo, update);
  });
}

}  // namespace

void installFileCommands(Workbench& workbench) {
  QAction* open = workbench.addCommand(MenuId::File, {"&Open…", QKeySequence::Open, "open", "Open"}, [&workbench] {
    for (const QString& path : askForModels(&workbench, "Open")) workbench.openFile(path);
  });
  QMenu* recent = workbench.menu(MenuId::File).addMenu("Open &Recent");
  QObject::connect(recent, &QMenu::aboutToShow, recent, [&workbench, recent] { fillRecentMenu(workbench, *recent); });
  workbench.addDocumentCommand(MenuId::File, {"Re&load", QKeySequence("Ctrl+R"), "reload"},
                               [&workbench](Document& document) { reloadDocument(workbench, document); });
  workbench.menu(MenuId::File).addSeparator();
  QAction* save = workbench.addDocumentCommand(MenuId::File, {"&Save", QKeySequence::Save, "save"},
                                               [&workbench](Document& document) { saveDocument(workbench, document); });
  workbench.addDocumentCommand(MenuId::File, {"Save &As…", QKeySequence("Ctrl+Shift+S")},
                               [&workbench](Document& document) { saveDocumentAs(workbench, document); });
  workbench.addToolBarActions({open, save});
  installUndo(workbench);
}

}  // namespace flatlens
