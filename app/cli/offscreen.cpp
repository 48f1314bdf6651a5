#include "app/cli/offscreen.h"

#include <QHashFunctions>
#include <QLoggingCategory>

namespace flatlens::cli {

std::unique_ptr<QGuiApplication> makeOffscreenApplication() {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qunsetenv("QT_QPA_PLATFORMTHEME");
  QLoggingCategory::setFilterRules("default.warning=false");  // of a desktop session, which exports do without
  QHashSeed::setDeterministicGlobalSeed();                    // it decides the order of a PDF's fonts
  static int argumentCount = 1;
  static std::string name = "flatlens";
  static std::array<char*, 2> arguments{name.data(), nullptr};
  return std::make_unique<QGuiApplication>(argumentCount, arguments.data());
}

}  // namespace flatlens::cli
