#pragma once

#include <exception>
#include <functional>
#include <stop_token>

namespace flatlens {

/// Thrown out of long work that was asked to stop. It is no Error, because there is nothing to tell the user.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

/// Handed to long work so that it can be watched and stopped. The default does neither.
struct Progress {
  std::stop_token stop;
  std::function<void(double fraction)> listener;

  void throwIfCancelled() const {
    if (stop.stop_requested()) throw Cancelled();
  }

  void report(double fraction) const {
    throwIfCancelled();
    if (listener) listener(fraction);
  }
};

}  // namespace flatlens
