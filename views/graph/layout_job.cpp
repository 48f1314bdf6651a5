#include "views/graph/layout_job.h"

namespace flatlens {

void LayoutJob::start(ModelPtr model, SubgraphId subgraph, SceneOptions options) {
  cancel();
  isRunning_ = true;
  thread_ = std::jthread([this, former = std::move(thread_), model = std::move(model), subgraph,
                          options = std::move(options)](const std::stop_token& stop) mutable {
    former = {};
    const auto post = [&](auto action) {
      mailbox_.post([stop, action] {
        if (!stop.stop_requested()) action();
      });
    };
    int percent = 0;
    const auto report = [&](double fraction) {
      if (std::exchange(percent, static_cast<int>(fraction * 100)) < static_cast<int>(fraction * 100))
        post([this, fraction] { onProgress(fraction); });
    };
    ScenePtr scene;
    QString fault;
    try {
      scene = buildScene(std::move(model), subgraph, options, settings_, {stop, report});
    } catch (const std::exception& error) {
      fault = QString::fromUtf8(error.what());
    }
    post([this, scene, fault] {
      isRunning_ = false;
      onDone(scene, fault);
    });
  });
}

void LayoutJob::cancel() {
  thread_.request_stop();
  isRunning_ = false;
}

}  // namespace flatlens
