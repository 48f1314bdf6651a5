#include "views/document/job_indicator.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QToolButton>

#include "views/document/plain_text.h"
#include "views/theme/icons.h"

namespace flatlens {

JobIndicator::JobIndicator(Jobs& jobs) : jobs_(jobs), title_(plainLabel()), bar_(new QProgressBar) {
  bar_->setFixedSize(140, 10);
  bar_->setTextVisible(false);
  auto* cancel = new QToolButton;
  cancel->setIcon(themedIcon("close"));
  cancel->setToolTip("Cancel");
  cancel->setAccessibleName("Cancel");
  cancel->setAutoRaise(true);
  cancel->setFixedSize(16, 16);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 0, 8, 0);
  row->addStretch();
  for (QWidget* widget : std::initializer_list<QWidget*>{title_, bar_, cancel}) row->addWidget(widget);
  hide();

  timer_.setInterval(200);
  connect(&timer_, &QTimer::timeout, this, &JobIndicator::refresh);
  connect(&jobs, &Jobs::runningChanged, this, [this] {
    if (shown_) refresh();
    if (!timer_.isActive()) timer_.start();
  });
  connect(cancel, &QToolButton::clicked, this, [this] {
    if (shown_) shown_->stop.request_stop();
    refresh();
  });
}

void JobIndicator::refresh() {
  shown_ = nullptr;
  for (const std::shared_ptr<JobState>& job : jobs_.running())
    if (!job->title.isEmpty() && !job->stop.stop_requested()) shown_ = job;
  setVisible(shown_ != nullptr);
  if (!shown_) return timer_.stop();
  const double fraction = shown_->fraction;
  title_->setText(fontMetrics().elidedText(shown_->title, Qt::ElideMiddle, 320));
  bar_->setMaximum(fraction < 0 ? 0 : 1000);
  bar_->setValue(qRound(fraction * 1000));
}

}  // namespace flatlens
