#include <QEvent>
#include <QTimer>

#include "views/document/timing_log.h"
#include "views/navigation/navigation.h"

namespace flatlens {
namespace {

class LayoutWatch : public QObject {
 public:
  LayoutWatch(Jobs& jobs, GraphView& view) : QObject(&view), jobs_(jobs), view_(view) {
    connect(&view, &GraphView::layoutStarted, this, &LayoutWatch::begin);
    connect(&view, &GraphView::layoutFinished, this, &LayoutWatch::end);
    connect(&view, &GraphView::layoutProgress, this, [this](double fraction) {
      if (state_) state_->fraction = fraction;
    });
    if (view.isLayingOut()) begin();
  }
  ~LayoutWatch() override { end(); }

 private:
  void begin() {
    end();
    state_ = std::make_shared<JobState>();
    state_->title = "Laying out the graph";
    state_->isLayout = true;
    onStop_.emplace(state_->stop.get_token(),
                    [this] { QMetaObject::invokeMethod(&view_, &GraphView::cancelLayout, Qt::QueuedConnection); });
    jobs_.adopt(state_);
  }

  void end() {
    onStop_.reset();
    if (state_) jobs_.release(std::exchange(state_, nullptr));
  }

  Jobs& jobs_;
  GraphView& view_;
  std::shared_ptr<JobState> state_;
  std::optional<std::stop_callback<std::function<void()>>> onStop_;
};

/// Logs the first frame that shows the laid-out graph.
class PaintTimer : public QObject {
 public:
  explicit PaintTimer(GraphView& view) : QObject(&view) {
    connect(&view, &GraphView::layoutFinished, this, [this] { parent()->installEventFilter(this); });
  }

  bool eventFilter(QObject* view, QEvent* event) override {
    if (event->type() != QEvent::Paint) return false;
    view->removeEventFilter(this);
    QTimer::singleShot(0, this, [] { logTiming("graph-painted"); });
    return false;
  }
};

}  // namespace

void watchLayouts(Jobs& jobs, GraphView& view) {
  new LayoutWatch(jobs, view);
  if (logsTiming()) new PaintTimer(view);
}

}  // namespace flatlens
