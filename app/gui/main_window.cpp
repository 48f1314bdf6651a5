#include "app/gui/main_window.h"

#include <QCloseEvent>
#include <QDockWidget>
#include <QMenuBar>
#include <QStatusBar>
#include <QTabWidget>
#include <QTimer>
#include <QToolBar>

#include "views/document/job_indicator.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/document/reloading.h"
#include "views/document/saving.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"
#include "views/welcome/welcome_page.h"

namespace flatlens::gui {

MainWindow::MainWindow()
    : pages_(new QTabWidget), toolBar_(addToolBar("Toolbar")), panels_(new QMenu("&Panels", this)), docks_(*this) {
  setAcceptDrops(true);
  setDockOptions(AllowTabbedDocks | AllowNestedDocks);
  setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  toolBar_->setObjectName("toolbar");
  toolBar_->setMovable(false);
  toolBar_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  pages_->setObjectName("pages");
  pages_->setDocumentMode(true);
  pages_->setTabsClosable(true);
  pages_->setMovable(true);
  pages_->tabBar()->setFocusPolicy(Qt::NoFocus);
  setCentralWidget(new QWidget);
  layColumn(centralWidget(), {pages_});
  statusBar()->setSizeGripEnabled(false);
  statusBar()->addPermanentWidget(new JobIndicator(jobs()));
  for (const char* title : {"&File", "&Edit", "&View", "&Go", "&Run", "&Tools", "&Help"})
    menus_.emplace(static_cast<MenuId>(menus_.size()), menuBar()->addMenu(title));

  connect(pages_, &QTabWidget::currentChanged, this, &MainWindow::followFrontPage);
  connect(pages_, &QTabWidget::tabCloseRequested, this, [this](int index) { closePage(pages_->widget(index)); });
  connect(&jobs(), &Jobs::failed, this, [this](const QString& title, const QString& cause) {
    showError(this, title.isEmpty() ? "Something failed." : title + " failed.", cause);
  });

  // Queued, so that a model that is being opened comes up without the welcome page flashing by.
  connect(&jobs(), &Jobs::runningChanged, this, &MainWindow::updateWelcome, Qt::QueuedConnection);
  QTimer::singleShot(0, this, &MainWindow::updateWelcome);

  installFeatures(*this);
  addWindowCommands();
  for (const auto& [id, added] : menus_) added->menuAction()->setVisible(!added->isEmpty());
  docks_.load();
  emit currentDocumentChanged(nullptr);
}

MainWindow::~MainWindow() {
  pages_->disconnect(this);
  jobs().disconnect(this);
  if (std::exchange(current_, nullptr)) emit currentDocumentChanged(nullptr);
  for (Document* document : documents()) discardDocument(*document);
  // Panels must not hear of anything while they are being destroyed.
  blockSignals(true);
  while (pages_->count() > 0) delete pages_->widget(0);
}

void MainWindow::addWindowCommands() {
  menu(MenuId::File).addSeparator();
  addCommand(MenuId::File, {"&Close", QKeySequence("Ctrl+W")}, [this] { closePage(pages_->currentWidget()); });
  addCommand(MenuId::File, {"&Quit", QKeySequence("Ctrl+Q")}, [this] { close(); });
  menu(MenuId::View).addSeparator();
  menu(MenuId::View).addMenu(panels_);
  panels_->addSeparator();
  panels_->addAction("Reset the Layout", this, [this] { docks_.reset(); });
  const auto turn = [this](int by) {
    if (pages_->count() > 0) pages_->setCurrentIndex((pages_->currentIndex() + by + pages_->count()) % pages_->count());
  };
  menu(MenuId::Go).addSeparator();
  addCommand(MenuId::Go, {"Next Model", QKeySequence("Ctrl+Tab")}, [turn] { turn(1); });
  addCommand(MenuId::Go, {"Previous Model", QKeySequence("Ctrl+Shift+Tab")}, [turn] { turn(-1); });
}

void MainWindow::addToolBarActions(const QList<QAction*>& actions) {
  if (!toolBar_->actions().isEmpty()) toolBar_->addSeparator();
  toolBar_->addActions(actions);
  for (QAction* action : actions) {
    // With a low priority, it shows as an icon alone.
    if (!action->property("hasWord").toBool()) action->setPriority(QAction::LowPriority);
    if (!action->shortcut().isEmpty() && action->toolTip() == action->objectName())
      action->setToolTip(action->toolTip() + " (" + action->shortcut().toString(QKeySequence::NativeText) + ")");
  }
}

QDockWidget* MainWindow::addDock(const QString& id, const QString& title, QWidget* content, Qt::DockWidgetArea area,
                                 bool visibleAtFirst) {
  QDockWidget* dock = docks_.add(id, title, content, area, visibleAtFirst);
  QAction* toggle = dock->toggleViewAction();
  panels_->addAction(toggle);
  connect(toggle, &QAction::triggered, dock, &QWidget::raise);
  connect(this, &Workbench::currentDocumentChanged, toggle,
          [toggle](const Document* document) { toggle->setEnabled(document != nullptr); });
  return dock;
}

void MainWindow::addPage(QWidget* page) {
  connect(page, &QWidget::windowTitleChanged, this, &MainWindow::updateTitles);
  pages_->setCurrentIndex(pages_->addTab(page, {}));
  updateTitles();
  page->setFocus();
}

std::vector<Document*> MainWindow::documents() const {
  std::vector<Document*> open;
  for (int i = 0; i < pages_->count(); ++i)
    if (const auto* page = qobject_cast<DocumentPage*>(pages_->widget(i))) open.push_back(&page->document());
  return open;
}

DocumentPage* MainWindow::pageOf(const Document& document) const {
  for (int i = 0; i < pages_->count(); ++i)
    if (auto* page = qobject_cast<DocumentPage*>(pages_->widget(i)); page && &page->document() == &document)
      return page;
  return nullptr;
}

void MainWindow::showDocument(Document& document) { pages_->setCurrentWidget(pageOf(document)); }

GraphView* MainWindow::currentGraphView() const {
  const QWidget* front = pages_->currentWidget();
  if (!front) return nullptr;
  if (const auto* page = qobject_cast<const DocumentPage*>(front)) return page->currentView();
  if (auto* focused = qobject_cast<GraphView*>(front->focusWidget()); focused && focused->isVisible()) return focused;
  for (GraphView* view : front->findChildren<GraphView*>())
    if (view->isVisibleTo(front)) return view;
  return nullptr;
}

Document& MainWindow::addDocument(std::unique_ptr<Document> document) {
  auto* page = new DocumentPage(std::move(document));
  Document* added = &page->document();
  page->addBanner(new ReloadBanner(*this, *added));
  connect(added, &Document::fileStateChanged, this, &MainWindow::updateTitles);
  connect(added, &Document::editRefused, this,
          [this](const QString& message) { showError(this, "The edit was refused.", message); });
  connect(page, &DocumentPage::viewCreated, this, [this, added](GraphView* view) {
    connect(view, &GraphView::contextMenuRequested, this,
            [this, added](const EntityRef& entity, QPoint position) { showContextMenu(*added, entity, position); });
    emit graphViewCreated(added, view);
  });
  connect(page, &DocumentPage::currentViewChanged, this, [this, page] {
    if (page == pages_->currentWidget()) emit currentGraphViewChanged(page->currentView());
  });
  {
    // Features hear that it opened before they hear that it is current.
    const QSignalBlocker quiet(pages_);
    pages_->insertTab(pages_->currentIndex() + 1, page, themedIcon("model"), {});
  }
  emit documentOpened(added);
  page->showCurrentSubgraph();
  pages_->setCurrentWidget(page);
  followFrontPage();
  page->setFocus();
  return *added;
}

bool MainWindow::closeDocument(Document& document) {
  if (!confirmClosing(*this, document)) return false;
  discardDocument(document);
  return true;
}

void MainWindow::closePage(QWidget* page) {
  if (const auto* ofDocument = qobject_cast<DocumentPage*>(page))
    closeDocument(ofDocument->document());
  else
    delete page;
}

void MainWindow::discardDocument(Document& document) {
  DocumentPage* page = pageOf(document);
  pages_->removeTab(pages_->indexOf(page));
  delete page;
}

void MainWindow::followFrontPage() {
  const auto* page = qobject_cast<DocumentPage*>(pages_->currentWidget());
  Document* front = page ? &page->document() : nullptr;
  docks_.setOnShow(front != nullptr);
  if (std::exchange(current_, front) != front) emit currentDocumentChanged(front);
  emit currentGraphViewChanged(currentGraphView());
  updateTitles();
  updateWelcome();
}

void MainWindow::updateWelcome() {
  const auto isOnShow = [](const auto& job) { return !job->title.isEmpty() && !job->stop.stop_requested(); };
  if (pages_->count() > 0 && welcome_) {
    welcome_->hide();
    std::exchange(welcome_, nullptr)->deleteLater();
  } else if (pages_->count() == 0 && !welcome_ && std::ranges::none_of(jobs().running(), isOnShow)) {
    welcome_ = new WelcomePage(*this);
    centralWidget()->layout()->addWidget(welcome_);
  }
  pages_->setVisible(!welcome_);
}

void MainWindow::updateTitles() {
  QString front;
  for (int i = 0; i < pages_->count(); ++i) {
    QString title = pages_->widget(i)->windowTitle();
    if (const auto* page = qobject_cast<DocumentPage*>(pages_->widget(i))) {
      title = page->document().title() + (page->document().isModified() ? " *" : "");
      pages_->setTabToolTip(i, plainToolTip(page->document().path()));
    }
    pages_->setTabText(i, withoutMnemonics(fontMetrics().elidedText(title, Qt::ElideMiddle, 320)));
    if (i == pages_->currentIndex()) front = title + " — ";
  }
  setWindowTitle(front.replace("[*]", "[*][*]") + "flatlens");
}

void MainWindow::closeEvent(QCloseEvent* event) {
  for (Document* document : documents())
    if (!confirmClosing(*this, *document)) return event->ignore();
  docks_.store();
  event->accept();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) { acceptLocalFiles(*event); }

void MainWindow::dropEvent(QDropEvent* event) {
  // The program that the files come from waits until this returns, so no question may be asked in here.
  QTimer::singleShot(0, this, [this, paths = acceptLocalFiles(*event)] {
    attempt(this, "The drop failed.", [&] { takeDrop(paths); });
  });
}

void MainWindow::takeDrop(const QStringList& paths) {
  QStringList models;
  QStringList others;
  for (const QString& path : paths) (looksLikeModel(path) ? models : others).append(path);
  const auto offer = [this](const QStringList& files, const auto& takers) {
    if (files.isEmpty() || std::ranges::any_of(takers, [&](const auto& take) { return take(files); })) return;
    for (const QString& path : files) openFile(path);
  };
  offer(models, hooks().modelDrops);
  offer(others, hooks().fileDrops);
}

}  // namespace flatlens::gui
