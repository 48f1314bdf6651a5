#include "views/edit/problem_tracker.h"

#include "core/tools/check/validator.h"

namespace flatlens {

ProblemTracker& ProblemTracker::of(Workbench& workbench, Document& document) {
  auto* existing = document.findChild<ProblemTracker*>();
  return existing ? *existing : *new ProblemTracker(workbench, document);
}

ProblemTracker::ProblemTracker(Workbench& workbench, Document& document)
    : QObject(&document), workbench_(workbench), document_(document) {
  connect(&document, &Document::modelChanged, this, &ProblemTracker::check);
  check();
}

void ProblemTracker::check() {
  const ModelPtr model = document_.model();
  job_ = workbench_.jobs().run(
      {}, [model, file = document_.file()](const Progress&) { return checkModel(*model, file); },
      [this, model](std::vector<Problem> problems) {
        checked_ = model;
        problems_ = std::move(problems);
        mark();
        emit changed();
      },
      [this](const QString& cause) { workbench_.showStatus("The model could not be checked: " + cause); });
}

void ProblemTracker::mark() {
  std::map<SubgraphId, GraphMarks> wanted;
  for (const Problem& problem : problems_) {
    // It concerns the file, and only happens to name its first tensor.
    if (problem.code == "misaligned-buffer") continue;
    const MarkSeverity severity = problem.severity == Severity::Error ? MarkSeverity::Error : MarkSeverity::Warning;
    if (const auto* op = std::get_if<OperatorRef>(&problem.where))
      wanted[op->subgraph].operatorProblems.try_emplace(op->id, severity);
    if (const auto* tensor = std::get_if<TensorRef>(&problem.where))
      wanted[tensor->subgraph].tensorProblems.try_emplace(tensor->id, severity);
  }
  for (const SubgraphId id : checked_->subgraphs.ids()) {
    const GraphMarks& shown = document_.marks(id);
    if (shown.operatorProblems == wanted[id].operatorProblems && shown.tensorProblems == wanted[id].tensorProblems)
      continue;
    document_.editMarks(id, [&](GraphMarks& marks) {
      marks.operatorProblems = wanted[id].operatorProblems;
      marks.tensorProblems = wanted[id].tensorProblems;
    });
  }
}

}  // namespace flatlens
