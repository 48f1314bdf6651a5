#include "views/document/timing_log.h"

#include <chrono>
#include <ctime>

#include <QLoggingCategory>

namespace flatlens {
namespace {

Q_LOGGING_CATEGORY(timingCategory, "flatlens.timing", QtWarningMsg)

}  // namespace

void logTiming(const char* event) {
  const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
  qCInfo(timingCategory, "%s %.4f %.4f", event, now.count(), static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

bool logsTiming() { return timingCategory().isInfoEnabled(); }

}  // namespace flatlens
