#include "app/gui/application.h"

#include <chrono>
#include <cstdio>
#include <thread>

#include <QApplication>

#include "app/gui/main_window.h"
#include "core/base/files.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"
#include "views/welcome/appearance.h"

namespace flatlens::gui {
namespace {

constexpr int troubleStatus = 2;
constexpr auto withoutDisplayHint = "The commands that `flatlens --help` lists work without one.";

/// The last net: an exception that a slot or an event handler lets through costs that event, not the user's edits.
class Application : public QApplication {
 public:
  using QApplication::QApplication;

  bool notify(QObject* receiver, QEvent* event) override {
    try {
      return QApplication::notify(receiver, event);
    } catch (const std::exception& error) {
      QMetaObject::invokeMethod(
          this, [this, cause = QString(error.what())] { report(cause); }, Qt::QueuedConnection);
      return false;
    }
  }

 private:
  void report(const QString& cause) {
    // A failure while painting comes again with every frame.
    if (std::exchange(lastCause_, cause) != cause) showError(activeWindow(), "Something failed.", cause);
  }

  QString lastCause_;
};

/// Qt aborts, with advice on reinstalling, when it cannot reach the display.
void exitIfDisplayFails(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
  if (type != QtFatalMsg) {
    if (type != QtInfoMsg) fmt::print(stderr, "{}\n", message.toStdString());
    return;
  }
  fmt::print(stderr, "flatlens: the display cannot be opened. {}\n", withoutDisplayHint);
  std::_Exit(troubleStatus);
}

/// Closing waits for the jobs, and one that is inside a long kernel hears of nothing. The documents go first.
void endProcessSoon(int status) {
  std::thread([status] {
    std::this_thread::sleep_for(std::chrono::seconds(3));
    std::_Exit(status);
  }).detach();
}

}  // namespace

void runWindow(const std::function<void(Workbench&)>& start) {
  require(!(qgetenv("DISPLAY") + qgetenv("WAYLAND_DISPLAY") + qgetenv("QT_QPA_PLATFORM")).isEmpty(),
          "there is no display to open the window on. {}", withoutDisplayHint);
  treatReadFilesAsInputs(false);  // each command of the window names its own
  int argc = 1;
  char name[] = "flatlens";
  char* argv[] = {name, nullptr};
  const QtMessageHandler usual = qInstallMessageHandler(exitIfDisplayFails);
  const Application application(argc, argv);
  qInstallMessageHandler(usual);
  QApplication::setOrganizationName("flatlens");
  QApplication::setApplicationVersion(FLATLENS_VERSION);
  QApplication::setWindowIcon(applicationIcon());
  applyStoredTheme();
  MainWindow window;
  start(window);
  window.show();
  endProcessSoon(QApplication::exec());
}

}  // namespace flatlens::gui
