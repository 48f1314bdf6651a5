#pragma once

#include <QTimer>
#include <QWidget>

#include "views/document/jobs.h"

class QLabel;
class QProgressBar;

namespace flatlens {

/// The newest job with a title: its progress and a button to cancel it. Work that ends quickly is never shown.
class JobIndicator : public QWidget {
  Q_OBJECT

 public:
  explicit JobIndicator(Jobs& jobs);

 private:
  void refresh();

  Jobs& jobs_;
  std::shared_ptr<JobState> shown_;
  QLabel* title_;
  QProgressBar* bar_;
  QTimer timer_;
};

}  // namespace flatlens
