#include "tests/gui_support/window_fixture.h"

#include <QAbstractButton>
#include <QApplication>
#include <QDockWidget>
#include <QMenu>
#include <QMessageBox>
#include <QMimeData>
#include <QSettings>
#include <QTest>

#include "tests/support/model_builder.h"

namespace flatlens::test {

WindowFixture::WindowFixture() {
  QSettings().clear();
  restart();
}

void WindowFixture::restart() {
  if (window_) window_->close();
  window_.reset();
  window_ = std::make_unique<gui::MainWindow>();
  window_->resize(1400, 900);
  window_->show();
  require(QTest::qWaitForWindowActive(window_.get()), "the window did not show");
}

QString WindowFixture::write(const Model& model, const QString& name) const {
  saveModel(pathOf(name).toStdString(), model);
  return pathOf(name);
}

Document& WindowFixture::open(const QString& path) {
  window_->openFile(path);
  settle();
  require(window_->currentDocument() != nullptr, "{} did not open", path.toStdString());
  return *window_->currentDocument();
}

void WindowFixture::drop(const QStringList& paths) {
  QList<QUrl> urls;
  for (const QString& path : paths) urls.append(QUrl::fromLocalFile(path));
  QMimeData data;
  data.setUrls(urls);
  const QPoint centre = window_->rect().center();
  QDragEnterEvent enter(centre, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(window_.get(), &enter);
  QDropEvent release(centre, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(window_.get(), &release);
  settle();
}

QAction& WindowFixture::action(const QString& text) {
  QAction* best = nullptr;
  for (const QMenu* menu : window_->findChildren<QMenu*>())
    for (QAction* item : menu->actions())
      if (!item->menu() && item->text().remove('&').startsWith(text))
        if (!best || item->text().size() < best->text().size()) best = item;
  require(best != nullptr, "there is no menu item '{}'", text.toStdString());
  return *best;
}

QWidget& WindowFixture::panel(const QString& id) {
  QWidget* content = find<QDockWidget>(id).widget();
  window_->showDock(content);
  settle();
  return *content;
}

void WindowFixture::settle() {
  // A job's result can invalidate a panel, whose refresh starts another job.
  for (int quietRounds = 0; quietRounds < 3; ++quietRounds) {
    QTest::qWait(2);
    if (window_->jobs().running().empty()) continue;
    require(QTest::qWaitFor([&] { return window_->jobs().running().empty(); }, 60'000), "a job does not end");
    quietRounds = 0;
  }
}

BoxAnswers::BoxAnswers(QStringList buttons) : buttons_(std::move(buttons)) {
  QObject::connect(&timer_, &QTimer::timeout, [this] {
    auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
    if (!box) return;
    seen_.append(box->text());
    const QString wanted = buttons_.value(seen_.size() - 1);
    for (QAbstractButton* button : box->buttons())
      if (button->text().remove('&') == wanted) return button->click();
    box->reject();
    QFAIL(qPrintable("no button '" + wanted + "' in the box: " + box->text()));
  });
  timer_.start(1);
}

Model loopModel() {
  const ArrayType row{ElementType::Float32, {1, 4}};
  ModelBuilder builder;
  const TensorId x = builder.input("x", row);
  const TensorId bias = builder.constant("bias", Array::of<float>({4}, {1, 2, 3, 4}));
  const TensorId sum = builder.tensor("sum", row);
  const TensorId y = builder.tensor("y", row);
  builder.op("ADD", {x, bias}, {sum}, Record("AddOptions"));
  builder.op("WHILE", {sum}, {y},
             Record("WhileOptions").setInteger("cond_subgraph_index", 1).setInteger("body_subgraph_index", 2));
  builder.outputs({y});

  builder.beginSubgraph("cond");
  builder.input("state", row);
  builder.outputs({builder.constant("never", Array::of<bool>({}, {false}))});

  builder.beginSubgraph("body");
  const TensorId state = builder.input("state", row);
  const TensorId padded = builder.tensor("padded", row);
  builder.op("MUL", {state, state}, {padded});
  builder.outputs({padded});
  return builder.model();
}

}  // namespace flatlens::test
