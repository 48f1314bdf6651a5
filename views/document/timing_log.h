#pragma once

namespace flatlens {

/// With QT_LOGGING_RULES=flatlens.timing.info=true, prints the event with the monotonic and the CPU clock, in seconds.
void logTiming(const char* event);
bool logsTiming();

}  // namespace flatlens
