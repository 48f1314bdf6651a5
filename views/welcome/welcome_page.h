#pragma once

#include <QScrollArea>

#include "views/document/workbench.h"

class QVBoxLayout;

namespace flatlens {

/// What the window shows while nothing is open: a way to open a model, the samples and the recent files.
class WelcomePage : public QScrollArea {
  Q_OBJECT

 public:
  explicit WelcomePage(Workbench& workbench);

 private:
  void addHeader(QVBoxLayout& column);
  void addSamples(QVBoxLayout& column);
  void addRecent(QVBoxLayout& column);

  Workbench& workbench_;
};

/// The menu of the samples.
void installSamples(Workbench& workbench);

}  // namespace flatlens
