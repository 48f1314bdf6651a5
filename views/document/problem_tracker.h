#pragma once

#include "core/tools/check/validator.h"
#include "views/document/workbench.h"

namespace flatlens {

/// Checks a document on another thread after each change, and marks the problems in its graphs.
class ProblemTracker : public QObject {
  Q_OBJECT

 public:
  /// It is made when first asked for, as the document's child.
  static ProblemTracker& of(Workbench& workbench, Document& document);

  /// Those of the latest snapshot that has been checked.
  const std::vector<Problem>& problems() const { return problems_; }
  bool hasChecked() const { return checked_ != nullptr; }
  bool isCurrent() const { return checked_ == document_.model() && target_ == &workbench_.target(); }

 signals:
  void checked();

 private:
  ProblemTracker(Workbench& workbench, Document& document);
  void check();
  void mark();

  Workbench& workbench_;
  Document& document_;
  ModelPtr checked_;
  const Target* target_ = nullptr;
  std::vector<Problem> problems_;
  Job job_;
};

}  // namespace flatlens
