#include "views/document/problem_tracker.h"

#include "core/tools/adapt/adapt.h"

namespace flatlens {

ProblemTracker::ProblemTracker(Workbench& workbench, Document& document)
    : QObject(&document), workbench_(workbench), document_(document) {
  connect(&document, &Document::modelChanged, this, &ProblemTracker::check);
  connect(&workbench, &Workbench::targetChanged, this, &ProblemTracker::check);
  workbench.jobs().afterLayouts(this, [this] { check(); });
}

ProblemTracker& ProblemTracker::of(Workbench& workbench, Document& document) {
  auto* tracker = document.findChild<ProblemTracker*>();
  return tracker ? *tracker : *new ProblemTracker(workbench, document);
}

void ProblemTracker::check() {
  const ModelPtr model = document_.model();
  const Target* target = &workbench_.target();
  job_ = workbench_.jobs().run(
      {},
      [model, file = document_.file(), target](const Progress&) {
        std::vector<Problem> problems = checkModel(*model, file, *target);
        offerCures(*model, *target, problems);
        return problems;
      },
      [this, model, target](std::vector<Problem> problems) {
        checked_ = model;
        target_ = target;
        problems_ = std::move(problems);
        mark();
        emit checked();
      },
      [this](const QString& cause) { workbench_.showStatus("The model could not be checked: " + cause); });
}

void ProblemTracker::mark() {
  std::map<SubgraphId, GraphMarks> wanted;
  for (const Problem& problem : problems_)
    // That one concerns the file, and only happens to name its first tensor.
    if (problem.code != "misaligned-buffer") markProblem(wanted[owningSubgraph(problem.where)], problem);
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
