#pragma once

#include <map>

#include <QPointer>

#include "app/gui/dock_layout.h"
#include "views/document/workbench.h"
#include "views/navigation/document_page.h"

class QTabWidget;

namespace flatlens::gui {

void installFeatures(Workbench& workbench);

/// Reads models on other threads and gives each its tab. Those that are asked for together, in one turn of the event
/// loop, get their tabs in that order, whichever is read first.
std::function<void(const QString& path)> makeModelOpener(Workbench& workbench);

/// The window with every feature installed.
class MainWindow : public Workbench {
  Q_OBJECT

 public:
  MainWindow();
  ~MainWindow() override;

  QMenu& menu(MenuId id) override { return *menus_.at(id); }
  void addToolBarActions(const QList<QAction*>& actions) override;
  QDockWidget* addDock(const QString& id, const QString& title, QWidget* content, Qt::DockWidgetArea area,
                       bool visibleAtFirst) override;
  void addPage(QWidget* page) override;

  Document* currentDocument() const override { return current_; }
  std::vector<Document*> documents() const override;
  void showDocument(Document& document) override;
  GraphView* currentGraphView() const override;

  void openFile(const QString& path) override { open_(path); }
  Document& addDocument(std::unique_ptr<Document> document) override;
  bool closeDocument(Document& document) override;
  void discardDocument(Document& document) override;

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void addWindowCommands();
  DocumentPage* pageOf(const Document& document) const;
  void closePage(QWidget* page);
  void followFrontPage();
  void updateTitles();
  void updateWelcome();
  void takeDrop(const QStringList& paths);

  QTabWidget* pages_;
  QPointer<QWidget> welcome_;
  QToolBar* toolBar_;
  QMenu* panels_;
  std::map<MenuId, QMenu*> menus_;
  DockLayout docks_;
  std::function<void(const QString&)> open_ = makeModelOpener(*this);
  Document* current_ = nullptr;
};

}  // namespace flatlens::gui
