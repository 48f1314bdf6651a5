#include "views/debug/top_classes.h"

#include <QTreeWidget>

#include "core/samples/labels.h"
#include "views/document/plain_text.h"

namespace flatlens {

void listTopClasses(QTreeWidget& list, const DebugSession& session) {
  constexpr size_t shownClasses = 5;
  list.clear();
  list.setHeaderLabels({"Top classes", "Score"});
  const RunSnapshot* run = session.run();
  const auto addNote = [&](const QString& text) {
    auto* item = new QTreeWidgetItem(&list, {text});
    item->setFirstColumnSpanned(true);
    item->setToolTip(0, plainToolTip(text));
    item->setDisabled(true);
  };
  if (!run || !run->state.frames.empty()) return addNote("Run to the end to see them.");
  const std::vector<TensorId>& outputs = run->model->subgraphs[run->entry].outputs;
  QString refusal = "No output is a row of scores.";
  for (size_t i = 0; i < outputs.size() && list.topLevelItemCount() == 0; ++i) {
    const QString failure = failureOf([&] {
      const TensorRef output{run->entry, outputs[i]};
      const RealValues scores(*run->model, output, *run->state.outputs.at(i));
      if (!looksLikeScores(scores)) return;
      const Labels& chosen = session.inputs().labels;
      const Labels labels = chosen.empty() ? packedLabelsOf(*run->model, output) : chosen;
      // Without labels, nothing says that the model is a classifier.
      if (labels.empty()) list.setHeaderLabels({"Largest outputs", "Value"});
      for (const RankedClass& entry : topClasses(scores, labels, shownClasses)) {
        const QString index = QString("index %1").arg(entry.index);
        auto* item = new QTreeWidgetItem(
            &list, {entry.label.empty() ? index : displayText(entry.label), QString::number(entry.score, 'g', 3)});
        item->setToolTip(0, index);
      }
    });
    if (!failure.isEmpty()) refusal = failure;
  }
  if (list.topLevelItemCount() == 0) addNote(refusal);
}

}  // namespace flatlens
