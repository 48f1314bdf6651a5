#pragma once

#include "core/model/problem.h"
#include "views/document/workbench.h"

namespace flatlens {

/// Checks a document on another thread after each change, and marks the problems in its graphs. It is the document's
/// child.
class ProblemTracker : public QObject {
  Q_OBJECT

 public:
  /// Makes it on first use.
  static ProblemTracker& of(Workbench& workbench, Document& document);

  /// Those of the latest snapshot that has been checked.
  const std::vector<Problem>& problems() const { return problems_; }
  bool hasChecked() const { return checked_ != nullptr; }
  bool isCurrent() const { return checked_ == document_.model(); }

 signals:
  void changed();

 private:
  ProblemTracker(Workbench& workbench, Document& document);
  void check();
  void mark();

  Workbench& workbench_;
  Document& document_;
  ModelPtr checked_;
  std::vector<Problem> problems_;
  Job job_;
};

}  // namespace flatlens
