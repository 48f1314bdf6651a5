#pragma once

#include <thread>

#include "views/graph/mailbox.h"
#include "views/graph/scene.h"

namespace flatlens {

/// Builds scenes on another thread, one at a time. Its callbacks run on its own thread's event loop.
class LayoutJob {
 public:
  std::function<void(double fraction)> onProgress;
  /// With a scene, or with null and the reason.
  std::function<void(ScenePtr scene, QString fault)> onDone;

  /// It replaces the job that is running, without waiting for it.
  void start(ModelPtr model, SubgraphId subgraph, SceneOptions options);
  /// No callback follows.
  void cancel();
  bool isRunning() const { return isRunning_; }

 private:
  layout::Settings settings_;
  bool isRunning_ = false;
  Mailbox mailbox_;
  std::jthread thread_;
};

}  // namespace flatlens
