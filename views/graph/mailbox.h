#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include <QObject>

namespace flatlens {

/// Takes actions from any thread, and calls them in order on its own. A queued Qt call does the same with a lock that
/// ThreadSanitizer cannot see.
class Mailbox : public QObject {
 public:
  void post(std::function<void()> action);

 protected:
  void customEvent(QEvent* event) override;

 private:
  std::mutex mutex_;
  std::deque<std::function<void()>> actions_;
};

}  // namespace flatlens
