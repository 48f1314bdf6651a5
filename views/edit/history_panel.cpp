#include <QCompleter>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>

#include "core/base/files.h"
#include "views/document/document_panel.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/document/saving.h"
#include "views/edit/edit_form.h"
#include "views/edit/editor_parts.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

constexpr auto scriptFilter = "Edit scripts (*.edits *.txt);;All files (*)";

class HistoryPanel : public DocumentPanel {
 public:
  HistoryPanel(Workbench& workbench, const QList<QAction*>& actions)
      : DocumentPanel(workbench), list_(new QTreeWidget), typed_(new QLineEdit) {
    list_->setObjectName("historyList");
    list_->setHeaderHidden(true);
    list_->setUniformRowHeights(true);
    list_->setFrameShape(QFrame::NoFrame);
    typed_->setObjectName("typedEdit");
    typed_->setPlaceholderText("Type an edit, such as: bypass op:3");
    QStringList verbs;
    for (const EditVerb& verb : editVerbs()) verbs.append(toQt(verb.name));
    typed_->setCompleter(new QCompleter(verbs, typed_));

    QLayout* row = layRow(nullptr, {{typed_, 1}}, -1, {4, 0, 4, 4});
    for (QAction* action : actions) {
      auto* button = new QToolButton;
      button->setDefaultAction(action);
      button->setAutoRaise(true);
      row->addWidget(button);
    }
    layColumn(this, {list_, row});
    connect(list_, &QTreeWidget::itemClicked, this, &HistoryPanel::goTo);
    connect(list_, &QTreeWidget::itemActivated, this, &HistoryPanel::goTo);
    connect(typed_, &QLineEdit::returnPressed, this, &HistoryPanel::applyTyped);
  }

  /// For the user to complete, and to apply with Enter.
  void begin(const EditVerb& verb) {
    const QString name = toQt(verb.name) + ' ', arguments = toQt(verb.arguments);
    typed_->setText(name + arguments);
    typed_->setFocus();
    typed_->setSelection(static_cast<int>(name.size()), static_cast<int>(arguments.size()));
    workbench().showStatus(toQt(verb.help));
  }

 protected:
  void refresh() override {
    constexpr size_t mostNotes = 200;
    list_->clear();
    if (!document()) return;
    const History& history = document()->history();
    (new QTreeWidgetItem(list_, {"As opened"}))->setIcon(0, themedIcon("open"));
    for (size_t i = 0; i < history.steps().size(); ++i) {
      const History::Step& step = history.steps()[i];
      auto* item = new QTreeWidgetItem(list_, {toQt(step.edit.summary())});
      const bool undone = i >= history.position();
      item->setIcon(0, undone ? themedIcon("redo", Tone::Muted) : themedIcon("edit"));
      item->setToolTip(0, plainToolTip(toQt(step.portable.summary())));
      if (undone) item->setForeground(0, toneColor(Tone::Muted, palette()));
      for (const EditNote& note : std::span(step.notes).first(std::min(step.notes.size(), mostNotes))) {
        auto* child = new QTreeWidgetItem(item, {displayText(note.text)});
        child->setForeground(0, toneColor(Tone::Muted, palette()));
        child->setToolTip(0, plainToolTip(child->text(0)));
      }
    }
    QTreeWidgetItem* current = list_->topLevelItem(static_cast<int>(history.position()));
    current->setExpanded(true);
    list_->setCurrentItem(current);
  }

 private:
  /// A step leads to its state, and one of its notes to what that is about.
  void goTo(QTreeWidgetItem* item) {
    if (!document()) return;
    QTreeWidgetItem* step = item->parent();
    if (!step) return document()->goToStep(list_->indexOfTopLevelItem(item));
    const History::Step& source = document()->history().steps().at(list_->indexOfTopLevelItem(step) - 1);
    document()->reveal(source.notes.at(step->indexOfChild(item)).where);
  }

  void applyTyped() {
    attempt(this, "The edit was refused.", [this] {
      if (document() && applyAll(*document(), parseEditScript(typedText(*typed_)))) typed_->clear();
    });
  }

  QTreeWidget* list_;
  QLineEdit* typed_;
};

}  // namespace

void saveEditScript(const Document& document, const QString& path) {
  const InputFiles inputs = inputFilesOf(document);
  writeFile(path.toStdString(), Bytes::copyOf(document.history().script()));
}

bool replayEditScript(Document& document, const QString& path) {
  return applyAll(document, parseEditScript(decodeText(readFile(path.toStdString()))));
}

void installHistory(Workbench& workbench) {
  workbench.menu(MenuId::Edit).addSeparator();
  QAction* save = workbench.addDocumentCommand(
      MenuId::Edit, {"Save History as Script…", {}, "export"}, [&workbench](Document& document) {
        const QString offered =
            QDir(lastModelFolder()).filePath(QFileInfo(document.title()).completeBaseName() + ".edits");
        const QString path = QFileDialog::getSaveFileName(&workbench, "Save History as Script", offered, scriptFilter);
        if (!path.isEmpty()) saveEditScript(document, path);
      });
  QAction* replay =
      workbench.addDocumentCommand(MenuId::Edit, {"Replay Script…", {}, "run"}, [&workbench](Document& document) {
        const QString path = QFileDialog::getOpenFileName(&workbench, "Replay Script", lastModelFolder(), scriptFilter);
        if (!path.isEmpty()) replayEditScript(document, path);
      });
  auto* panel = new HistoryPanel(workbench, {save, replay});
  workbench.addDock("history", "History", panel, Qt::BottomDockWidgetArea);
  workbench.addDocumentCommand(MenuId::Edit, {"Show &History", QKeySequence("Ctrl+H")},
                               [&workbench, panel](Document&) { workbench.showDock(panel); });
  QMenu* verbs = workbench.menu(MenuId::Edit).addMenu("Type an Edit");
  verbs->setObjectName("typeAnEdit");
  QObject::connect(&workbench, &Workbench::currentDocumentChanged, verbs,
                   [verbs](const Document* document) { verbs->setEnabled(document != nullptr); });
  // Filled on first use, which keeps a hundred actions out of the start.
  QObject::connect(verbs, &QMenu::aboutToShow, panel, [&workbench, verbs, panel] {
    if (!verbs->isEmpty()) return;
    for (const EditVerb& verb : editVerbs())
      verbs
          ->addAction(toQt(verb.name), panel,
                      [&workbench, panel, &verb] {
                        workbench.showDock(panel);
                        panel->begin(verb);
                      })
          ->setStatusTip(toQt(verb.help));
  });
}

}  // namespace flatlens
