#pragma once

#include <deque>

#include "views/document/workbench.h"

namespace flatlens::gui {

/// Reads models on other threads and gives each its tab. Those that are asked for together, in one turn of the event
/// loop, get their tabs in that order, whichever is read first.
class ModelOpener {
 public:
  explicit ModelOpener(Workbench& workbench) : workbench_(workbench) {}

  void open(const QString& path);

 private:
  struct Request;
  using Batch = std::deque<std::shared_ptr<Request>>;

  void showThoseReady(Batch& batch);
  void show(const Request& request);
  bool showIfOpen(const QString& path);

  Workbench& workbench_;
  std::shared_ptr<Batch> batch_;
};

}  // namespace flatlens::gui
