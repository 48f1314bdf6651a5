#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>

#include "tests/support/testing.h"
#include "views/theme/theme.h"

int main(int argc, char** argv) {
  // The tests must not touch the user's own settings and data.
  const QTemporaryDir home;
  for (const char* variable :
       {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"})
    qputenv(variable, home.path().toLocal8Bit());
  if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("flatlens");
  flatlens::applyTheme(flatlens::Theme::Light);
  return flatlens::test::runSuites(argc, argv);
}
