#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include <QObject>

#include "core/base/progress.h"
#include "views/document/document.h"
#include "views/graph/mailbox.h"

namespace flatlens {

struct JobState {
  QString title;
  std::stop_source stop;
  std::atomic<double> fraction = -1;  ///< negative until the work reports
  bool abandoned = false;             ///< none of its callbacks may be called any more
  bool finished = false;
  bool isLayout = false;
};

/// Destroying or replacing a Job stops its work and drops the result, so the callbacks of a member may use `this`.
class [[nodiscard]] Job {
 public:
  Job() = default;
  explicit Job(std::shared_ptr<JobState> state) : state_(std::move(state)) {}
  Job(Job&& other) noexcept = default;
  Job& operator=(Job&& other) noexcept;
  ~Job() { abandon(); }

  bool isRunning() const { return state_ && !state_->finished && !state_->abandoned; }
  /// Lets it run on without a handle.
  void detach() { state_.reset(); }

 private:
  void abandon();

  std::shared_ptr<JobState> state_;
};

/// Work off the UI thread. Jobs with a title show in the status bar, with progress and a way to cancel them.
class Jobs : public QObject {
  Q_OBJECT

 public:
  /// Gets the cause of a failure, or an empty text when the user cancelled. Without one, a failure is shown in a box.
  using Failed = std::function<void(const QString& cause)>;

  ~Jobs() override;

  /// Calls `work(progress)` on another thread, then `done(result)` on this one.
  template <typename Work, typename Done>
  Job run(const QString& title, Work work, Done done, const Failed& failed = {}) {
    const auto result = std::make_shared<std::optional<std::invoke_result_t<Work, const Progress&>>>();
    return start(
        title, [work = std::move(work), result](const Progress& progress) { result->emplace(work(progress)); },
        [done = std::move(done), result] { done(std::move(**result)); }, failed);
  }

  /// Calls `work(snapshot, progress)`. The job stops, and calls nothing, when the model changes or the document closes.
  template <typename Work, typename Done>
  Job run(const QString& title, Document& document, Work work, Done done, const Failed& failed = {}) {
    Job job = run(
        title,
        [work = std::move(work), model = document.model()](const Progress& progress) { return work(model, progress); },
        std::move(done), failed);
    tieNewestTo(document);
    return job;
  }

  /// Runs `work` on another thread while the window paints but takes no input; after a moment, a dialog offers to
  /// cancel. Returns false when cancelled, and throws what `work` throws.
  static bool wait(QWidget* parent, const QString& title, const std::function<void(const Progress&)>& work);

  static bool isWaiting();

  /// Lists work that runs elsewhere, until it is released. Cancelling it requests its `stop`.
  void adopt(std::shared_ptr<JobState> state);
  void release(const std::shared_ptr<JobState>& state);

  /// Calls `action` once no graph is being laid out, unless `context` is gone by then. The first paint must not wait
  /// for a core.
  void afterLayouts(QObject* context, const std::function<void()>& action);

  /// Oldest first, those that are stopping included.
  std::vector<std::shared_ptr<JobState>> running() const;

 signals:
  void runningChanged();
  void failed(const QString& title, const QString& cause);

 private:
  struct Entry {
    std::shared_ptr<JobState> state;
    std::function<void()> done;
    Failed failed;
    std::unique_ptr<QObject> ties;  ///< the context of connections that end with the job
    std::jthread thread;            ///< one each, so that a long job makes no short one queue
  };

  Job start(const QString& title, std::function<void(const Progress&)> work, std::function<void()> done, Failed failed);
  void tieNewestTo(Document& document);
  void finish(const std::shared_ptr<JobState>& state, QString failure);

  Mailbox mailbox_;
  std::vector<Entry> entries_;
};

}  // namespace flatlens
