#include "views/document/jobs.h"

#include <QEventLoop>
#include <QProgressDialog>
#include <QScopedValueRollback>
#include <QTimer>

#include "core/formats/model_file.h"
#include "views/document/plain_text.h"

namespace flatlens {
namespace {

bool isWaitingNow = false;

void abandonJob(JobState& state) {
  state.abandoned = true;
  state.stop.request_stop();
}

Progress progressOf(JobState& state) {
  return {state.stop.get_token(), [&state](double fraction) { state.fraction = fraction; }};
}

}  // namespace

Job& Job::operator=(Job&& other) noexcept {
  abandon();
  state_ = std::move(other.state_);
  return *this;
}

void Job::abandon() {
  if (state_) abandonJob(*state_);
}

Jobs::~Jobs() {
  for (const Entry& entry : entries_) abandonJob(*entry.state);
}

Job Jobs::start(const QString& title, std::function<void(const Progress&)> work, std::function<void()> done,
                Failed failed) {
  const auto state = std::make_shared<JobState>();
  state->title = title;
  std::jthread thread([this, state, work = std::move(work)] {
    const QString failure = state->stop.stop_requested() ? QString() : failureOf([&] { work(progressOf(*state)); });
    mailbox_.post([this, state, failure] { finish(state, failure); });
  });
  entries_.push_back({state, std::move(done), std::move(failed), std::make_unique<QObject>(), std::move(thread)});
  emit runningChanged();
  return Job(state);
}

void Jobs::tieNewestTo(Document& document) {
  Entry& entry = entries_.back();
  entry.done = [done = std::move(entry.done), file = document.file()] {
    requireUnchanged(file);
    done();
  };
  const auto abandon = [state = entry.state] { abandonJob(*state); };
  connect(&document, &Document::modelChanged, entry.ties.get(), abandon);
  connect(&document, &QObject::destroyed, entry.ties.get(), abandon);
}

void Jobs::finish(const std::shared_ptr<JobState>& state, QString failure) {
  const auto found = std::ranges::find(entries_, state, &Entry::state);
  Entry entry = std::move(*found);
  entries_.erase(found);
  entry.thread.join();
  state->finished = true;
  emit runningChanged();
  if (state->abandoned) return;
  if (state->stop.stop_requested()) {
    if (entry.failed) entry.failed({});
    return;
  }
  if (failure.isNull()) failure = failureOf(entry.done);
  if (failure.isNull()) return;
  if (entry.failed && !state->abandoned) return entry.failed(failure);
  emit failed(state->title, failure);
}

void Jobs::adopt(std::shared_ptr<JobState> state) {
  entries_.push_back({std::move(state)});
  emit runningChanged();
}

void Jobs::release(const std::shared_ptr<JobState>& state) {
  if (std::erase_if(entries_, [&](const Entry& entry) { return entry.state == state; }) > 0) emit runningChanged();
}

void Jobs::afterLayouts(QObject* context, const std::function<void()>& action) {
  // A document that has just been opened starts its layout within this turn of the event loop.
  QTimer::singleShot(0, context, [=, this] {
    if (std::ranges::none_of(entries_, [](const Entry& entry) { return entry.state->isLayout; })) return action();
    connect(
        this, &Jobs::runningChanged, context, [=, this] { afterLayouts(context, action); }, Qt::SingleShotConnection);
  });
}

std::vector<std::shared_ptr<JobState>> Jobs::running() const {
  std::vector<std::shared_ptr<JobState>> states;
  states.reserve(entries_.size());
  for (const Entry& entry : entries_) states.push_back(entry.state);
  return states;
}

bool Jobs::isWaiting() { return isWaitingNow; }

bool Jobs::wait(QWidget* parent, const QString& title, const std::function<void(const Progress&)>& work) {
  constexpr int quietMilliseconds = 400;
  JobState state;
  const QScopedValueRollback waiting(isWaitingNow, true);
  QEventLoop loop;
  Mailbox mailbox;
  std::exception_ptr failure;
  bool finished = false;
  bool cancelled = false;
  std::jthread thread([&] {
    try {
      work(progressOf(state));
    } catch (const Cancelled&) {
      cancelled = true;
    } catch (...) {
      failure = std::current_exception();
    }
    mailbox.post([&] {
      finished = true;
      loop.quit();
    });
  });
  QTimer timer;
  timer.start(quietMilliseconds);
  const auto endOfQuiet = connect(&timer, &QTimer::timeout, &loop, &QEventLoop::quit);
  loop.exec(QEventLoop::ExcludeUserInputEvents);
  disconnect(endOfQuiet);
  if (!finished) {
    QProgressDialog dialog(parent);
    dialog.setLabel(plainLabel(title));
    dialog.setRange(0, 0);
    dialog.setAutoReset(false);
    dialog.setWindowModality(Qt::ApplicationModal);
    // Cancelling hides the dialog, and the window must take no input until the work has stopped.
    connect(&dialog, &QProgressDialog::canceled, &loop, [&] {
      state.stop.request_stop();
      loop.quit();
    });
    connect(&timer, &QTimer::timeout, &dialog, [&] {
      if (state.fraction < 0) return;
      dialog.setMaximum(100);
      dialog.setValue(qRound(state.fraction * 100));
    });
    timer.start(100);
    dialog.show();
    loop.exec();
    if (!finished) loop.exec(QEventLoop::ExcludeUserInputEvents);
  }
  thread.join();
  if (failure) std::rethrow_exception(failure);
  return !cancelled;
}

}  // namespace flatlens
