#pragma once

#include <functional>
#include <vector>

#include <QMainWindow>

#include "core/targets/target.h"
#include "views/document/document.h"
#include "views/document/jobs.h"

namespace flatlens {

enum class MenuId : uint8_t { File, Edit, View, Go, Run, Tools, Help };

/// A heading in the properties dock. `build` is asked whenever the dock refreshes, and gives a new widget, or null to
/// leave the heading out for that entity.
struct PropertySection {
  QString title;
  std::function<QWidget*(Document&, const EntityRef&)> build;
  bool leads = false;  ///< it comes first, on the model's own sheet alone
};

/// One element of the tensor inspector's grid.
struct InspectedElement {
  TensorRef tensor;
  int64_t index = 0;      ///< row-major
  bool computed = false;  ///< it comes from `Document::computedValue`, not from the file
  bool real = false;      ///< shown as the real number that a quantized element stands for
};

/// Makes cells of the grid editable.
struct ElementEditor {
  std::function<bool(Document&, const InspectedElement&)> accepts;
  std::function<void(Document&, const InspectedElement&, const QString& text)> commit;
};

/// What features append to. Hooks are called in order on the UI thread, and an exception from one is shown.
struct WorkbenchHooks {
  /// The context menu of the graph and of the tables; the entity is selected, or empty for the background.
  std::vector<std::function<void(QMenu&, Document&, const EntityRef&)>> contextMenus;
  std::vector<PropertySection> propertySections;
  std::vector<std::function<void(QMenu&, Document&, const InspectedElement&)>> elementMenus;
  std::vector<ElementEditor> elementEditors;
  /// False stops the save. A guard may ask the user.
  std::vector<std::function<bool(Document&)>> saveGuards;
  /// Dropped models, and other dropped files. True takes them; what nobody takes is opened as a model.
  std::vector<std::function<bool(const QStringList& paths)>> modelDrops;
  std::vector<std::function<bool(const QStringList& paths)>> fileDrops;
};

/// The window as a feature sees it. A feature is a function `void installSomething(Workbench&)`, listed in
/// app/gui/features.cpp, and called before any document opens. Its objects can be children of the workbench: all
/// documents close before those are destroyed.
class Workbench : public QMainWindow {
  Q_OBJECT

 public:
  struct Command {
    QString text;
    QKeySequence shortcut;
    QString icon;  ///< a name for `themedIcon`
    QString word;  ///< beside the icon on the toolbar
  };

  /// What is in a menu is also in the command palette. Begin a feature's group with `addSeparator`.
  virtual QMenu& menu(MenuId id) = 0;
  /// Appends an action to the menu. An exception from `run` is shown.
  QAction* addCommand(MenuId id, const Command& command, std::function<void()> run);
  /// The same, enabled only while a document is in front.
  QAction* addDocumentCommand(MenuId id, const Command& command, std::function<void(Document&)> run);
  /// By its text without the mnemonic. Null if there is none.
  QAction* command(const QString& name) const { return findChild<QAction*>(name); }
  /// Appends a group, after a separator.
  virtual void addToolBarActions(const QList<QAction*>& actions) = 0;

  /// Docks of one area share it as tabs, and are on show only with a document. `id` is stored in the settings.
  virtual QDockWidget* addDock(const QString& id, const QString& title, QWidget* content, Qt::DockWidgetArea area,
                               bool visibleAtFirst = false) = 0;
  /// Shows and raises the dock that holds the widget.
  void showDock(QWidget* content);

  /// A tab beside the documents, brought to the front. It takes its title from `windowTitle`. Closing the tab deletes
  /// the page, and deleting the page closes the tab.
  virtual void addPage(QWidget* page) = 0;

  /// Null while another kind of page is in front.
  virtual Document* currentDocument() const = 0;
  virtual std::vector<Document*> documents() const = 0;
  virtual void showDocument(Document& document) = 0;
  /// Of the tab in front; on a feature's page, its GraphView with the focus, else its first. May be null.
  virtual GraphView* currentGraphView() const = 0;

  /// Reads on another thread and shows any failure. A file that is already open comes to the front.
  virtual void openFile(const QString& path) = 0;
  /// Opens a tab for it at once.
  virtual Document& addDocument(std::unique_ptr<Document> document) = 0;
  /// Offers to save first. False when the user keeps it.
  virtual bool closeDocument(Document& document) = 0;
  /// Without asking.
  virtual void discardDocument(Document& document) = 0;

  /// The entity's menu, with what `contextMenus` add.
  void showContextMenu(Document& document, const EntityRef& entity, QPoint globalPosition);
  /// Calls it now, or as soon as no dialog, menu or `Jobs::wait` is up. The command behind those counts on its document
  /// staying open and in front, so what opens or closes tabs by itself goes through here.
  void whenFree(const std::function<void()>& action);
  /// For a few seconds, in the status bar.
  void showStatus(const QString& text);

  /// The runtime that runs, checks and the arena follow.
  const Target& target() const { return *target_; }
  void setTarget(const Target& target);

  Jobs& jobs() { return jobs_; }
  WorkbenchHooks& hooks() { return hooks_; }

 signals:
  void targetChanged();
  void documentOpened(flatlens::Document* document);
  void currentDocumentChanged(flatlens::Document* document);
  /// A subgraph's view is made when its tab first comes to the front.
  void graphViewCreated(flatlens::Document* document, flatlens::GraphView* view);
  void currentGraphViewChanged(flatlens::GraphView* view);

 private:
  const Target* target_ = &referenceTarget;
  WorkbenchHooks hooks_;
  Jobs jobs_;
};

}  // namespace flatlens
